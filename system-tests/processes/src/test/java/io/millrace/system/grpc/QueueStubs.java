package io.millrace.system.grpc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.grpc.ReceiveStreamClient.Delivery;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.AlterConfigsRequest;
import io.millrace.v1.ConfigResource;
import io.millrace.v1.DescribeQueueRequest;
import io.millrace.v1.QueuePartition;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** One share group of a test, which starts at the beginning of its topics. */
final class QueueStubs {
    final String id = "queue-of-" + GrpcStubs.newName();

    private final TestCluster cluster;
    private final GrpcStubs stubs;

    QueueStubs(TestCluster cluster, GrpcStubs stubs) {
        this.cluster = cluster;
        this.stubs = stubs;
        configure(Map.of("share.auto.offset.reset", "earliest"));
    }

    /** Three nodes whose share groups heartbeat often, and may have short locks. */
    static TestCluster newCluster() {
        return TestCluster.of(
                3,
                Map.of(
                        "group.share.min.heartbeat.interval.ms",
                        "100",
                        "group.share.heartbeat.interval.ms",
                        "100",
                        "group.share.min.record.lock.duration.ms",
                        "100",
                        "group.share.record.lock.duration.ms",
                        "60000",
                        "offsets.topic.num.partitions",
                        "3",
                        "log.cleaner.backoff.ms",
                        "50"));
    }

    static List<String> values(List<Delivery> records) {
        return records.stream().map(Delivery::value).toList();
    }

    static String[] numbered(String prefix, int count) {
        return IntStream.range(0, count).mapToObj(n -> prefix + n).toArray(String[]::new);
    }

    void configure(Map<String, String> configs) {
        stubs.admin(1)
                .alterConfigs(AlterConfigsRequest.newBuilder()
                        .setResource(ConfigResource.newBuilder().setGroup(id))
                        .putAllSet(configs)
                        .build());
        awaitMetadata();
    }

    void awaitMetadata() {
        long version = cluster.broker(1).metadata().image().version();
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(10))
                .until(() -> cluster.layout().brokerIds().stream()
                        .allMatch(
                                each -> cluster.broker(each).metadata().image().version() >= version));
    }

    ReceiveStreamClient join(int nodeId, int maxUnsettled, String... topics) {
        return ReceiveStreamClient.receiving(
                stubs.channel(nodeId), ReceiveStreamClient.joining(id, topics).setMaxUnsettled(maxUnsettled));
    }

    List<QueuePartition> describe(int nodeId) {
        return stubs.queues(nodeId)
                .describeQueue(DescribeQueueRequest.newBuilder().setGroupId(id).build())
                .getPartitionsList();
    }

    /** Waits until a count, over all partitions, has this value. */
    void awaitSum(ToLongFunction<QueuePartition> count, long expected) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .untilAsserted(() ->
                        assertThat(describe(1).stream().mapToLong(count).sum()).isEqualTo(expected));
    }
}
