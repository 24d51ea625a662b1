package io.millrace.grpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.core.Isolation;
import io.millrace.core.coordinator.Done;
import io.millrace.grpc.Holding.Stage;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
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
final class StartOffsets {
    /** How long a partition without a leader may hold up those that are looked up with it. */
    private static final int ATTEMPT_MS = 500;

    private final ConsumeContext context;
    private final String groupId;
    private final long boundary;
    private final Isolation isolation;

    StartOffsets(ConsumeContext context, ConsumeRequest.Join join) {
        this.context = context;
        this.groupId = join.getGroupId();
        this.boundary = join.getStart() == Boundary.BOUNDARY_EARLIEST ? Leader.EARLIEST : Leader.LATEST;
        this.isolation = Requests.isolation(join.getIsolation());
    }

    /** Leaves out those that have no answer yet, as while a transaction may still change their commit. */
    CompletableFuture<Map<Holding, Long>> find(List<Holding> holdings) {
        var found = new LinkedHashMap<Holding, Long>();
        Map<Boolean, List<Holding>> byIsNew =
                holdings.stream().collect(Collectors.partitioningBy(each -> each.stage == Stage.STARTING));
        var unplaced = new ArrayList<>(byIsNew.getOrDefault(false, List.of()));
        List<Holding> starting = byIsNew.getOrDefault(true, List.of());
        return committed(starting)
                .thenCompose(commits -> {
                    if (isAnswered(commits)) {
                        starting.forEach(
                                each -> Optional.ofNullable(commits.value().get(each.name))
                                        .ifPresentOrElse(offset -> found.put(each, offset), () -> unplaced.add(each)));
                    }
                    return Call.all(unplaced.stream()
                            .map(each -> placeAtBoundary(each, found))
                            .toList());
                })
                .thenApply(done -> found);
    }

    private CompletableFuture<Outcome<Map<TopicPartition, Long>>> committed(List<Holding> holdings) {
        if (holdings.isEmpty()) {
            return completedFuture(Outcome.ok(Map.of()));
        }
        var request = FetchOffsetsRequest.newBuilder()
                .setGroupId(groupId)
                .addAllPartitions(PartitionMessages.sorted(holdings.stream().map(each -> each.name)))
                .setRequireStable(true)
                .build();
        GroupErrands groups = context.groups();
        // A Kafka client may commit a negative offset, which means none.
        return groups.run(context.call(), groups.fetchOffsets, request, groupId, Call.after(0))
                .thenApply(outcome -> outcome.map(reply -> reply.getOffsetsList().stream()
                        .filter(each -> each.getOffset() >= 0)
                        .collect(Collectors.toMap(PartitionMessages::decode, GroupOffset::getOffset))));
    }

    private CompletableFuture<Done> placeAtBoundary(Holding holding, Map<Holding, Long> found) {
        return context.leaders()
                .findOffset(context.call(), holding.id, boundary, isolation, Call.after(ATTEMPT_MS))
                .thenApply(outcome -> {
                    if (isAnswered(outcome)) {
                        found.put(holding, outcome.value().offset());
                    }
                    return Done.DONE;
                });
    }

    /** Throws the status that ends the call if waiting cannot help. A deleted topic's partitions are soon revoked. */
    private static boolean isAnswered(Outcome<?> outcome) {
        if (!outcome.isOk()
                && !Errands.mayPass(outcome.error())
                && outcome.error() != ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
            throw Statuses.status(outcome.error(), outcome.message());
        }
        return outcome.isOk();
    }
}
