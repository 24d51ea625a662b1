package io.millrace.system.benchmark;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Both Java clients write one record at a time to a partition whose leader gets SIGSTOP. Timed until each writes again. */
final class FrozenLeader implements BenchmarkWorkload {
    private static final int WARM_UP_RECORDS = 200;

    @Override
    public String name() {
        return "frozen-leader";
    }

    @Override
    public int nodes(BenchmarkOptions options) {
        return 3;
    }

    @Override
    public boolean runsOnKafka() {
        return false;
    }

    @Override
    public boolean stopsNodes() {
        return true;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        var stalls = new FigureSamples("");
        for (int round = 0; round < options.rounds; round++) {
            round(cluster, options, round).forEach(stalls::add);
        }
        return stalls.medians();
    }

    /** Even rounds freeze a plain broker, and odd ones the node that is also the controller. */
    private static Map<String, Double> round(BenchmarkCluster cluster, BenchmarkOptions options, int round)
            throws Exception {
        int controller = cluster.controllerId();
        int leader = round % 2 == 0 ? controller % 3 + 1 : controller;
        String topic = "frozen-" + round;
        cluster.createTopicLedBy(topic, leader);
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                cluster.bootstrapServers(),
                "linger.ms",
                0,
                "request.timeout.ms",
                options.requestTimeoutMs);
        var stalls = new HashMap<String, Double>();
        try (var ours = BenchmarkClient.MILLRACE.writer(settings, topic);
                var kafkas = BenchmarkClient.KAFKA.writer(settings, topic)) {
            for (int i = 0; i < WARM_UP_RECORDS; i++) {
                cluster.resultOf(CompletableFuture.allOf(write(ours), write(kafkas)));
            }
            cluster.nodes().signal(leader, "STOP");
            long startNs = System.nanoTime();
            for (var end : Map.of(BenchmarkClient.MILLRACE, write(ours), BenchmarkClient.KAFKA, write(kafkas))
                    .entrySet()) {
                String name = "Stall at a frozen leader%s, %s, s"
                        .formatted(leader == controller ? " and controller" : "", end.getKey());
                stalls.put(name, (cluster.resultOf(end.getValue()) - startNs) / 1e9);
            }
            cluster.nodes().signal(leader, "CONT");
        }
        cluster.awaitAllInSync();
        return stalls;
    }

    /** Completes with the time of the acknowledgement. */
    private static CompletableFuture<Long> write(BenchmarkClient.Writer writer) {
        return writer.write(new byte[100]).thenApply(done -> System.nanoTime());
    }
}
