package io.millrace.replication;

import io.millrace.storage.TopicPartition;
import java.util.List;

/**
 * What a broker knows of damage to its logs. The counts run from its start.
 *
 * @param lastScrubEndMs when the last pass of the scrub ended, in this run or an earlier one; -1 if none has
 * @param scrubStartMs when the pass under way began, or else the last one; -1 if none has
 * @param damagedBatches found by recovery, a read or the scrub; a run of unreadable bytes counts as one
 * @param lostOffsets given up because no replica had an intact copy
 * @param damagedReplicas those that await their repair now
 */
public record LogIntegrity(
        long scrubbedBytes,
        long lastScrubEndMs,
        long scrubStartMs,
        long damagedBatches,
        long lostOffsets,
        List<TopicPartition> damagedReplicas) {}
