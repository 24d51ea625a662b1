package io.millrace.storage.producer;

/** From this offset to its next marker, a producer's records are aborted. */
public record AbortedTransaction(long producerId, long firstOffset) {}
