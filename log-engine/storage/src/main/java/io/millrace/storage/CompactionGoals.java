package io.millrace.storage;

import io.millrace.storage.segment.CleanupPolicy;

/**
 * What a log's topic and its other replicas ask of compaction.
 *
 * @param leaderOffset how far the leader has compacted; a follower keeps up whatever its own dirty ratio
 * @param purgeOffset how far every replica has compacted; tombstones and markers go only below it
 * @param limitOffset no pass goes beyond it
 */
public record CompactionGoals(CleanupPolicy policy, long leaderOffset, long purgeOffset, long limitOffset) {
    public CompactionGoals(CleanupPolicy policy, long leaderOffset, long purgeOffset) {
        this(policy, leaderOffset, purgeOffset, Long.MAX_VALUE);
    }
}
