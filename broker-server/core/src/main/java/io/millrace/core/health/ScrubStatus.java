package io.millrace.core.health;

import io.millrace.replication.LogIntegrity;

/**
 * The progress of a broker's log scrub, and the damage found, from its {@link LogIntegrity}.
 *
 * @param isOverdue the next pass is due, and the current one has not ended
 */
public record ScrubStatus(
        long scrubbedBytes,
        long lastScrubEndMs,
        boolean isOverdue,
        long damagedBatches,
        long lostOffsets,
        int damagedReplicas) {
    /** A shorter scrub interval only asks for back-to-back passes, so a pass is never overdue before this. */
    private static final long LEAST_DEADLINE_MS = 60_000;

    static ScrubStatus of(LogIntegrity integrity, long intervalMs, long nowMs) {
        boolean isUnderWay = integrity.scrubStartMs() > integrity.lastScrubEndMs();
        return new ScrubStatus(
                integrity.scrubbedBytes(),
                integrity.lastScrubEndMs(),
                isUnderWay && nowMs - integrity.scrubStartMs() > Math.max(intervalMs, LEAST_DEADLINE_MS),
                integrity.damagedBatches(),
                integrity.lostOffsets(),
                integrity.damagedReplicas().size());
    }
}
