package io.millrace.system.benchmark;

import java.util.List;
import java.util.Map;

/** The two Java clients take turns on one Millrace cluster. Each fills a new topic, and reads it back. */
final class ClientThroughput implements BenchmarkWorkload {
    private static final int PARTITIONS = 6;

    /** The batch sizes are Kafka's default and Millrace's, so that neither client wins by a default alone. */
    private static final List<Shape> SHAPES = List.of(new Shape(1000, 16), new Shape(1000, 256), new Shape(100, 256));

    record Shape(int recordBytes, int batchKiB) {}

    private final List<Shape> shapes;
    private final List<BenchmarkClient> clients;
    private int topics;

    ClientThroughput() {
        this(SHAPES, List.of(BenchmarkClient.MILLRACE, BenchmarkClient.KAFKA));
    }

    ClientThroughput(List<Shape> shapes, List<BenchmarkClient> clients) {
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
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        var rates = new FigureSamples("");
        for (Shape shape : shapes) {
            // Each shape warms up anew: whoever came first after a change of batch size would pay for fresh memory.
            for (int round = 0; round < options.warmUpRounds; round++) {
                round(cluster, options, shape, new FigureSamples(""));
            }
            for (int round = 0; round < options.rounds; round++) {
                round(cluster, options, shape, rates);
            }
        }
        return rates.medians();
    }

    private void round(BenchmarkCluster cluster, BenchmarkOptions options, Shape shape, FigureSamples rates)
            throws Exception {
        for (BenchmarkClient client : clients) {
            String topic = "filled-" + topics++;
            cluster.createTopic(topic, PARTITIONS);
            var transfer = new NumberedRecords(cluster, client, topic, shape.recordBytes());
            String what =
                    " %d B records in %d KiB batches, %s, ".formatted(shape.recordBytes(), shape.batchKiB(), client);
            NumberedRecords.Cost write =
                    transfer.write(options.megabytes, Map.of("batch.size", shape.batchKiB() << 10), 1);
            rates.add("Write" + what + "MB/s", write.megabytesPerSecond());
            rates.add("CPU to write" + what + "s/GB", write.cpuSecondsPerGb());
            cluster.requireAllInSync();
            NumberedRecords.Cost read = transfer.read();
            rates.add("Read" + what + "MB/s", read.megabytesPerSecond());
            rates.add("CPU to read" + what + "s/GB", read.cpuSecondsPerGb());
            cluster.deleteTopic(topic);
        }
    }
}
