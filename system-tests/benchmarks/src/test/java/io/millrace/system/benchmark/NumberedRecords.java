package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.ObjIntConsumer;
import java.util.stream.Stream;

/** Writes numbered records to a topic, reads them back, and times both. */
final class NumberedRecords {
    /** Enough in a row to fill a batch of the default size. */
    private static final int BYTES_PER_TURN = 64_000;

    private final BenchmarkCluster cluster;
    private final BenchmarkClient client;
    private final String topic;
    private final byte[] filling;
    private final int count;
    private boolean isOrdered;

    NumberedRecords(BenchmarkCluster cluster, BenchmarkClient client, String topic, int recordBytes, int megabytes) {
        this.cluster = cluster;
        this.client = client;
        this.topic = topic;
        filling = new byte[recordBytes];
        new Random(1).nextBytes(filling);
        count = (int) (megabytes * 1_000_000L / recordBytes);
    }

    /** The producers take turns, and have these settings besides their defaults. Their start counts. */
    double secondsToWrite(Map<String, ?> own, int producers) {
        isOrdered = producers == 1;
        var failures = new AtomicReference<Exception>();
        BenchmarkClient.Outcome note = failure -> {
            if (failure != null) {
                failures.set(failure);
            }
        };
        Map<String, Object> settings = cluster.connectionSettings();
        settings.putAll(own);
        long startNs = System.nanoTime();
        List<BenchmarkClient.Writer> writers = Stream.generate(() -> client.writer(settings, topic))
                .limit(producers)
                .toList();
        try {
            int perTurn = BYTES_PER_TURN / filling.length;
            for (int number = 0; number < count; number++) {
                writers.get(number / perTurn % producers)
                        .send()
                        .accept(ByteBuffer.wrap(filling.clone()).putInt(number).array(), note);
            }
            writers.forEach(writer -> writer.flush().run());
            assertThat(failures.get()).isNull();
            return (System.nanoTime() - startNs) / 1e9;
        } finally {
            writers.forEach(BenchmarkClient.Writer::close);
        }
    }

    /** Expects each record once and unchanged, and one producer's in order. */
    double secondsToRead() {
        var tally = new Tally();
        long startNs = System.nanoTime();
        try (var reader = client.reader(cluster.connectionSettings(), topic)) {
            while (tally.read < count && System.nanoTime() - startNs < BenchmarkCluster.TIMEOUT.toNanos()) {
                reader.poll().into(tally);
            }
            double seconds = (System.nanoTime() - startNs) / 1e9;
            assertThat(tally.seen.cardinality()).isEqualTo(tally.read).isEqualTo(count);
            return seconds;
        }
    }

    private final class Tally implements ObjIntConsumer<byte[]> {
        final BitSet seen = new BitSet();
        int read;

        private int[] least = new int[0];

        @Override
        public void accept(byte[] value, int partition) {
            int number = ByteBuffer.wrap(value).getInt();
            least = partition < least.length ? least : Arrays.copyOf(least, partition + 1);
            if (isOrdered && number < least[partition]) {
                throw new IllegalStateException("Record " + number + " is out of order");
            }
            if (!Arrays.equals(value, Integer.BYTES, value.length, filling, Integer.BYTES, filling.length)) {
                throw new IllegalStateException("Record " + number + " has changed");
            }
            least[partition] = number + 1;
            seen.set(number);
            read++;
        }
    }
}
