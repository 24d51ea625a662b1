package io.millrace.system.benchmark;

import java.util.List;
import java.util.Map;

/** What uploads cost a producer: rounds take turns between a plain and a tiered topic. */
final class TieredWrite implements BenchmarkWorkload {
    private static final int PARTITIONS = 6;
    private static final int SEGMENT_BYTES = 16 << 20;

    @Override
    public String name() {
        return "tiered-write";
    }

    @Override
    public boolean needsStore() {
        return true;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        var samples = new FigureSamples("tiered-write: ");
        for (int round = -options.warmUpRounds; round < options.rounds; round++) {
            double plain = write(cluster, "plain" + round, false, options.megabytes);
            double tiered = write(cluster, "tiered" + round, true, options.megabytes);
            if (round >= 0) {
                samples.add("not tiered, MB/s", plain);
                samples.add("tiered, MB/s", tiered);
            }
        }
        cluster.requireAllInSync();
        return samples.medians();
    }

    private static double write(BenchmarkCluster cluster, String topic, boolean isTiered, int megabytes)
            throws Exception {
        cluster.createTopic(
                topic,
                PARTITIONS,
                isTiered
                        ? TieredTopics.configs(SEGMENT_BYTES)
                        : Map.of("segment.bytes", Integer.toString(SEGMENT_BYTES)));
        var records = new NumberedRecords(cluster, BenchmarkClient.KAFKA, topic, 1000);
        NumberedRecords.Cost cost = records.write(megabytes, Map.of(), 1);
        if (isTiered) {
            TieredTopics.awaitOnlyInStore(cluster, topic, PARTITIONS, records.written());
        }
        records.read();
        cluster.deleteTopic(topic);
        return cost.megabytesPerSecond();
    }
}
