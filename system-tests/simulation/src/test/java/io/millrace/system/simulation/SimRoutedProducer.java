package io.millrace.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.millrace.core.routing.v1.BatchProducer;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.v1.BatchResult;
import io.millrace.v1.ProduceBatchesRequest;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Pipelines batches through any broker, which forwards and retries them. A stream's batches must keep their order, none may
 * be written twice, and one that is refused as "not written" must never be read.
 */
final class SimRoutedProducer {
    private static final int TIMEOUT_MS = 1500;
    private static final int MAX_UNANSWERED = 5;
    private static final long FIRST_PRODUCER_ID = 1_000_000;

    private final SimCluster cluster;
    private final Timeline time;
    private final Set<String> notWritten = new HashSet<>();
    private final Set<String> read = new HashSet<>();
    private Connection connection;
    private int sent;
    private boolean isStopped;

    SimRoutedProducer(SimCluster cluster) {
        this.cluster = cluster;
        this.time = cluster.time;
        tick();
    }

    void onRead(String value) {
        read.add(value);
        time.require(!notWritten.contains(value), () -> value + " was read, though its write was refused");
    }

    void stop() {
        isStopped = true;
    }

    boolean isIdle() {
        return connection == null || !connection.stream.isOpen() || connection.unanswered == 0;
    }

    private void tick() {
        if (isStopped) {
            return;
        }
        if (connection != null && connection.stream.isOpen() && time.random.nextInt(40) == 0) {
            connection.stream.cancel();
        }
        if (connection == null || !connection.stream.isOpen()) {
            SimStream stream = SimStream.toAnyBroker(cluster);
            connection = stream == null ? null : new Connection(stream);
        }
        for (int burst = time.random.nextInt(3);
                burst > 0 && connection != null && connection.unanswered < MAX_UNANSWERED;
                burst--) {
            connection.write(time.random.nextInt(SimRoutedClients.PARTITIONS), sent++);
        }
        time.after(time.random.nextInt(300), this::tick);
    }

    private static String valueOf(int number) {
        return "routed:" + number;
    }

    private final class Connection {
        final SimStream stream;
        final BatchProducer producer;

        /** For each partition, the offset of each acknowledged batch by its number. */
        final Map<Integer, TreeMap<Integer, Long>> offsets = new HashMap<>();

        int unanswered;

        Connection(SimStream stream) {
            this.stream = stream;
            this.producer = stream.services.records().batchProducer(stream.call);
        }

        void write(int partition, int number) {
            var builder = new BatchBuilder(Compression.NONE);
            // The broker may repeat only these after an attempt whose outcome is unknown.
            if (time.random.nextBoolean()) {
                builder.producer(FIRST_PRODUCER_ID + number, (short) 0, 0);
            }
            ByteBuffer batch = builder.add(time.nowMs(), null, valueOf(number).getBytes(UTF_8), List.of())
                    .build()
                    .bytes();
            var request = ProduceBatchesRequest.newBuilder().setTimeoutMs(TIMEOUT_MS);
            request.addBatchesBuilder()
                    .setTopic(SimRoutedClients.TOPIC)
                    .setPartition(partition)
                    .setBatch(ByteString.copyFrom(batch));
            unanswered++;
            stream.onBroker(() -> stream.call.follow(
                    producer.write(request.build()),
                    response -> stream.toClient(() -> onResult(partition, number, response.getResults(0)))));
        }

        private void onResult(int partition, int number, BatchResult result) {
            unanswered--;
            String value = valueOf(number);
            time.require(
                    !result.getRefusal().getMessage().contains("base offset of a new batch"),
                    () -> value + " was retried with the offset of an earlier attempt");
            if (!result.hasRefusal()) {
                SimRoutedClients.observed(cluster, partition).onAcknowledged(result.getBaseOffset(), value);
                TreeMap<Integer, Long> own = offsets.computeIfAbsent(partition, absent -> new TreeMap<>());
                own.put(number, result.getBaseOffset());
                List<Long> inSendingOrder = List.copyOf(own.values());
                time.require(
                        inSendingOrder.equals(inSendingOrder.stream().sorted().toList()),
                        () -> "a stream's batches were written out of order: " + own);
            } else if (!result.getMaybeWritten()) {
                notWritten.add(value);
                time.require(!read.contains(value), () -> value + " was refused, though it had been read");
            }
        }
    }
}
