package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Ints;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** Writes numbered records to a topic, reads them back, and times both. */
final class NumberedRecords {
    static final IntFunction<byte[]> NO_KEYS = number -> null;
    static final IntFunction<byte[]> DISTINCT_KEYS = Ints::toByteArray;

    /** Enough in a row to fill a batch of the default size. */
    private static final int BYTES_PER_TURN = 64_000;

    /** Megabytes are those of the values, before compression. The CPU is that of all brokers. */
    record Cost(double megabytes, double seconds, double cpuSeconds) {
        double megabytesPerSecond() {
            return megabytes / seconds;
        }

        double cpuSecondsPerGb() {
            return cpuSeconds * 1000 / megabytes;
        }
    }

    private final BenchmarkCluster cluster;
    private final BenchmarkClient client;
    private final String topic;
    private final RecordValues values;
    private final IntFunction<byte[]> keys;
    private int written;
    private boolean isOrdered = true;

    NumberedRecords(BenchmarkCluster cluster, BenchmarkClient client, String topic, int recordBytes) {
        this(cluster, client, topic, RecordValues.random(recordBytes), NO_KEYS);
    }

    NumberedRecords(
            BenchmarkCluster cluster,
            BenchmarkClient client,
            String topic,
            RecordValues values,
            IntFunction<byte[]> keys) {
        this.cluster = cluster;
        this.client = client;
        this.topic = topic;
        this.values = values;
        this.keys = keys;
    }

    int written() {
        return written;
    }

    /** The producers are new, and have these settings besides their defaults. Their start counts. */
    Cost write(int megabytes, Map<String, ?> own, int producerCount) {
        var stopwatch = new Stopwatch();
        try (var producers = new Producers(own, producerCount)) {
            return stopwatch.costOf(producers.send(megabytes));
        }
    }

    /** Producers that take turns, and can write several times. */
    final class Producers implements AutoCloseable {
        private final List<BenchmarkClient.Writer> writers;

        Producers(Map<String, ?> own, int count) {
            isOrdered &= count == 1;
            Map<String, Object> settings = cluster.connectionSettings();
            settings.putAll(own);
            writers = Stream.generate(() -> client.writer(settings, topic))
                    .limit(count)
                    .toList();
        }

        Cost write(int megabytes) {
            var stopwatch = new Stopwatch();
            return stopwatch.costOf(send(megabytes));
        }

        @Override
        public void close() {
            writers.forEach(BenchmarkClient.Writer::close);
        }

        /** Returns the number of records, once all are acknowledged. */
        private int send(int megabytes) {
            var failures = new AtomicReference<Exception>();
            BenchmarkClient.Outcome note = failure -> {
                if (failure != null) {
                    failures.set(failure);
                }
            };
            int count = (int) (megabytes * 1_000_000L / values.bytes());
            int perTurn = BYTES_PER_TURN / values.bytes();
            for (int number = written; number < written + count; number++) {
                writers.get(number / perTurn % writers.size())
                        .send()
                        .accept(keys.apply(number), values.value(number), note);
            }
            writers.forEach(writer -> writer.flush().run());
            assertThat(failures.get()).isNull();
            written += count;
            return count;
        }
    }

    /** Expects each record once and unchanged, and one producer's in order. */
    Cost read() {
        return readFrom(0);
    }

    /** As {@link #read}, where compaction may have removed the records with numbers below {@code firstKept}. */
    Cost readFrom(int firstKept) {
        return read(cluster, firstKept);
    }

    /** As {@link #read}, from another cluster that has copied the topic. */
    void expectCopyOn(BenchmarkCluster destination) {
        read(destination, 0);
    }

    private Cost read(BenchmarkCluster holder, int firstKept) {
        var tally = new RecordTally(values, isOrdered, firstKept);
        var stopwatch = new Stopwatch();
        int expected = written - firstKept;
        try (var reader = client.reader(holder.connectionSettings(), topic)) {
            tally.expect(expected, reader);
            return stopwatch.costOf(expected);
        }
    }

    private final class Stopwatch {
        private final double startCpuSeconds = cluster.nodes().cpuSeconds();
        private final long startNs = System.nanoTime();

        double seconds() {
            return (System.nanoTime() - startNs) / 1e9;
        }

        Cost costOf(int records) {
            return new Cost(
                    records / 1e6 * values.bytes(), seconds(), cluster.nodes().cpuSeconds() - startCpuSeconds);
        }
    }
}
