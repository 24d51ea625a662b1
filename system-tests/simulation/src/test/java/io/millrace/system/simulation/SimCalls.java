package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.ConfigAdmin;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.storage.TopicPartition;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/**
 * Sends requests to leaders and coordinators as a client does: it retries until the response is not a retriable error.
 */
final class SimCalls {
    private static final long REQUEST_TIMEOUT_MS = 900;
    private static final Set<ErrorCode> RETRIABLE = EnumSet.of(
            ErrorCode.NOT_LEADER_OR_FOLLOWER,
            ErrorCode.LEADERSHIP_LOST,
            ErrorCode.REQUEST_TIMED_OUT,
            ErrorCode.NOT_ENOUGH_REPLICAS,
            ErrorCode.KAFKA_STORAGE_ERROR,
            ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
            ErrorCode.NOT_COORDINATOR,
            ErrorCode.COORDINATOR_NOT_AVAILABLE,
            ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
            ErrorCode.CONCURRENT_TRANSACTIONS,
            ErrorCode.UNSTABLE_OFFSET_COMMIT);

    /** One attempt, on the broker that the client takes for the leader. */
    interface Call<T> {
        CompletableFuture<Outcome<T>> make(BrokerServer core);
    }

    private final SimCluster cluster;

    SimCalls(SimCluster cluster) {
        this.cluster = cluster;
        BrokerServer core = cluster.broker(1).core();
        var located = CompletableFuture.allOf(
                core.groups().findCoordinator(""), core.transactions().findCoordinator(""));
        cluster.time.runUntil("the internal topics", located::isDone);
    }

    <T> CompletableFuture<Outcome<T>> onGroup(String id, Call<T> call) {
        return onLeader(InternalTopic.GROUPS, partitionFor(InternalTopic.GROUPS, id), call);
    }

    <T> CompletableFuture<Outcome<T>> onTransaction(String id, Call<T> call) {
        return onLeader(InternalTopic.TRANSACTIONS, partitionFor(InternalTopic.TRANSACTIONS, id), call);
    }

    <T> CompletableFuture<Outcome<T>> onLeader(String topic, int partition, Call<T> call) {
        var result = new CompletableFuture<Outcome<T>>();
        attempt(topic, partition, call, result);
        return result;
    }

    <T> Outcome<T> await(CompletableFuture<Outcome<T>> result) {
        cluster.time.runUntil("an answer", result::isDone);
        return result.join();
    }

    /** The group's committed offset, or -1, once no open transaction can change it. */
    CompletableFuture<Outcome<Long>> committed(String group, TopicPartition partition) {
        return onGroup(
                group,
                core -> core.groups()
                        .fetch(group, MemberIdentity.NONE, List.of(partition), true)
                        .thenApply(outcome -> outcome.flatMap(found -> found.isEmpty()
                                ? Outcome.ok(-1L)
                                : found.get(partition).map(CommittedOffset::offset))));
    }

    void configureGroup(String id, Map<String, String> configs) {
        List<ConfigEdit> edits = new TreeMap<>(configs)
                .entrySet().stream()
                        .map(each -> new ConfigEdit(each.getKey(), ConfigEdit.Operation.SET, each.getValue()))
                        .toList();
        var alteration = new ConfigAdmin.Alteration(ConfigResource.group(id), edits, false, false);
        var altered = await(cluster.broker(1).core().configs().alter(Permissions.unrestricted(), alteration, 30_000));
        assertThat(altered.error()).as("%s", altered).isEqualTo(ErrorCode.NONE);
    }

    int partitionFor(String internalTopic, String key) {
        return InternalTopic.partitionFor(key, cluster.quorum.image().topic(internalTopic));
    }

    private <T> void attempt(String topic, int partition, Call<T> call, CompletableFuture<Outcome<T>> result) {
        Timeline time = cluster.time;
        var isOver = new AtomicBoolean();
        Consumer<Outcome<T>> onAnswer = outcome -> {
            if (isOver.getAndSet(true)) {
                return;
            }
            if (RETRIABLE.contains(outcome.error())) {
                time.after(20, () -> attempt(topic, partition, call, result));
            } else {
                result.complete(outcome);
            }
        };
        SimBroker leader = cluster.supposedLeader(topic, partition);
        time.after(
                leader == null ? 0 : REQUEST_TIMEOUT_MS,
                () -> onAnswer.accept(Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "No answer.")));
        if (leader != null) {
            BrokerServer core = leader.core();
            leader.process()
                    .execute(() ->
                            call.make(core).thenAccept(outcome -> time.after(0, () -> onAnswer.accept(outcome))));
        }
    }
}
