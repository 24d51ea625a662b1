package io.millrace.core.share;

/** Records that a member now holds. Both offsets are included, and each offset has a record. */
public record AcquiredRange(long firstOffset, long lastOffset, int deliveryCount) {}
