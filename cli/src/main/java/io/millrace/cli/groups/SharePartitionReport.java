package io.millrace.cli.groups;

import io.millrace.v1.QueuePartition;
import org.jspecify.annotations.Nullable;

/**
 * A share group's progress in one partition. The component names are the keys of --json, and must not change. The counts
 * are null if the leader did not answer.
 */
record SharePartitionReport(
        String topic,
        int partition,
        @Nullable Integer leaderEpoch,
        long startOffset,
        @Nullable Long lag,
        @Nullable Long inFlight,
        @Nullable Long waiting,
        @Nullable Long deadLettersPending,
        @Nullable String problem) {

    static SharePartitionReport of(QueuePartition found) {
        return new SharePartitionReport(
                found.getTopic(),
                found.getPartition(),
                found.getLeaderEpoch() < 0 ? null : found.getLeaderEpoch(),
                found.getStartOffset(),
                found.hasLag() ? found.getLag() : null,
                found.hasInFlight() ? found.getInFlight() : null,
                found.hasWaiting() ? found.getWaiting() : null,
                found.hasDeadLettersPending() ? found.getDeadLettersPending() : null,
                found.getProblem().isEmpty() ? null : found.getProblem());
    }
}
