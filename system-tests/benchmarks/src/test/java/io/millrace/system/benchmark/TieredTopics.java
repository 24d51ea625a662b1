package io.millrace.system.benchmark;

import static java.util.stream.Collectors.toMap;
import static org.awaitility.Awaitility.await;

import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;

/** Tiered topics that keep no record on disk for longer than its upload takes. */
final class TieredTopics {
    static final Map<String, String> BROKER_SETTINGS = Map.of("log.retention.check.interval.ms", "1000");

    private TieredTopics() {}

    static Map<String, String> configs(int segmentBytes) {
        return Map.of(
                "remote.storage.enable", "true",
                "segment.bytes", Integer.toString(segmentBytes),
                "local.retention.ms", "1000");
    }

    /** Waits until the leaders have none of the records on disk. */
    static void awaitOnlyInStore(BenchmarkCluster cluster, String topic, int partitions, int records) {
        Map<TopicPartition, OffsetSpec> localStarts = IntStream.range(0, partitions)
                .boxed()
                .collect(toMap(index -> new TopicPartition(topic, index), index -> OffsetSpec.earliestLocal()));
        await().atMost(BenchmarkCluster.TIMEOUT)
                .until(() -> cluster
                                .resultOf(
                                        cluster.admin().listOffsets(localStarts).all())
                                .values()
                                .stream()
                                .mapToLong(ListOffsetsResultInfo::offset)
                                .sum()
                        == records);
    }
}
