package io.millrace.system.grpc;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.Boundary;
import io.millrace.v1.CommitOffsetsRequest;
import io.millrace.v1.CreateTopicRequest;
import io.millrace.v1.DescribeGroupRequest;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.FetchOffsetsRequest;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.FetchResponse;
import io.millrace.v1.GetOffsetRequest;
import io.millrace.v1.GroupOffset;
import io.millrace.v1.GroupServiceGrpc;
import io.millrace.v1.NewRecord;
import io.millrace.v1.PartitionName;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.QueueServiceGrpc;
import io.millrace.v1.RecordServiceGrpc;
import io.millrace.v1.ReplicaAssignment;
import io.millrace.v1.Trailers;
import io.millrace.v1.TransactionServiceGrpc;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Generated stubs for each node of a cluster, and the requests that many tests make. */
final class GrpcStubs implements AfterEachCallback {
    private static final int TIMEOUT_SECONDS = 60;
    private static final AtomicInteger TOPICS = new AtomicInteger();

    private final TestCluster cluster;
    private final Map<Integer, ManagedChannel> channels = new ConcurrentHashMap<>();

    GrpcStubs(TestCluster cluster) {
        this.cluster = cluster;
    }

    ManagedChannel channel(int nodeId) {
        return channels.computeIfAbsent(
                nodeId,
                id -> Grpc.newChannelBuilder(cluster.address(id).toString(), InsecureChannelCredentials.create())
                        .build());
    }

    RecordServiceGrpc.RecordServiceBlockingStub records(int nodeId) {
        return RecordServiceGrpc.newBlockingStub(channel(nodeId)).withDeadlineAfter(TIMEOUT_SECONDS, SECONDS);
    }

    RecordServiceGrpc.RecordServiceBlockingV2Stub streams(int nodeId) {
        return RecordServiceGrpc.newBlockingV2Stub(channel(nodeId)).withDeadlineAfter(TIMEOUT_SECONDS, SECONDS);
    }

    AdminServiceGrpc.AdminServiceBlockingStub admin(int nodeId) {
        return AdminServiceGrpc.newBlockingStub(channel(nodeId)).withDeadlineAfter(TIMEOUT_SECONDS, SECONDS);
    }

    GroupServiceGrpc.GroupServiceBlockingStub groups(int nodeId) {
        return GroupServiceGrpc.newBlockingStub(channel(nodeId)).withDeadlineAfter(TIMEOUT_SECONDS, SECONDS);
    }

    QueueServiceGrpc.QueueServiceBlockingStub queues(int nodeId) {
        return QueueServiceGrpc.newBlockingStub(channel(nodeId)).withDeadlineAfter(TIMEOUT_SECONDS, SECONDS);
    }

    TransactionServiceGrpc.TransactionServiceBlockingStub transactions(int nodeId) {
        return TransactionServiceGrpc.newBlockingStub(channel(nodeId)).withDeadlineAfter(TIMEOUT_SECONDS, SECONDS);
    }

    /** Three nodes whose groups rebalance, and whose logs are cleaned, without long waits. */
    static TestCluster clusterWithShortIntervals() {
        return TestCluster.of(
                3,
                Map.of(
                        "group.consumer.min.heartbeat.interval.ms",
                        "100",
                        "group.consumer.heartbeat.interval.ms",
                        "100",
                        "offsets.topic.num.partitions",
                        "3",
                        "transaction.state.log.num.partitions",
                        "3",
                        "log.cleaner.backoff.ms",
                        "50"));
    }

    void write(String topic, int partition, String... values) {
        records(1).produce(produce(topic, values).setPartition(partition).build());
    }

    static GroupOffset offset(String topic, int partition, long offset) {
        return GroupOffset.newBuilder()
                .setTopic(topic)
                .setPartition(partition)
                .setOffset(offset)
                .build();
    }

    static PartitionName partition(String topic, int partition) {
        return PartitionName.newBuilder()
                .setTopic(topic)
                .setPartition(partition)
                .build();
    }

