package io.millrace.core.admin;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.proto.Balance;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.CallReply;
import io.millrace.metadata.proto.ChangeFactor;
import io.millrace.metadata.proto.Drain;
import io.millrace.metadata.proto.ElectLeaders;
import io.millrace.metadata.proto.PartitionName;
import io.millrace.metadata.proto.PartitionResult;
import io.millrace.metadata.proto.Reassign;
import io.millrace.metadata.proto.Release;
import io.millrace.metadata.proto.ReplicaList;
import io.millrace.metadata.proto.Unregister;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Reassigns replicas and elects leaders through the controller. When a future completes, the image shows the change.
 */
public final class ReplicaAdmin {

    private static final long ELECTION_RETRY_MS = 200;

    private final ControllerClient controller;

    private final Loop loop;

    public ReplicaAdmin(ControllerClient controller, Loop loop) {
        this.controller = controller;

        this.loop = loop;
    }

    /**
     * The reassignments in progress, of the topics that the caller may describe.
     *
     * @param executor builds the list, which may be too long for the controller link's thread
     */
    public CompletableFuture<Outcome<List<OngoingReassignment>>> listReassignments(
            Permissions permissions, Executor executor, int timeoutMs) {
        return permissions
                .toDescribeCluster()
                .then(() -> controller.currentImage(timeoutMs))
                .thenApplyAsync(
                        current -> current.map(image -> image.reassigning().stream()
                                .map(id -> OngoingReassignment.of(id, image))
                                .filter(each ->
                                        permissions.seesTopic(each.name().topic()))
                                .toList()),
                        executor);
    }

    /**
     * Starts or cancels reassignments. A plan that names an unknown broker, or a broker or a partition twice, is
     * refused whole.
     *
     * @param skipUnknown whether an unknown partition fails alone, rather than the whole plan
     */
    public CompletableFuture<Outcome<Map<TopicPartition, Outcome<Done>>>> reassign(
            Permissions permissions,
            List<ReassignmentSpec> plan,
            boolean allowFactorChange,
            boolean skipUnknown,
            int timeoutMs) {
        var request =
                Reassign.newBuilder().setAllowFactorChange(allowFactorChange).setSkipUnknown(skipUnknown);
        for (ReassignmentSpec each : plan) {
            var item = request.addItemsBuilder().setName(nameOf(each.partition()));
            if (each.replicas() != null) {
                item.setTarget(ReplicaList.newBuilder().addAllBrokerIds(each.replicas()));
            }
        }
        AuditEvent event = permissions.auditOnCluster("Reassign");
        return event.record(
                permissions
                        .toAlterCluster()
                        .then(() -> controller.call(
                                Call.newBuilder().setReassign(request), timeoutMs, ReplicaAdmin::results)),
                results -> event.recordPartitions(
                        plan,
                        each -> results.getOrDefault(each.partition(), Done.OK).error(),
                        (each, item) -> item.add("partition", each.partition().toString())
                                .add(
                                        "replicas",
                                        each.replicas() == null
                                                ? "cancel"
                                                : each.replicas().toString())));
    }

    /** If {@code partitions} is null, elects for every partition that needs it, and reports only on those. */
    public CompletableFuture<Outcome<Map<TopicPartition, Outcome<Done>>>> elect(
            Permissions permissions,
            Outcome<ElectionType> type,
            @Nullable Collection<TopicPartition> partitions,
            int timeoutMs) {
        AuditEvent event = permissions
                .auditOnCluster("ElectLeaders")
                .with(line -> line.add("type", type.map(ElectionType::name).orElse("")));
        return event.record(
                permissions.toAlterCluster().and(type).then(() -> elect(type.value(), partitions, timeoutMs)),
                results -> event.recordPartitions(
                        results.entrySet(),
                        each -> each.getValue().error(),
                        (each, item) -> item.add("partition", each.getKey().toString())));
    }

    private CompletableFuture<Outcome<Map<TopicPartition, Outcome<Done>>>> elect(
            ElectionType type, @Nullable Collection<TopicPartition> partitions, int timeoutMs) {
        var request = ElectLeaders.newBuilder()
                .setUnclean(type == ElectionType.UNCLEAN)
                .setAll(partitions == null);
        if (partitions != null) {
            partitions.stream().distinct().forEach(partition -> request.addPartitions(nameOf(partition)));
        }
        long deadlineMs = loop.nowMs() + ControllerClient.timeoutOrDefault(timeoutMs);
        return controller
                .call(Call.newBuilder().setElectLeaders(request), timeoutMs, ReplicaAdmin::results)
                .thenCompose(outcome -> outcome.isOk()
                        ? electRest(type, outcome.value(), deadlineMs)
                        : CompletableFuture.completedFuture(outcome));
    }

