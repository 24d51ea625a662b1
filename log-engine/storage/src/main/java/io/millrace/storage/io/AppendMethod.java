package io.millrace.storage.io;

/** How appended bytes reach the page cache. */
public enum AppendMethod {
    /** Positional writes. */
    WRITE,
    /** Stores through the mapping, into blocks reserved beforehand. */
    MMAP
}
