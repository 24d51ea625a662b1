package io.millrace.storage;

/** How appended bytes reach the page cache. */
public enum AppendMethod {
    /** Positional writes. */
    WRITE,
    /** Stores through the mapping, into blocks reserved beforehand. */
    MMAP
}
