package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.proto.ElectLeaders;
import io.millrace.metadata.proto.PartitionName;
import io.millrace.metadata.proto.PartitionResult;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Preferred and unclean leader elections that a user requests with ElectLeaders (KIP-460). */
final class ElectionDecisions {
    private ElectionDecisions() {}

    /** In a request for all partitions, those that need no election are left out of the response. */
    static Outcome<List<PartitionResult>> elect(
            MetadataDraft draft, ElectLeaders request, UncleanRecovery uncleanRecovery, boolean repeated) {
        var results = new ArrayList<PartitionResult>();
        for (PartitionName name : request.getAll() ? allOf(draft.image()) : request.getPartitionsList()) {
            Outcome<PartitionId> outcome = PartitionResults.find(name, draft.image())
                    .flatMap(id -> request.getUnclean()
                            ? electUnclean(draft, id, uncleanRecovery)
                            : electPreferred(draft, id));
            if (outcome.error() != ErrorCode.ELECTION_NOT_NEEDED) {
                results.add(PartitionResults.of(name, outcome));
            } else if (!request.getAll()) {
                results.add(PartitionResults.of(name, repeated ? Outcome.ok(name) : outcome));
            }
        }
        return Outcome.ok(results);
    }

    private static Outcome<PartitionId> electPreferred(MetadataDraft draft, PartitionId id) {
        Partition partition = requireNonNull(draft.image().partition(id));
        int preferred = partition.replicas().get(0);
        if (partition.leader() == preferred) {
            return Outcome.refused(ErrorCode.ELECTION_NOT_NEEDED, "The preferred replica leads already.");
        }
        if (!partition.isr().contains(preferred)) {
            return Outcome.refused(
                    ErrorCode.PREFERRED_LEADER_NOT_AVAILABLE,
                    "The preferred replica, broker " + preferred + ", is not in sync.");
        }
        draft.edit(id, edit -> edit.electIfInSync(preferred));
        return Outcome.ok(id);
    }

    private static Outcome<PartitionId> electUnclean(
            MetadataDraft draft, PartitionId id, UncleanRecovery uncleanRecovery) {
        ClusterImage image = draft.image();
        Partition partition = requireNonNull(image.partition(id));
        if (partition.hasLeader()) {
            return Outcome.refused(ErrorCode.ELECTION_NOT_NEEDED, "The partition has a leader.");
        }
        if (partition.replicas().stream().noneMatch(image::isActive)) {
            return Outcome.refused(
                    ErrorCode.ELIGIBLE_LEADERS_NOT_AVAILABLE,
                    "None of the replicas " + partition.replicas() + " is running.");
        }
        return uncleanRecovery.electBestAvailable(draft, id)
                ? Outcome.ok(id)
                : Outcome.refused(
                        ErrorCode.LEADER_NOT_AVAILABLE, "A running replica has not yet said how far its log reaches.");
    }

    private static List<PartitionName> allOf(ClusterImage image) {
        return image.topics().stream()
                .flatMap(topic -> IntStream.range(0, topic.partitionCount())
                        .mapToObj(index -> PartitionResults.name(topic, index)))
                .toList();
    }
}
