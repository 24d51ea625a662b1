package io.millrace.core.consume;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.call.RefusedException;
import io.millrace.core.consume.OwnedPartition.Stage;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.routing.PartitionLeader;
import io.millrace.core.routing.v1.GroupRpcs;
import io.millrace.core.routing.v1.PartitionMessages;
import io.millrace.core.routing.v1.RequestFields;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.Boundary;
import io.millrace.v1.ConsumeRequest;
import io.millrace.v1.FetchOffsetsRequest;
import io.millrace.v1.GroupOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;

/** Finds where a member is to start reading: at the group's commit, or else at the boundary that it chose. */
final class StartOffsetResolver {
    /** How long a partition without a leader may hold up those that are looked up with it. */
    private static final int ATTEMPT_MS = 500;

    private final ConsumeContext context;
    private final String groupId;
    private final long boundary;
    private final Isolation isolation;

    StartOffsetResolver(ConsumeContext context, ConsumeRequest.Join join) {
        this.context = context;
        this.groupId = join.getGroupId();
        this.boundary =
                join.getStart() == Boundary.BOUNDARY_EARLIEST ? PartitionLeader.EARLIEST : PartitionLeader.LATEST;
        this.isolation = RequestFields.isolation(join.getIsolation());
    }

    /** Leaves out partitions without an answer yet, such as those with a pending transactional commit. */
    CompletableFuture<Map<OwnedPartition, Long>> find(List<OwnedPartition> partitions) {
        var found = new LinkedHashMap<OwnedPartition, Long>();
        Map<Boolean, List<OwnedPartition>> byIsNew =
                partitions.stream().collect(Collectors.partitioningBy(each -> each.stage == Stage.STARTING));
        var unplaced = new ArrayList<>(byIsNew.getOrDefault(false, List.of()));
        List<OwnedPartition> starting = byIsNew.getOrDefault(true, List.of());
        return committed(starting)
                .thenCompose(commits -> {
                    if (isAnswered(commits)) {
                        starting.forEach(
                                each -> Optional.ofNullable(commits.value().get(each.name))
                                        .ifPresentOrElse(offset -> found.put(each, offset), () -> unplaced.add(each)));
                    }
                    return Futures.all(unplaced.stream()
                            .map(each -> placeAtBoundary(each, found))
                            .toList());
                })
                .thenApply(done -> found);
    }

    private CompletableFuture<Outcome<Map<TopicPartition, Long>>> committed(List<OwnedPartition> partitions) {
        if (partitions.isEmpty()) {
            return completedFuture(Outcome.ok(Map.of()));
        }
        var request = FetchOffsetsRequest.newBuilder()
                .setGroupId(groupId)
                .addAllPartitions(PartitionMessages.sorted(partitions.stream().map(each -> each.name)))
                .setRequireStable(true)
                .build();
        GroupRpcs groups = context.groups();
        // A Kafka client may commit a negative offset, which means none.
        return groups.call(
                        context.call(),
                        GroupRpcs.FETCH_OFFSETS,
                        request,
                        groupId,
                        context.call().after(0))
                .thenApply(outcome -> outcome.map(reply -> reply.getOffsetsList().stream()
                        .filter(each -> each.getOffset() >= 0)
                        .collect(Collectors.toMap(PartitionMessages::decode, GroupOffset::getOffset))));
    }

    private CompletableFuture<Done> placeAtBoundary(OwnedPartition owned, Map<OwnedPartition, Long> found) {
        return context.leaders()
                .findOffset(
                        context.call(),
                        owned.id,
                        boundary,
                        isolation,
                        context.call().after(ATTEMPT_MS))
                .thenApply(outcome -> {
                    if (isAnswered(outcome)) {
                        found.put(owned, outcome.value().offset());
                    }
                    return Done.DONE;
                });
    }

    /** Ends the call if a retry cannot help. A deleted topic's partitions are soon revoked. */
    private static boolean isAnswered(Outcome<?> outcome) {
        if (!outcome.isOk()
                && !ErrorKind.isRetriable(outcome.error())
                && outcome.error() != ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
            throw RefusedException.of(outcome);
        }
        return outcome.isOk();
    }
}
