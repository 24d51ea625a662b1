package io.millrace.system.benchmark;

import static java.util.stream.Collectors.toMap;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.TopicPartition;

/** A third broker is given replicas of a large tiered topic. */
final class TieredJoin implements BenchmarkWorkload {
    private static final int PARTITIONS = 6;
    private static final int SEGMENT_BYTES = 64 << 20;
    private static final String TOPIC = "joined";

    /** 10 GB with the default size of a round. */
    private static final int ROUNDS_OF_DATA = 25;

    @Override
    public String name() {
        return "tiered-join";
    }

    @Override
    public boolean needsStore() {
        return true;
    }

    @Override
    public int nodes(BenchmarkOptions options) {
        return 3;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        Admin admin = cluster.admin();
        Map<Integer, List<Integer>> onTwo =
                IntStream.range(0, PARTITIONS).boxed().collect(toMap(index -> index, index -> List.of(1, 2)));
        var topic = new NewTopic(TOPIC, onTwo).configs(TieredTopics.configs(SEGMENT_BYTES));
        cluster.resultOf(admin.createTopics(List.of(topic)).all());
        cluster.awaitLeaders(TOPIC, PARTITIONS);
        var records = new NumberedRecords(cluster, BenchmarkClient.KAFKA, TOPIC, 1000);
        records.write(ROUNDS_OF_DATA * options.megabytes, Map.of("batch.size", 512 << 10), 1);
        TieredTopics.awaitOnlyInStore(cluster, TOPIC, PARTITIONS, records.written());

        long startNs = System.nanoTime();
        var onThree = Optional.of(new NewPartitionReassignment(List.of(3, 1, 2)));
        cluster.resultOf(admin.alterPartitionReassignments(onTwo.keySet().stream()
                        .collect(toMap(index -> new TopicPartition(TOPIC, index), index -> onThree)))
                .all());
        await().atMost(BenchmarkCluster.TIMEOUT)
                .pollInterval(Duration.ofMillis(20))
                .ignoreExceptions()
                .untilAsserted(cluster::requireAllInSync);
        double seconds = (System.nanoTime() - startNs) / 1e9;
        records.read();
        return List.of(new Figure("tiered-join: until in sync, s", seconds, false));
    }
}
