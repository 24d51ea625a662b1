package io.millrace.metadata.controller;

/**
 * What a controller needs to know.
 *
 * @param uncleanElections the default of {@code unclean.leader.election.enable}
 */
public record ControllerSettings(String clusterId, int nodeId, long sessionTimeoutMs, boolean uncleanElections) {}
