package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.http.NodeHttpClient;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

/** How long the metrics and the console's views take on a cluster of many partitions, on each of which a group lags. */
final class MonitoringLatency implements BenchmarkWorkload {
    private static final int PARTITIONS_PER_TOPIC = 100;
    private static final int SAMPLES_PER_ROUND = 4;
    private static final String GROUP = "watched";
    private static final List<String> VIEWS =
            List.of("cluster", "replicas", "topics", "groups", "group?group=" + GROUP);

    @Override
    public String name() {
        return "monitoring";
    }

    @Override
    public boolean runsOnKafka() {
        return false;
    }

    @Override
    public List<Figure> run(BenchmarkCluster cluster, BenchmarkOptions options) throws Exception {
        int topics = Math.max(1, options.partitions / PARTITIONS_PER_TOPIC);
        int partitions = topics * PARTITIONS_PER_TOPIC;
        fill(cluster, topics);
        List<NodeHttpClient> nodes =
                cluster.addresses().stream().map(NodeHttpClient::new).toList();
        await().atMost(BenchmarkCluster.TIMEOUT).until(() -> lagOn(nodes) == partitions);

        var figures = new ArrayList<>(time("/metrics", nodes, options));
        for (String view : VIEWS) {
            figures.addAll(time("/console/" + view, nodes.subList(0, 1), options));
        }
        assertThat(lagOn(nodes)).isEqualTo(partitions);
        return figures;
    }

    private static void fill(BenchmarkCluster cluster, int topics) throws Exception {
        var offsets = new HashMap<TopicPartition, OffsetAndMetadata>();
        try (var producer =
                new KafkaProducer<>(cluster.connectionSettings(), new StringSerializer(), new StringSerializer())) {
            for (int topic = 0; topic < topics; topic++) {
                String name = "watched-" + topic;
                cluster.createTopic(name, PARTITIONS_PER_TOPIC);
                for (int partition = 0; partition < PARTITIONS_PER_TOPIC; partition++) {
                    producer.send(new ProducerRecord<>(name, partition, null, "unread"));
                    offsets.put(new TopicPartition(name, partition), new OffsetAndMetadata(0));
                }
                producer.flush();
            }
        }
        cluster.resultOf(
                cluster.admin().alterConsumerGroupOffsets(GROUP, offsets).all());
    }

    private static long lagOn(List<NodeHttpClient> nodes) {
        return nodes.stream()
                .flatMap(node -> node.metrics().entrySet().stream())
                .filter(metric -> metric.getKey().startsWith("consumer_lag_records{group=\"" + GROUP))
                .mapToLong(metric -> metric.getValue().longValue())
                .sum();
    }

    /** Each sample is that of the slowest node, which is mostly the group's coordinator. */
    private static List<Figure> time(String path, List<NodeHttpClient> nodes, BenchmarkOptions options) {
        var timesMs = new double[options.rounds * SAMPLES_PER_ROUND];
        for (int sample = 0; sample < timesMs.length; sample++) {
            // Asked again at once, a node would repeat its last measurement.
            LockSupport.parkNanos((long) (options.roundSeconds * 1e9 / SAMPLES_PER_ROUND));
            for (NodeHttpClient node : nodes) {
                long startNs = System.nanoTime();
                assertThat(node.get(path).statusCode()).isEqualTo(200);
                timesMs[sample] = Math.max(timesMs[sample], (System.nanoTime() - startNs) / 1e6);
            }
        }
        Arrays.sort(timesMs);
        return List.of(
                new Figure(path + ", median, ms", timesMs[timesMs.length / 2], false),
                new Figure(path + ", slowest, ms", timesMs[timesMs.length - 1], false));
    }
}
