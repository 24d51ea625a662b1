package io.millrace.core.health;

import io.millrace.replication.LogIntegrity;

/**
 * A broker's scrub, and the damage that it knows of: its {@link LogIntegrity}, for the doors.
 *
 * @param isOverdue the next pass is due, and this one has not ended
 */
public record ScrubStatus(
        long scrubbedBytes,
        long lastScrubEndMs,
        boolean isOverdue,
        long damagedBatches,
        long lostOffsets,
        int damagedReplicas) {
    /** An interval that is shorter than this asks for one pass after another, and sets no deadline. */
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