    static CommitOffsetsRequest.Builder commit(String group, GroupOffset... offsets) {
        return CommitOffsetsRequest.newBuilder().setGroupId(group).addAllOffsets(List.of(offsets));
    }

    List<GroupOffset> committed(int nodeId, String group) {
        return groups(nodeId)
                .fetchOffsets(FetchOffsetsRequest.newBuilder()
                        .setGroupId(group)
                        .setRequireStable(true)
                        .build())
                .getOffsetsList();
    }

    DescribeGroupResponse describeGroup(int nodeId, String group) {
        return groups(nodeId)
                .describeGroup(
                        DescribeGroupRequest.newBuilder().setGroupId(group).build());
    }

    static String newName() {
        return "topic-" + TOPICS.incrementAndGet();
    }

    /** A topic on all three nodes, with one partition for each leader given. */
    String topicLedBy(int... leaders) {
        return topicLedBy(Map.of(), leaders);
    }

    String topicLedBy(Map<String, String> configs, int... leaders) {
        var request = CreateTopicRequest.newBuilder().putAllConfigs(configs);
        for (int leader : leaders) {
            request.addAssignments(on(leader, leader % 3 + 1, (leader + 1) % 3 + 1));
        }
        return create(request);
    }

    String create(CreateTopicRequest.Builder request) {
        String name = newName();
        admin(1).createTopic(request.setName(name).build());
        await().until(() -> cluster.layout().brokerIds().stream()
                .allMatch(id -> cluster.broker(id).metadata().image().topic(name) != null));
        return name;
    }

    static ReplicaAssignment on(Integer... brokers) {
        return ReplicaAssignment.newBuilder().addAllBrokerIds(List.of(brokers)).build();
    }

    static ProduceRequest.Builder produce(String topic, String... values) {
        var request = ProduceRequest.newBuilder().setTopic(topic);
        for (String value : values) {
            request.addRecords(record(value));
        }
        return request;
    }

    static NewRecord.Builder record(String value) {
        return NewRecord.newBuilder().setValue(ByteString.copyFromUtf8(value));
    }

    static FetchRequest.Builder fetch(String topic, long offset) {
        return FetchRequest.newBuilder().setTopic(topic).setOffset(offset);
    }

    static List<String> values(FetchResponse reply) {
        return reply.getRecordsList().stream()
                .map(record -> record.getValue().toStringUtf8())
                .toList();
    }

    List<String> readAll(int nodeId, String topic, int partition) {
        return readAll(nodeId, fetch(topic, 0).setPartition(partition));
    }

    /** Reads up to the high watermark, so with read_committed it waits for open transactions. */
    List<String> readAll(int nodeId, FetchRequest.Builder request) {
        var values = new ArrayList<String>();
        long end = endOffset(nodeId, request.getTopic(), request.getPartition());
        var reader = records(nodeId);
        for (long offset = request.getOffset(); offset < end; ) {
            FetchResponse reply =
                    reader.fetch(request.setOffset(offset).setMaxWaitMs(1_000).build());
            values.addAll(values(reply));
            offset = reply.getNextOffset();
        }
        return values;
    }

    long endOffset(int nodeId, String topic, int partition) {
        var request = GetOffsetRequest.newBuilder().setTopic(topic).setPartition(partition);
        return records(nodeId)
                .getOffset(request.setBoundary(Boundary.BOUNDARY_LATEST).build())
                .getOffset();
    }

    /** Returns the status's message. */
    static String assertRefused(Status.Code code, String errorName, ThrowingCallable call) {
        StatusRuntimeException refusal = catchThrowableOfType(StatusRuntimeException.class, call);
        assertThat(refusal).as("a refusal").isNotNull();
        assertThat(refusal.getStatus().getCode()).as(refusal.getMessage()).isEqualTo(code);
        assertThat(refusal.getTrailers().get(Trailers.ERROR))
                .as(refusal.getMessage())
                .isEqualTo(errorName);
        return refusal.getStatus().getDescription();
    }

    @Override
    public void afterEach(ExtensionContext context) {
        channels.values().forEach(ManagedChannel::shutdownNow);
        channels.clear();
    }
}
