package io.millrace.metadata.link;

import io.millrace.metadata.Address;
import java.util.List;

/**
 * How a broker finds and keeps its controller.
 *
 * @param controllers addresses to try; any of them points to the active one
 */
public record LinkSettings(
        String clusterId, List<Address> controllers, long heartbeatIntervalMs, long sessionTimeoutMs) {
    /** Short enough to reach a frozen controller's successor before that fences this broker. */
    long patienceMs() {
        return Math.max(sessionTimeoutMs / 2, heartbeatIntervalMs * 2);
    }
}
