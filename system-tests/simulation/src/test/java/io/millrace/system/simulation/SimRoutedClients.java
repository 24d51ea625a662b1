package io.millrace.system.simulation;

import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Map;

/** A producer and a group of two that call any broker, as gRPC clients do. The group must skip no record. */
final class SimRoutedClients implements Workload, SimGroupConsumer.Observer {
    static final String TOPIC = "routed";
    static final String GROUP = "routed";
    static final int PARTITIONS = 2;

    private final SimCluster cluster;
    private final Timeline time;
    private final SimCalls calls;
    private final SimRoutedProducer producer;
    private final List<SimGroupConsumer> consumers;

    /** For each partition, the offset below which the group has been sent every record. */
    private final long[] delivered = new long[PARTITIONS];

    SimRoutedClients(SimCluster cluster) {
        this.cluster = cluster;
        this.time = cluster.time;
        cluster.createTopic(TOPIC, List.of(List.of(3, 1, 2), List.of(2, 1, 3)), Map.of());
        calls = new SimCalls(cluster);
        // So that members are fenced within a history.
        calls.configureGroup(
                GROUP, Map.of("consumer.session.timeout.ms", "2500", "consumer.heartbeat.interval.ms", "400"));
        producer = new SimRoutedProducer(cluster);
        consumers = List.of(new SimGroupConsumer(cluster, this), new SimGroupConsumer(cluster, this));
    }

    static ObservedLog observed(SimCluster cluster, int partition) {
        return cluster.observedLog(cluster.quorum.image().topic(TOPIC), partition);
    }

    @Override
    public void onAssigned(int partition, long offset) {
        time.require(
                offset <= delivered[partition],
                () -> "a member starts at offset " + offset + ", but the group has read only up to "
                        + delivered[partition]);
    }

    @Override
    public void onRecord(int partition, long offset, String value) {
        observed(cluster, partition).onRead(offset, value);
        producer.onRead(value);
        delivered[partition] = Math.max(delivered[partition], offset + 1);
    }

    @Override
    public void verify() {
        consumers.forEach(SimGroupConsumer::settle);
        for (int partition = 0; partition < PARTITIONS; partition++) {
            ObservedLog log = observed(cluster, partition);
            int before = log.acknowledged();
            time.runUntil("forwarded writes", () -> log.acknowledged() > before);
        }
        producer.stop();
        time.runUntil("the last forwarded writes", producer::isIdle);
        for (int partition = 0; partition < PARTITIONS; partition++) {
            awaitCommitAtTheEnd(partition);
        }
        consumers.forEach(SimGroupConsumer::stop);
    }

    private void awaitCommitAtTheEnd(int partition) {
        long endOffset = observed(cluster, partition).endOffset();
        time.runUntil("the group reading to the end", () -> delivered[partition] >= endOffset);
        time.runUntil(
                "the group's last commit",
                () -> calls.await(calls.committed(GROUP, new TopicPartition(TOPIC, partition)))
                                .value()
                        >= endOffset);
    }
}
