package io.millrace.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.core.BrokerServer;
import io.millrace.metadata.image.Topic;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.replication.Acks;
import java.nio.ByteBuffer;
import java.util.List;

/** A producer that is not idempotent, and never retries. Some of its writes have {@code acks=1}. */
final class SimPlainProducer {
    private static final int TIMEOUT_MS = 1500;

    private final SimCluster cluster;
    private final String topicName;
    private final int partition;
    private int sent;
    private boolean stopped;

    SimPlainProducer(SimCluster cluster, String topicName, int partition) {
        this.cluster = cluster;
        this.topicName = topicName;
        this.partition = partition;
        tick();
    }

    void stop() {
        stopped = true;
    }

    private void tick() {
        if (stopped) {
            return;
        }
        Timeline time = cluster.time;
        Topic topic = cluster.quorum.image().topic(topicName);
        SimBroker leader = cluster.supposedLeader(topicName, partition);
        if (topic != null && leader != null) {
            BrokerServer core = leader.core();
            String value = "plain:" + sent++;
            Acks acks = time.random.nextInt(4) == 0 ? Acks.LEADER : Acks.ALL;
            ByteBuffer batch = new BatchBuilder(Compression.NONE)
                    .add(time.nowMs(), null, value.getBytes(UTF_8), List.of())
                    .build()
                    .bytes();
            leader.process()
                    .execute(() -> core.produce()
                            .append(topic, partition, batch, acks, TIMEOUT_MS)
                            .thenAccept(outcome -> time.after(0, () -> {
                                if (outcome.isOk() && acks == Acks.ALL) {
                                    cluster.observedLog(topic, partition)
                                            .onAcknowledged(outcome.value().baseOffset(), value);
                                }
                            })));
        }
        time.after(time.random.nextInt(240), this::tick);
    }
}
