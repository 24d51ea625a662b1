package io.millrace.core.settings;

/** The settings in force for one group of the consumer protocol: its own, else the node's. */
public record GroupConfig(int sessionTimeoutMs, int heartbeatIntervalMs) {}
