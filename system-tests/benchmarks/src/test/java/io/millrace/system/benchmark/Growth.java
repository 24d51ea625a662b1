package io.millrace.system.benchmark;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** What writing costs, and coming back from a crash of every node, at a base size and at ten times each of its measures. */
final class Growth implements BenchmarkWorkload {
    private static final String TOPIC = "grown";
    private static final int FACTOR = 10;

    private record Size(String name, int megabytes, int partitions, int producers) {}

    @Override
    public String name() {
        return "growth";
    }

    @Override
    public boolean runsOnKafka() {
        return false;
    }

    @Override
    public boolean needsCluster() {
        return false;
    }

    @Override
    public boolean stopsNodes() {
        return true;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        int megabytes = Math.max(1, options.megabytes / 2);
        int partitions = Math.max(1, options.partitions / FACTOR);
        int producers = Collections.max(options.clients);
        var figures = new ArrayList<Figure>();
        for (Size size : List.of(
                new Size("base", megabytes, partitions, producers),
                new Size("10 x data", FACTOR * megabytes, partitions, producers),
                new Size("10 x partitions", megabytes, FACTOR * partitions, producers),
                new Size("10 x connections", megabytes, partitions, FACTOR * producers))) {
            cluster.start();
            for (long startNs = System.nanoTime(); System.nanoTime() - startNs < options.warmUpSeconds * 1e9; ) {
                cluster.createTopic("warm-up", partitions);
                new NumberedRecords(cluster, BenchmarkClient.KAFKA, "warm-up", 1000, megabytes)
                        .secondsToWrite(Map.of(), producers);
                cluster.deleteTopic("warm-up");
            }
            figures.addAll(measure(cluster, size));
        }
        return figures;
    }

    private static List<Figure> measure(BenchmarkCluster cluster, Size size) throws Exception {
        var samples = new FigureSamples("growth, " + size.name() + ": ");
        cluster.createTopic(TOPIC, size.partitions());
        var transfer = new NumberedRecords(cluster, BenchmarkClient.KAFKA, TOPIC, 1000, size.megabytes());
        double cpuBefore = cluster.nodes().cpuSeconds();
        transfer.secondsToWrite(Map.of(), size.producers());
        samples.add("CPU to write, s/GB", (cluster.nodes().cpuSeconds() - cpuBefore) * 1000 / size.megabytes());
        samples.add("memory, MiB", cluster.nodes().memoryMiB());

        cluster.nodes().kill();
        long startNs = System.nanoTime();
        cluster.nodes().launchAll();
        cluster.awaitLeaders(TOPIC, size.partitions());
        samples.add("recovery, s", (System.nanoTime() - startNs) / 1e9);
        transfer.secondsToRead();
        return samples.medians();
    }
}
