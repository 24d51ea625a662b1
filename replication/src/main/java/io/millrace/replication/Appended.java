package io.millrace.replication;

/**
 * Where a batch went.
 *
 * @param appendTimeMs -1 unless the topic stamps batches with the time of their append
 */
public record Appended(long baseOffset, long appendTimeMs, long logStartOffset) {}
