package io.millrace.replication;

/**
 * The result of an append, as a Produce response gives it.
 *
 * @param appendTimeMs -1 unless the topic uses LogAppendTime
 */
public record Appended(long baseOffset, long appendTimeMs, long logStartOffset) {}
