package io.millrace.metadata.link;

/**
 * How a broker finds and keeps its controller.
 *
 * @param controllers any of them points to the active one
 */
public record LinkSettings(String clusterId, KnownVoters controllers, long heartbeatIntervalMs, long sessionTimeoutMs) {
    /** Short enough to reach a frozen controller's successor before that fences this broker. */
    long patienceMs() {
        return Math.max(sessionTimeoutMs / 2, heartbeatIntervalMs * 2);
    }
}