    /** Starts the reassignments that give each partition of the topic that many replicas. */
    public CompletableFuture<Outcome<Done>> changeReplicationFactor(
            Permissions permissions, String topic, int factor, int timeoutMs) {
        var request = ChangeFactor.newBuilder().setTopic(topic).setFactor(factor);
        return permissions
                .audit("ChangeReplicationFactor", "topic", topic)
                .with(line -> line.add("replication_factor", factor))
                .record(permissions
                        .toAlterCluster()
                        .then(() -> controller.execute(Call.newBuilder().setChangeFactor(request), timeoutMs)));
    }

    /** Has the controller reassign all replicas away from a broker, or stop doing so. */
    public CompletableFuture<Outcome<Done>> drain(
            Permissions permissions, Outcome<Integer> brokerId, boolean draining, int timeoutMs) {
        return permissions
                .audit(
                        draining ? "DrainBroker" : "CancelDrain",
                        "broker",
                        brokerId.map(String::valueOf).orElse(""))
                .record(permissions.toAlterCluster().and(brokerId).then(() -> {
                    var request =
                            Drain.newBuilder().setBrokerId(brokerId.value()).setDraining(draining);
                    return controller.execute(Call.newBuilder().setDrain(request), timeoutMs);
                }));
    }

    /** A running broker must hold no replica and be no voter. It stops once it is unregistered. */
    public CompletableFuture<Outcome<Done>> unregister(
            Permissions permissions, Outcome<Integer> brokerId, int timeoutMs) {
        return permissions
                .audit(
                        "UnregisterBroker",
                        "broker",
                        brokerId.map(String::valueOf).orElse(""))
                .record(permissions.toAlterCluster().and(brokerId).then(() -> {
                    var request = Unregister.newBuilder().setBrokerId(brokerId.value());
                    return controller.execute(Call.newBuilder().setUnregister(request), timeoutMs);
                }));
    }

    /** Lets the balancer reassign a topic whose replicas were assigned manually. */
    public CompletableFuture<Outcome<Done>> release(Permissions permissions, String topic, int timeoutMs) {
        var request = Release.newBuilder().setTopic(topic);
        return permissions
                .audit("ReleaseTopic", "topic", topic)
                .record(permissions
                        .toAlterCluster()
                        .then(() -> controller.execute(Call.newBuilder().setRelease(request), timeoutMs)));
    }

    /** Starts a rebalance, even if the balancer is disabled. */
    public CompletableFuture<Outcome<Done>> rebalance(Permissions permissions, int timeoutMs) {
        var request = Balance.newBuilder().setDryRun(false);
        return permissions
                .auditOnCluster("Rebalance")
                .record(permissions
                        .toAlterCluster()
                        .then(() -> controller.execute(Call.newBuilder().setBalance(request), timeoutMs)));
    }

    /** What a rebalance would reassign now. */
    public CompletableFuture<Outcome<BalancePlan>> planRebalance(Permissions permissions, int timeoutMs) {
        var request = Balance.newBuilder().setDryRun(true);
        return permissions
                .toDescribeCluster()
                .then(() -> controller.call(
                        Call.newBuilder().setBalance(request),
                        timeoutMs,
                        response -> BalancePlan.of(response.getBalance(), permissions)));
    }

    /**
     * Retries unclean elections, which need the live replicas' log end offsets. A new controller does not have them
     * yet.
     */
    private CompletableFuture<Outcome<Map<TopicPartition, Outcome<Done>>>> electRest(
            ElectionType type, Map<TopicPartition, Outcome<Done>> results, long deadlineMs) {
        List<TopicPartition> rest = results.entrySet().stream()
                .filter(result -> result.getValue().error() == ErrorCode.LEADER_NOT_AVAILABLE)
                .map(Map.Entry::getKey)
                .toList();
        int leftMs = (int) (deadlineMs - loop.nowMs() - ELECTION_RETRY_MS);
        if (rest.isEmpty() || leftMs <= 0) {
            return CompletableFuture.completedFuture(Outcome.ok(results));
        }
        var paused = new CompletableFuture<Void>();
        loop.schedule(ELECTION_RETRY_MS, () -> paused.complete(null));
        return paused.thenCompose(over -> elect(type, rest, leftMs)).thenApply(later -> {
            if (later.isOk()) {
                results.putAll(later.value());
            }
            return Outcome.ok(results);
        });
    }

    private static PartitionName nameOf(TopicPartition partition) {
        return PartitionName.newBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .build();
    }

    private static Map<TopicPartition, Outcome<Done>> results(CallReply response) {
        var results = new LinkedHashMap<TopicPartition, Outcome<Done>>();
        for (PartitionResult result : response.getResultsList()) {
            results.put(
                    new TopicPartition(
                            result.getName().getTopic(), result.getName().getPartition()),
                    result.getError().isEmpty()
                            ? Outcome.ok(Done.DONE)
                            : Outcome.refused(ErrorCode.named(result.getError()), result.getMessage()));
        }
        return results;
    }
}
