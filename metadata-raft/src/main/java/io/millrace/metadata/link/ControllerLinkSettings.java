package io.millrace.metadata.link;

/**
 * How a broker finds the active controller and keeps its session.
 *
 * @param controllers any of them redirects to the active controller
 * @param heartbeatIntervalMs the maximum; heartbeats come sooner if the controller's session timeout needs that
 * @param asksForTimeout whether the controller is to use {@code sessionTimeoutMs} if its own timeout is shorter
 */
public record ControllerLinkSettings(
        String clusterId,
        KnownVoters controllers,
        long heartbeatIntervalMs,
        long sessionTimeoutMs,
        boolean asksForTimeout) {}
