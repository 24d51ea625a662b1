package io.millrace.system.benchmark;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Share groups take turns to settle the same backlog. Each round has a new group. */
final class QueueThroughput implements BenchmarkWorkload {
    private static final int PARTITIONS = 6;

    /** Kafka's members get their partitions at a later heartbeat. At the default of 5 s, some would miss a round. */
    private static final String HEARTBEAT_INTERVAL_MS = "250";

    private final RecordValues values = RecordValues.random(1000);

    @Override
    public String name() {
        return "queue";
    }

    @Override
    public Map<String, String> brokerSettings() {
        return Map.of(
                "group.share.assignment.interval.ms", "0",
                "group.share.min.heartbeat.interval.ms", HEARTBEAT_INTERVAL_MS,
                "group.share.heartbeat.interval.ms", HEARTBEAT_INTERVAL_MS);
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        int rounds = options.warmUpRounds + options.rounds;
        var groups = new ArrayDeque<ShareGroup>();
        while (groups.size() < rounds * options.clients.size()) {
            groups.add(new ShareGroup(cluster, Map.of()));
        }
        String topic = "backlog-" + UUID.randomUUID();
        cluster.createTopic(topic, PARTITIONS);
        // Keys fill the partitions evenly.
        var backlog = new NumberedRecords(cluster, BenchmarkClient.KAFKA, topic, values, NumberedRecords.DISTINCT_KEYS);
        backlog.write(options.megabytes, Map.of(), 1);

        var samples = new FigureSamples("queue: ");
        for (int round = 0; round < rounds; round++) {
            FigureSamples kept = round < options.warmUpRounds ? new FigureSamples("") : samples;
            for (int workers : options.clients) {
                Settlements settlements = cluster.resultOf(groups.remove()
                        .settle(topic, workers, backlog.written(), record -> values.numberOf(record.value())));
                kept.add(
                        "%d worker%s, settled records/s".formatted(workers, workers == 1 ? "" : "s"),
                        settlements.perSecond());
            }
        }
        cluster.requireAllInSync();
        return samples.medians();
    }
}
