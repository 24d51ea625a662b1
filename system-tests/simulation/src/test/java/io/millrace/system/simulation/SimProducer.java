package io.millrace.system.simulation;

import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * An idempotent producer for one partition. It pipelines, and after an error or a time-out resends every unacknowledged
 * batch.
 */
final class SimProducer {
    private static final int MAX_IN_FLIGHT = 5;
    private static final int TIMEOUT_MS = 700;
    private static final int LARGE_KEY_BYTES = 600_000;
    private static final int BULK_KEY_BYTES = 2500;

    private record Write(int sequence, long timestamp, int keyBytes) {}

    private final String topic;
    private final BiConsumer<Long, String> onAcknowledged;
    private final Timeline time;
    private final long producerId;
    private final int partition;
    private final Deque<Write> unacknowledged = new ArrayDeque<>();
    private SimCluster cluster;
    private SimBroker target;
    private SimProcess connectedTo;
    private long heardMs;
    private int nextSequence;
    private boolean stopped;

    SimProducer(
            SimCluster cluster, String topic, long producerId, int partition, BiConsumer<Long, String> onAcknowledged) {
        this.topic = topic;
        this.onAcknowledged = onAcknowledged;
        this.cluster = cluster;
        this.time = cluster.time;
        this.producerId = producerId;
        this.partition = partition;
        time.after(0, this::tick);
    }

    static ByteBuffer batch(long producerId, int sequence, long timestamp, int keyBytes) {
        return new BatchBuilder(Compression.NONE)
                .producer(producerId, (short) 0, sequence)
                .add(
                        timestamp,
                        new byte[keyBytes],
                        value(producerId, sequence).getBytes(StandardCharsets.UTF_8),
                        List.of())
                .build()
                .bytes();
    }

    private static String value(long producerId, int sequence) {
        return producerId + ":" + sequence;
    }

    void stop() {
        stopped = true;
    }

    /** Gives up what has not been acknowledged. */
    void abandon() {
        stop();
        unacknowledged.clear();
    }

    /** Closes its connection, and goes on at another cluster. */
    void moveTo(SimCluster other) {
        cluster = other;
        target = null;
    }

    boolean isIdle() {
        return unacknowledged.isEmpty();
    }

    private void tick() {
        if (stopped && isIdle()) {
            return;
        }
        if (target == null || !connectedTo.isAlive() || (!isIdle() && time.nowMs() - heardMs > TIMEOUT_MS)) {
            reconnect();
        }
        if (!stopped && target != null && unacknowledged.size() < MAX_IN_FLIGHT) {
            // An occasional batch is large enough to fill a replication message.
            int keyBytes = time.random.nextInt(5000) == 0 ? LARGE_KEY_BYTES : cluster.writesInBulk ? BULK_KEY_BYTES : 0;
            var write = new Write(nextSequence++, time.nowMs(), keyBytes);
            heardMs = isIdle() ? time.nowMs() : heardMs;
            unacknowledged.add(write);
            send(write);
        }
        // In bursts, so that several are in flight.
        time.after(time.random.nextInt(time.random.nextBoolean() ? 4 : 300), this::tick);
    }

    private void reconnect() {
        target = cluster.supposedLeader(topic, partition);
        heardMs = time.nowMs();
        if (target != null) {
            connectedTo = target.process();
            unacknowledged.forEach(this::send);
        }
    }

    private void send(Write write) {
        ByteBuffer batch = batch(producerId, write.sequence, write.timestamp, write.keyBytes);
        BrokerServer core = target.core();
        SimCluster asked = cluster;
        connectedTo.execute(() -> core.produce()
                .append(asked.quorum.image().topic(topic), partition, batch, Acks.ALL, TIMEOUT_MS)
                .thenAccept(outcome -> time.after(0, () -> {
                    if (asked == cluster) {
                        onReply(write, outcome);
                    }
                })));
    }

    private void onReply(Write write, Outcome<Appended> outcome) {
        heardMs = time.nowMs();
        if (outcome.isOk()) {
            onAcknowledged.accept(outcome.value().baseOffset(), value(producerId, write.sequence));
            // A later batch can commit only behind the earlier ones, but each must still get its own answer.
            if (write.equals(unacknowledged.peek())) {
                unacknowledged.remove();
            }
        } else {
            target = null;
        }
    }
}
