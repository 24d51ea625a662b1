package io.millrace.metadata.link;

/**
 * How a broker finds and keeps its controller.
 *
 * @param controllers any of them points to the active one
 * @param heartbeatIntervalMs the longest; heartbeats come sooner if the controller's session timeout needs that
 * @param asksForTimeout whether the controller is to wait {@code sessionTimeoutMs}, should its own timeout be shorter
 */
public record ControllerLinkSettings(
        String clusterId,
        KnownVoters controllers,
        long heartbeatIntervalMs,
        long sessionTimeoutMs,
        boolean asksForTimeout) {}
