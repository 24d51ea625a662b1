package io.millrace.core;

/** A fetch waits up to {@code maxWaitMs} for {@code minBytes}. Only its first batch may exceed {@code maxBytes}. */
public record FetchLimits(int maxWaitMs, int minBytes, int maxBytes) {}
