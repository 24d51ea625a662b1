package io.millrace.core.settings;

/** The effective settings of one consumer group: its overrides, else the node's. */
public record GroupConfig(int sessionTimeoutMs, int heartbeatIntervalMs) {}
