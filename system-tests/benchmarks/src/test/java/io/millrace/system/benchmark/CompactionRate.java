package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.primitives.Ints;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;

/** From switching a full topic to {@code cleanup.policy=compact} until every replica has shrunk. */
final class CompactionRate implements BenchmarkWorkload {
    private static final int PARTITIONS = 6;
    private static final int RECORD_BYTES = 1000;
    private static final int RECORDS_PER_KEY = 20;

    /** The least that Kafka allows. Little is then left in the active segments, which are not compacted. */
    private static final int SEGMENT_BYTES = 1 << 20;

    /** With less, no segment would be full. */
    private static final int MIN_MEGABYTES = 20;

    @Override
    public String name() {
        return "compaction";
    }

    @Override
    public Map<String, String> brokerSettings() {
        return Map.of("log.cleaner.backoff.ms", "50");
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        var samples = new FigureSamples("compaction: ");
        for (int round = 0; round < options.warmUpRounds + options.rounds; round++) {
            round(
                    cluster,
                    Math.max(MIN_MEGABYTES, options.megabytes),
                    round < options.warmUpRounds ? new FigureSamples("") : samples);
        }
        return samples.medians();
    }

    private static void round(BenchmarkCluster cluster, int megabytes, FigureSamples samples) throws Exception {
        String topic = "compacted-" + UUID.randomUUID();
        cluster.createTopic(topic, PARTITIONS, Map.of("segment.bytes", Integer.toString(SEGMENT_BYTES)));
        long bytes = megabytes * 1_000_000L;
        int keys = (int) (bytes / RECORD_BYTES / RECORDS_PER_KEY);
        var records = new NumberedRecords(
                cluster,
                BenchmarkClient.KAFKA,
                topic,
                RecordValues.random(RECORD_BYTES),
                number -> Ints.toByteArray(number % keys));
        records.write(megabytes, Map.of(), 1);
        // The active segment and a record for each key, of which one partition may have more than its share.
        long compactedBytes = SEGMENT_BYTES + 2L * keys * RECORD_BYTES / PARTITIONS;
        assertThat(largestReplicaBytes(cluster, topic)).isGreaterThan(compactedBytes);

        double cpuBefore = cluster.nodes().cpuSeconds();
        long startNs = System.nanoTime();
        var compact = new AlterConfigOp(new ConfigEntry("cleanup.policy", "compact"), AlterConfigOp.OpType.SET);
        cluster.resultOf(cluster.admin()
                .incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.TOPIC, topic), List.of(compact)))
                .all());
        await().atMost(BenchmarkCluster.TIMEOUT)
                .pollInterval(Duration.ofMillis(50))
                .until(() -> largestReplicaBytes(cluster, topic) <= compactedBytes);
        var cost = new NumberedRecords.Cost(
                megabytes, (System.nanoTime() - startNs) / 1e9, cluster.nodes().cpuSeconds() - cpuBefore);
        samples.add("rate, MB/s", cost.megabytesPerSecond());
        samples.add("CPU, s/GB", cost.cpuSecondsPerGb());

        records.readFrom(records.written() - keys);
        cluster.requireAllInSync();
        cluster.deleteTopic(topic);
    }

    private static long largestReplicaBytes(BenchmarkCluster cluster, String topic) throws Exception {
        return cluster
                .resultOf(cluster.admin().describeLogDirs(cluster.nodeIds()).allDescriptions())
                .values()
                .stream()
                .flatMap(directories -> directories.values().stream())
                .flatMap(directory -> directory.replicaInfos().entrySet().stream())
                .filter(replica -> replica.getKey().topic().equals(topic))
                .mapToLong(replica -> replica.getValue().size())
                .max()
                .orElseThrow();
    }
}
