package io.millrace.system.simulation;

import io.millrace.core.ElectionType;
import io.millrace.core.Reassignment;
import io.millrace.core.ReplicaAdmin;
import io.millrace.metadata.image.Partition;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Gives orders through any broker that is up, and does not wait for the answers. */
final class SimOperator {
    private static final int TIMEOUT_MS = 3000;

    private final SimCluster cluster;
    private final Random random;

    SimOperator(SimCluster cluster) {
        this.cluster = cluster;
        this.random = cluster.time.random;
    }

    void reassign(String topic, int partition, List<Integer> replicas) {
        order(admin -> admin.reassign(
                List.of(new Reassignment(new TopicPartition(topic, partition), replicas)), true, false, TIMEOUT_MS));
    }

    /** Sends about half of all partitions to two or three brokers picked by chance. */
    void scatter() {
        for (TopicPartition partition : partitions()) {
            var ids = new ArrayList<>(
                    cluster.brokers.stream().map(broker -> broker.id).toList());
            Collections.shuffle(ids, random);
            if (random.nextBoolean()) {
                reassign(partition.topic(), partition.partition(), ids.subList(0, 2 + random.nextInt(2)));
            }
        }
    }

    /** Runs time until that replica leads, and so has its log read. Gives up once the goal is reached otherwise. */
    void promote(String topic, int partition, int brokerId, BooleanSupplier isDone) {
        var name = new TopicPartition(topic, partition);
        Supplier<Partition> state = () -> cluster.quorum.image().topic(topic).partition(partition);
        cluster.time.runUntil("broker " + brokerId + " leading " + name, () -> {
            if (isDone.getAsBoolean() || state.get().leader() == brokerId) {
                return true;
            }
            reassign(
                    topic,
                    partition,
                    Stream.concat(Stream.of(brokerId), state.get().target().stream())
                            .distinct()
                            .limit(state.get().target().size())
                            .toList());
            order(admin -> admin.elect(ElectionType.PREFERRED, List.of(name), TIMEOUT_MS));
            cluster.time.runFor(100);
            return false;
        });
    }

    void cancelMoves() {
        partitions().forEach(partition -> reassign(partition.topic(), partition.partition(), null));
    }

    void electPreferred() {
        order(admin -> admin.elect(ElectionType.PREFERRED, null, TIMEOUT_MS));
    }

    void drain(int brokerId, boolean draining) {
        order(admin -> admin.drain(brokerId, draining, TIMEOUT_MS));
    }

    void releaseAndBalance() {
        cluster.quorum.image().topics().forEach(topic -> order(admin -> admin.release(topic.name(), TIMEOUT_MS)));
        order(admin -> admin.balance(false, TIMEOUT_MS));
    }

    List<TopicPartition> partitions() {
        return cluster.quorum.image().topics().stream()
                .flatMap(topic -> IntStream.range(0, topic.partitionCount())
                        .mapToObj(index -> new TopicPartition(topic.name(), index)))
                .toList();
    }

    private void order(Consumer<ReplicaAdmin> call) {
        List<SimBroker> serving =
                cluster.brokers.stream().filter(SimBroker::isServing).toList();
        if (!serving.isEmpty()) {
            call.accept(serving.get(random.nextInt(serving.size())).core().replicaAdmin());
        }
    }
}
