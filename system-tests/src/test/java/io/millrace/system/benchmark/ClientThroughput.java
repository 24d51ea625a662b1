package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.ObjIntConsumer;

/** The two Java clients take turns on one Millrace cluster. Each fills a new topic, and reads it back. */
final class ClientThroughput implements Workload {
    private static final int PARTITIONS = 6;

    /** The batch sizes are Kafka's default and Millrace's, so that neither client wins by a default alone. */
    private static final List<Shape> SHAPES = List.of(new Shape(1000, 16), new Shape(1000, 256), new Shape(100, 256));

    record Shape(int recordBytes, int batchKiB) {}

    private final List<Shape> shapes;
    private final List<Client> clients;
    private int topics;

    ClientThroughput() {
        this(SHAPES, List.of(Client.values()));
    }

    ClientThroughput(List<Shape> shapes, List<Client> clients) {
        this.shapes = shapes;
        this.clients = clients;
    }

    @Override
    public String name() {
        return "client-throughput";
    }

    @Override
    public boolean runsOnKafka() {
        return false;
    }

    @Override
    public List<Figure> run(Cluster cluster, Options options) throws Exception {
        var rates = new TreeMap<String, List<Double>>();
        for (Shape shape : shapes) {
            // Each shape warms up anew: whoever came first after a change of batch size would pay for fresh memory.
            for (long startNs = System.nanoTime(); System.nanoTime() - startNs < options.warmUpSeconds * 1e9; ) {
                round(cluster, options, shape, new TreeMap<>());
            }
            for (int round = 0; round < options.rounds; round++) {
                round(cluster, options, shape, rates);
            }
        }
        rates.forEach((name, all) -> System.err.println(
                "  " + name + ": " + all.stream().map(Math::round).toList()));
        return rates.entrySet().stream()
                .map(each -> new Figure(each.getKey(), ClosedLoop.median(each.getValue()), true))
                .toList();
    }

    private void round(Cluster cluster, Options options, Shape shape, Map<String, List<Double>> rates)
            throws Exception {
        for (Client client : clients) {
            String topic = "filled-" + topics++;
            cluster.createTopic(topic, PARTITIONS);
            int count = (int) (options.megabytes * 1_000_000L / shape.recordBytes());
            String what = " %d B records in %d KiB batches, %s, MB/s"
                    .formatted(shape.recordBytes(), shape.batchKiB(), client);

            rates.computeIfAbsent("Write" + what, name -> new ArrayList<>())
                    .add(options.megabytes / secondsToWrite(cluster, client, topic, shape, count));
            cluster.requireAllInSync();
            rates.computeIfAbsent("Read" + what, name -> new ArrayList<>())
                    .add(options.megabytes / secondsToRead(cluster, client, topic, count));
            cluster.deleteTopic(topic);
        }
    }

    private static double secondsToWrite(Cluster cluster, Client client, String topic, Shape shape, int count) {
        var filling = new byte[shape.recordBytes()];
        new Random(1).nextBytes(filling);
        var failures = new AtomicReference<Exception>();
        Client.Outcome note = failure -> {
            if (failure != null) {
                failures.set(failure);
            }
        };
        Map<String, Object> settings = cluster.wayIn();
        settings.put("batch.size", shape.batchKiB() << 10);
        long startNs = System.nanoTime();
        try (var writer = client.writer(settings, topic)) {
            for (int number = 0; number < count; number++) {
                writer.send()
                        .accept(ByteBuffer.wrap(filling.clone()).putInt(number).array(), note);
            }
            writer.flush().run();
            assertThat(failures.get()).isNull();
            return (System.nanoTime() - startNs) / 1e9;
        }
    }

    private static double secondsToRead(Cluster cluster, Client client, String topic, int count) {
        var tally = new Tally();
        long startNs = System.nanoTime();
        try (var reader = client.reader(cluster.wayIn(), topic)) {
            while (tally.count < count && System.nanoTime() - startNs < Cluster.PATIENCE.toNanos()) {
                reader.poll().into(tally);
            }
            double seconds = (System.nanoTime() - startNs) / 1e9;
            assertThat(tally.seen.cardinality()).isEqualTo(tally.count).isEqualTo(count);
            return seconds;
        }
    }

    /** Checks that each partition's numbers rise, and notes which have come. */
    private static final class Tally implements ObjIntConsumer<byte[]> {
        final BitSet seen = new BitSet();
        int count;
        private final int[] least = new int[PARTITIONS];

        @Override
        public void accept(byte[] value, int partition) {
            int number = ByteBuffer.wrap(value).getInt();
            if (number < least[partition]) {
                throw new IllegalStateException("Record " + number + " is out of order");
            }
            least[partition] = number + 1;
            seen.set(number);
            count++;
        }
    }
}
