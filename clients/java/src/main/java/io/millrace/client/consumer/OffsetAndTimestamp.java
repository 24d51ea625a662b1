package io.millrace.client.consumer;

/** A record that was found by its time. */
public record OffsetAndTimestamp(long offset, long timestamp) {}
