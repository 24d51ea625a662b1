package io.millrace.core.admin;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.metadata.image.ClusterImage;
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
import org.jspecify.annotations.Nullable;

/** Moves replicas and leaders through the controller. By the time of a result, this broker's image shows the change. */
public final class ReplicaAdmin {

    private static final long ELECTION_RETRY_MS = 200;

    private final ControllerClient controller;

    private final Loop loop;

    public ReplicaAdmin(ControllerClient controller, Loop loop) {
        this.controller = controller;

        this.loop = loop;
    }

    public CompletableFuture<Outcome<ClusterImage>> currentImage(int timeoutMs) {
        return controller.currentImage(timeoutMs);
    }

    /**
     * Starts or cancels moves. A plan that names an unknown broker, or a broker or a partition twice, is refused whole.
     *
     * @param skipUnknown whether a partition that does not exist fails alone
     */
    public CompletableFuture<Outcome<Map<TopicPartition, Outcome<Done>>>> reassign(
            List<ReassignmentSpec> plan, boolean allowFactorChange, boolean skipUnknown, int timeoutMs) {
        var request =
                Reassign.newBuilder().setAllowFactorChange(allowFactorChange).setSkipUnknown(skipUnknown);
        for (ReassignmentSpec each : plan) {
            var item = request.addItemsBuilder().setName(nameOf(each.partition()));
            if (each.replicas() != null) {
                item.setTarget(ReplicaList.newBuilder().addAllBrokerIds(each.replicas()));
            }
        }
        return controller.call(Call.newBuilder().setReassign(request), timeoutMs, ReplicaAdmin::results);
    }

    /** Without {@code partitions} it elects wherever there is need, and reports only on those. */
    public CompletableFuture<Outcome<Map<TopicPartition, Outcome<Done>>>> elect(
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

    /** Starts the moves that give each partition that many replicas. */
    public CompletableFuture<Outcome<Done>> changeReplicationFactor(String topic, int factor, int timeoutMs) {
        return controller.execute(
                Call.newBuilder()
                        .setChangeFactor(
                                ChangeFactor.newBuilder().setTopic(topic).setFactor(factor)),
                timeoutMs);
    }

    /** Has the controller empty a broker, or stop doing so. */
    public CompletableFuture<Outcome<Done>> drain(int brokerId, boolean draining, int timeoutMs) {
        return controller.execute(
                Call.newBuilder()
                        .setDrain(Drain.newBuilder().setBrokerId(brokerId).setDraining(draining)),
                timeoutMs);
    }

    /** A broker that is running must be empty and no voter. It then stops. */
    public CompletableFuture<Outcome<Done>> unregister(int brokerId, int timeoutMs) {
        return controller.execute(
                Call.newBuilder().setUnregister(Unregister.newBuilder().setBrokerId(brokerId)), timeoutMs);
    }

    /** Gives a topic's hand-placed replicas to the balancer. */
    public CompletableFuture<Outcome<Done>> release(String topic, int timeoutMs) {
        return controller.execute(
                Call.newBuilder().setRelease(Release.newBuilder().setTopic(topic)), timeoutMs);
    }

    /** The plan for evening out now. Unless it is a dry run the controller sets about it, even if switched off. */
    public CompletableFuture<Outcome<BalancePlan>> balance(boolean dryRun, int timeoutMs) {
        return controller.call(
                Call.newBuilder().setBalance(Balance.newBuilder().setDryRun(dryRun)),
                timeoutMs,
                reply -> BalancePlan.of(reply.getBalance()));
    }

    /** An unclean election waits for the running replicas' reports, which a new controller does not have yet. */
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

    private static Map<TopicPartition, Outcome<Done>> results(CallReply reply) {
        var results = new LinkedHashMap<TopicPartition, Outcome<Done>>();
        for (PartitionResult result : reply.getResultsList()) {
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
