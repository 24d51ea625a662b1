package io.millrace.system.simulation;

import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.ElectionType;
import io.millrace.core.admin.FeatureAdmin;
import io.millrace.core.admin.ReassignmentSpec;
import io.millrace.core.admin.ReplicaAdmin;
import io.millrace.core.security.Permissions;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Sends admin requests to any broker that is up, and does not wait for the responses. */
final class SimOperator {
    private static final int TIMEOUT_MS = 3000;

    private final SimCluster cluster;
    private final Random random;

    SimOperator(SimCluster cluster) {
        this.cluster = cluster;
        this.random = cluster.time.random;
    }

    void reassign(String topic, int partition, List<Integer> replicas) {
        send(admin -> admin.reassign(
                Permissions.unrestricted(),
                List.of(new ReassignmentSpec(new TopicPartition(topic, partition), replicas)),
                true,
                false,
                TIMEOUT_MS));
    }

    /** Reassigns about half of all partitions, each to two or three random brokers. */
    void reassignRandomly() {
        for (TopicPartition partition : partitions()) {
            var ids = new ArrayList<>(
                    cluster.brokers.stream().map(broker -> broker.id).toList());
            Collections.shuffle(ids, random);
            if (random.nextBoolean()) {
                reassign(partition.topic(), partition.partition(), ids.subList(0, 2 + random.nextInt(2)));
            }
        }
    }

    void cancelReassignments() {
        partitions().forEach(partition -> reassign(partition.topic(), partition.partition(), null));
    }

    void electPreferred() {
        send(admin -> admin.elect(Permissions.unrestricted(), Outcome.ok(ElectionType.PREFERRED), null, TIMEOUT_MS));
    }

    void drain(int brokerId, boolean draining) {
        send(admin -> admin.drain(Permissions.unrestricted(), Outcome.ok(brokerId), draining, TIMEOUT_MS));
    }

    void releaseAndBalance() {
        cluster.quorum
                .image()
                .topics()
                .forEach(topic -> send(admin -> admin.release(Permissions.unrestricted(), topic.name(), TIMEOUT_MS)));
        send(admin -> admin.rebalance(Permissions.unrestricted(), TIMEOUT_MS));
    }

    /** Also asks for a feature that needs the new level, without waiting to see whether finalizing has succeeded. */
    void finalizeUpgrade() {
        onAnyBroker(core -> core.features().finalizeUpgrade(Permissions.unrestricted(), TIMEOUT_MS));
        boolean lowers = random.nextBoolean();
        var update = new FeatureAdmin.Update("transaction.version", lowers ? 1 : 2, lowers);
        onAnyBroker(core ->
                core.features().update(Permissions.unrestricted(), Outcome.ok(List.of(update)), false, TIMEOUT_MS));
    }

    List<TopicPartition> partitions() {
        return cluster.quorum.image().topics().stream()
                .filter(topic -> !topic.name().equals(SimSingleReplicaTopic.TOPIC))
                .flatMap(topic -> IntStream.range(0, topic.partitionCount())
                        .mapToObj(index -> new TopicPartition(topic.name(), index)))
                .toList();
    }

    private void send(Consumer<ReplicaAdmin> call) {
        onAnyBroker(core -> call.accept(core.replicaAdmin()));
    }

    void onAnyBroker(Consumer<BrokerServer> call) {
        List<SimBroker> serving =
                cluster.brokers.stream().filter(SimBroker::isServing).toList();
        if (!serving.isEmpty()) {
            call.accept(serving.get(random.nextInt(serving.size())).core());
        }
    }
}
