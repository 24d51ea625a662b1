package io.millrace.system.benchmark;

import static org.awaitility.Awaitility.await;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/**
 * What writing costs, and coming back from a crash of every node, at a base size and at ten times each of its measures.
 * What is paid once for a partition or a producer is kept apart from what is paid for each GB, and both are reported.
 */
final class Growth implements BenchmarkWorkload {
    private static final String TOPIC = "grown";
    private static final String STEADY_TOPIC = "steady";
    private static final String STEADY_CPU = "steady CPU to write, s/GB";
    private static final int RECORD_BYTES = 1000;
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
                new Size("10 x producers", megabytes, partitions, FACTOR * producers))) {
            var samples = new FigureSamples(prefix(size.name()));
            cluster.start();
            measureSteadyState(cluster, options, size, megabytes, samples);
            measureFirstWriteAndRecovery(cluster, size, samples);
            figures.addAll(samples.medians());
        }
        double base = steadyCpu(figures, "base");
        // CPU time comes in steps of 10 ms, so a short run may be charged none.
        if (base > 0) {
            for (String size : List.of("10 x partitions", "10 x producers")) {
                figures.add(new Figure(
                        prefix(size) + "steady CPU over the base's", steadyCpu(figures, size) / base, false));
            }
        }
        return figures;
    }

    /** The same producers write round after round to the same topic, so each size warms up on its own shape. */
    private static void measureSteadyState(
            BenchmarkCluster cluster, BenchmarkOptions options, Size size, int roundMegabytes, FigureSamples samples)
            throws Exception {
        cluster.createTopic(STEADY_TOPIC, size.partitions());
        var records = new NumberedRecords(cluster, BenchmarkClient.KAFKA, STEADY_TOPIC, RECORD_BYTES);
        try (var producers = records.new Producers(Map.of(), size.producers())) {
            producers.write(Math.max(options.warmUpRounds * roundMegabytes, size.megabytes() - roundMegabytes));
            var counts = new ShardCounts(cluster);
            for (int round = 0; round < options.rounds; round++) {
                NumberedRecords.Cost cost = producers.write(roundMegabytes);
                samples.add("steady write, MB/s", cost.megabytesPerSecond());
                samples.add(STEADY_CPU, cost.cpuSecondsPerGb());
            }
            double requests = counts.addTo(samples, "steady write");
            samples.addCount("steady write, kB in each request", 1000.0 * options.rounds * roundMegabytes / requests);
        }
        samples.add("CPU to read, s/GB", records.read().cpuSecondsPerGb());
        cluster.requireAllInSync();
        cluster.deleteTopic(STEADY_TOPIC);
        await().atMost(BenchmarkCluster.TIMEOUT).until(() -> !cluster.nodes().holdFilesOf(STEADY_TOPIC));
    }

    /** New producers write to a new topic, on brokers that are warm. */
    private static void measureFirstWriteAndRecovery(BenchmarkCluster cluster, Size size, FigureSamples samples)
            throws Exception {
        cluster.createTopic(TOPIC, size.partitions());
        var records = new NumberedRecords(cluster, BenchmarkClient.KAFKA, TOPIC, RECORD_BYTES);
        samples.add(
                "CPU for the first write, s/GB",
                records.write(size.megabytes(), Map.of(), size.producers()).cpuSecondsPerGb());
        samples.add("memory, MiB", cluster.nodes().memoryMiB());

        cluster.nodes().kill();
        long startNs = System.nanoTime();
        cluster.nodes().launchAll();
        cluster.awaitLeaders(TOPIC, size.partitions());
        samples.add("recovery, s", (System.nanoTime() - startNs) / 1e9);
        records.read();
    }

    private static double steadyCpu(List<Figure> figures, String size) {
        return figures.stream()
                .filter(figure -> figure.name().equals(prefix(size) + STEADY_CPU))
                .findAny()
                .orElseThrow()
                .value();
    }

    private static String prefix(String size) {
        return "growth, " + size + ": ";
    }
}
