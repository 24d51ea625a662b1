package io.millrace.storage.segment;

/** A leader epoch, or -1, and the offset at which the first later epoch starts or the log ends. */
public record EpochEnd(int epoch, long endOffset) {}
