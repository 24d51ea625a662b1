package io.millrace.core.share;

/** Both offsets are included. */
public record Acknowledgement(long firstOffset, long lastOffset, AcknowledgeType type) {}
