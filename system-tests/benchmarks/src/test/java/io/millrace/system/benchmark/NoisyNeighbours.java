package io.millrace.system.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Closer;
import com.google.common.net.HostAndPort;
import com.google.common.util.concurrent.Futures;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;

/** How long one writer waits for its acknowledgements, alone and beside each kind of bad neighbour in turn. */
final class NoisyNeighbours implements BenchmarkWorkload {
    private static final long PAUSE_NS = 2_000_000;
    private static final long BULK_PAUSE_NS = 50_000_000;
    private static final int BULK_BYTES = 900_000;
    private static final int NON_READING_CLIENTS = 50;
    private static final int UNREAD_FETCHES = 20;

    private interface Neighbour {
        /** Starts the neighbour's load, which {@code closer} ends. */
        void start(Closer closer) throws Exception;
    }

    @Override
    public String name() {
        return "neighbours";
    }

    @Override
    public int nodes(BenchmarkOptions options) {
        return 1;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        cluster.createTopic("quiet", 1);
        cluster.createTopic("unread", 1);
        try (var writer = writer(cluster, "unread")) {
            write(writer, BULK_BYTES);
        }
        var neighbours = new LinkedHashMap<String, Neighbour>();
        neighbours.put("alone", closer -> {});
        neighbours.put("beside idle connections", closer -> {
            for (int i = 0; i < options.connections; i++) {
                connect(cluster, closer);
            }
        });
        neighbours.put("beside clients that never read", closer -> fetchWithoutReading(cluster, closer));
        neighbours.put("beside a topic that keeps its segments", closer -> fillSegments(cluster, closer, false));
        neighbours.put("beside one that deletes each", closer -> fillSegments(cluster, closer, true));

        var waits = new LinkedHashMap<String, List<Double>>();
        try (var writer = writer(cluster, "quiet")) {
            p99(writer, options.warmUpSeconds);
            for (int round = 0; round < options.rounds; round++) {
                for (var neighbour : neighbours.entrySet()) {
                    try (Closer closer = Closer.create()) {
                        neighbour.getValue().start(closer);
                        p99(writer, options.roundSeconds / 3);
                        waits.computeIfAbsent(neighbour.getKey(), key -> new ArrayList<>())
                                .add(p99(writer, options.roundSeconds));
                    }
                }
            }
        }
        return waits.entrySet().stream()
                .map(each ->
                        new Figure("Write p99 " + each.getKey() + ", ms", ClosedLoop.median(each.getValue()), false))
                .toList();
    }

    private static double p99(BenchmarkClient.Writer writer, double seconds) {
        var waitsMs = new ArrayList<Double>();
        long endNs = System.nanoTime() + (long) (seconds * 1e9);
        do {
            long startNs = System.nanoTime();
            write(writer, 100);
            waitsMs.add((System.nanoTime() - startNs) / 1e6);
            LockSupport.parkNanos(PAUSE_NS);
        } while (System.nanoTime() - endNs < 0);
        Collections.sort(waitsMs);
        return SteadyTraffic.percentile(waitsMs, 99);
    }

    private static void fetchWithoutReading(BenchmarkCluster cluster, Closer closer) throws IOException {
        byte[] topic = "unread".getBytes(UTF_8);
        ByteBuffer frame = ByteBuffer.allocate(57 + topic.length);
        frame.putInt(frame.capacity() - Integer.BYTES);
        // Fetch version 4: the header, the limits, and the first partition from its start.
        frame.putShort((short) 1).putShort((short) 4).putInt(0).putShort((short) 0);
        frame.putInt(-1).putInt(0).putInt(1).putInt(1 << 20).put((byte) 0);
        frame.putInt(1).putShort((short) topic.length).put(topic);
        frame.putInt(1).putInt(0).putLong(0).putInt(1 << 20);
        for (int i = 0; i < NON_READING_CLIENTS; i++) {
            Socket socket = connect(cluster, closer);
            for (int fetch = 0; fetch < UNREAD_FETCHES; fetch++) {
                socket.getOutputStream().write(frame.array());
            }
        }
    }

    /** Each record fills a segment, and is read so that the segment is mapped. */
    private static void fillSegments(BenchmarkCluster cluster, Closer closer, boolean deletes) throws Exception {
        String topic = "bulk-" + UUID.randomUUID();
        var wanted = new NewTopic(topic, 1, (short) 1).configs(Map.of("segment.bytes", "1048576"));
        cluster.resultOf(cluster.admin().createTopics(List.of(wanted)).all());
        var isOver = new AtomicBoolean();
        var filling = new FutureTask<Void>(() -> {
            try (var writer = writer(cluster, topic);
                    var reader = BenchmarkClient.KAFKA.reader(cluster.clientSettings(Map.of()), topic)) {
                for (long offset = 0; !isOver.get(); offset++) {
                    write(writer, BULK_BYTES);
                    for (var isRead = new AtomicBoolean(); !isRead.get(); ) {
                        reader.poll().into((value, partition) -> isRead.set(true));
                    }
                    if (deletes) {
                        cluster.resultOf(cluster.admin()
                                .deleteRecords(
                                        Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(offset)))
                                .all());
                    }
                    LockSupport.parkNanos(BULK_PAUSE_NS);
                }
            }
            return null;
        });
        new Thread(filling).start();
        closer.register(() -> {
            isOver.set(true);
            Futures.getUnchecked(filling);
        });
    }

    private static Socket connect(BenchmarkCluster cluster, Closer closer) throws IOException {
        var address = HostAndPort.fromString(cluster.bootstrapServers());
        return closer.register(new Socket(address.getHost(), address.getPort()));
    }

    private static BenchmarkClient.Writer writer(BenchmarkCluster cluster, String topic) {
        return BenchmarkClient.KAFKA.writer(cluster.clientSettings(Map.of("linger.ms", 0)), topic);
    }

    private static void write(BenchmarkClient.Writer writer, int bytes) {
        writer.write(new byte[bytes]).join();
    }
}
