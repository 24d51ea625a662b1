package io.millrace.system.upgrade;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.grpc.Deadline;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.http.NodeHttpClient;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.Boundary;
import io.millrace.v1.CommitOffsetsRequest;
import io.millrace.v1.ConsumeRequest;
import io.millrace.v1.ConsumeResponse;
import io.millrace.v1.Decision;
import io.millrace.v1.DeleteGroupRequest;
import io.millrace.v1.DeleteOffsetsRequest;
import io.millrace.v1.DeleteRecordsRequest;
import io.millrace.v1.DescribeGroupRequest;
import io.millrace.v1.DescribeProducersRequest;
import io.millrace.v1.DescribeTransactionRequest;
import io.millrace.v1.EndTransactionRequest;
import io.millrace.v1.FetchOffsetsRequest;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.GetOffsetRequest;
import io.millrace.v1.GroupListing;
import io.millrace.v1.GroupOffset;
import io.millrace.v1.GroupServiceGrpc;
import io.millrace.v1.InitProducerRequest;
import io.millrace.v1.InitTransactionsRequest;
import io.millrace.v1.IsolationLevel;
import io.millrace.v1.ListGroupsRequest;
import io.millrace.v1.ListTransactionsRequest;
import io.millrace.v1.NewRecord;
import io.millrace.v1.PartitionName;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.ProducerDescription;
import io.millrace.v1.ProducerSequence;
import io.millrace.v1.RecordServiceGrpc;
import io.millrace.v1.StoredRecord;
import io.millrace.v1.TransactionServiceGrpc;
import io.millrace.v1.TransactionalProducer;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

/**
 * Generated stubs at one broker, which has to forward their calls to the other brokers' leaders and coordinators. It has
 * a topic of its own, with one partition on each node.
 */
final class ForwardedCalls implements AutoCloseable {
    private static final int PARTITIONS = MixedCluster.NODES.size();

    private final MixedCluster cluster;
    private final int entry;
    private final String topic;
    private final ManagedChannel channel;

    ForwardedCalls(MixedCluster cluster, int entry) {
        this.cluster = cluster;
        this.entry = entry;
        this.topic = topicOf(entry);
        this.channel = Grpc.newChannelBuilder(cluster.address(entry).toString(), InsecureChannelCredentials.create())
                .build();
    }

    static String topicOf(int entry) {
        return "through-" + entry;
    }

    /** Writes to every partition and reads it back, at least once and for as long as the condition holds. */
    void writeAndReadWhile(BooleanSupplier condition) {
        var producer = records().initProducer(InitProducerRequest.getDefaultInstance());
        var sequence = ProducerSequence.newBuilder().setId(producer.getId()).setEpoch(producer.getEpoch());
        long[] offsets =
                IntStream.range(0, PARTITIONS).mapToLong(this::endOffset).toArray();
        do {
            for (int partition = 0; partition < PARTITIONS; partition++) {
                long offset = offsets[partition]++;
                String value = "at " + offset;
                assertThat(records()
                                .produce(produce(partition, value)
                                        .setProducer(sequence)
                                        .build())
                                .getPositions(0)
                                .getOffset())
                        .isEqualTo(offset);
                assertThat(readCommitted(partition, offset)).containsExactly(value);
            }
            sequence.setSequence(sequence.getSequence() + 1);
            LockSupport.parkNanos(Pipeline.POLL.toNanos());
        } while (condition.getAsBoolean());
    }

    /** Makes each kind of call that brokers forward, and expects all three nodes to have answered as coordinators. */
    void callEveryLeaderAndCoordinator(String name) throws Exception {
        var groupCoordinators = new HashSet<Integer>();
        var transactionCoordinators = new HashSet<Integer>();
        for (int partition = 0; partition < PARTITIONS; partition++) {
            // Ids whose last characters follow each other hash to partitions that follow each other.
            String id = name + "-" + entry + "-" + partition;
            long start = deleteAllRecords(partition);
            transactionCoordinators.add(runTransactions(id, partition, start));
            groupCoordinators.add(useGroup(id, partition, start));
        }
        assertThat(groupCoordinators).hasSameElementsAs(MixedCluster.NODES);
        assertThat(transactionCoordinators).hasSameElementsAs(MixedCluster.NODES);
        assertThat(new NodeHttpClient(cluster.address(entry)).view("cluster").getAsJsonArray("brokers"))
                .as("what the console has asked of each broker")
                .hasSize(PARTITIONS)
                .allMatch(broker -> broker.getAsJsonObject().get("totals").isJsonObject());
    }

    @Override
    public void close() {
        channel.shutdownNow();
    }

    private long deleteAllRecords(int partition) {
        long end = endOffset(partition);
        assertThat(AdminServiceGrpc.newBlockingStub(channel)
                        .withDeadline(deadline())
                        .deleteRecords(DeleteRecordsRequest.newBuilder()
                                .setTopic(topic)
                                .setPartition(partition)
                                .setBeforeOffset(end)
                                .build())
                        .getLogStartOffset())
                .isEqualTo(end);
        return end;
    }

    /** Aborts one transaction and commits another, each with an offset of the group. Returns their coordinator. */
    private int runTransactions(String id, int partition, long start) {
        TransactionalProducer producer = transactions()
                .initTransactions(InitTransactionsRequest.newBuilder()
                        .setTransactionalId(id)
                        .build())
                .getProducer();
        for (Decision decision : List.of(Decision.DECISION_ABORT, Decision.DECISION_COMMIT)) {
            records()
                    .produce(produce(partition, decision.name())
                            .setTransactionalId(id)
                            .setProducer(ProducerSequence.newBuilder()
                                    .setId(producer.getId())
                                    .setEpoch(producer.getEpoch()))
                            .build());
            groups().commitOffsets(commit(id, partition, start)
                    .setTransaction(producer)
                    .build());
            assertThat(transactions()
                            .describeProducers(DescribeProducersRequest.newBuilder()
                                    .setTopic(topic)
                                    .setPartition(partition)
                                    .build())
                            .getProducersList())
                    .filteredOn(ProducerDescription::hasTransactionStartOffset)
                    .extracting(ProducerDescription::getId)
                    .containsExactly(producer.getId());
            producer = transactions()
                    .endTransaction(EndTransactionRequest.newBuilder()
                            .setProducer(producer)
                            .setDecision(decision)
                            .build())
                    .getProducer();
        }
        // Two records and two markers.
        await().atMost(StockClients.TIMEOUT).pollDelay(Duration.ZERO).until(() -> endOffset(partition) == start + 4);
        assertThat(readCommitted(partition, start)).containsExactly(Decision.DECISION_COMMIT.name());
        assertThat(transactions()
                        .listTransactions(ListTransactionsRequest.getDefaultInstance())
                        .getTransactionsList())
                .extracting(each -> each.getProducer().getTransactionalId())
                .contains(id);
        return transactions()
                .describeTransaction(DescribeTransactionRequest.newBuilder()
                        .setTransactionalId(id)
                        .build())
                .getTransaction()
                .getCoordinatorId();
    }

    /** Consumes in the group from the offset that a transaction committed, and deletes the group. Returns its coordinator. */
    private int useGroup(String id, int partition, long start) throws Exception {
        assertThat(committedOffsets(id)).containsExactly(start);
        assertThat(firstValuesConsumed(id)).containsExactly(Decision.DECISION_COMMIT.name());
        groups().commitOffsets(commit(id, partition, start + 1).build());
        assertThat(committedOffsets(id)).containsExactly(start + 1);
        assertThat(groups().listGroups(ListGroupsRequest.getDefaultInstance()).getGroupsList())
                .extracting(GroupListing::getGroupId)
                .contains(id);
        int coordinator = groups().describeGroup(
                        DescribeGroupRequest.newBuilder().setGroupId(id).build())
                .getGroup()
                .getCoordinatorId();
        // The second offset keeps the group in being until it is deleted.
        groups().commitOffsets(commit(id, (partition + 1) % PARTITIONS, 0).build());
        groups().deleteOffsets(DeleteOffsetsRequest.newBuilder()
                .setGroupId(id)
                .addPartitions(PartitionName.newBuilder().setTopic(topic).setPartition(partition))
                .build());
        assertThat(committedOffsets(id)).containsExactly(0L);
        groups().deleteGroup(DeleteGroupRequest.newBuilder().setGroupId(id).build());
        assertThat(committedOffsets(id)).isEmpty();
        return coordinator;
    }

    /** Joins the group, and leaves it after the first records. Partitions without an offset start at their end. */
    private List<String> firstValuesConsumed(String id) throws Exception {
        var call = GroupServiceGrpc.newBlockingV2Stub(channel)
                .withDeadline(deadline())
                .consume();
        call.write(ConsumeRequest.newBuilder()
                .setJoin(ConsumeRequest.Join.newBuilder()
                        .setGroupId(id)
                        .addTopics(topic)
                        .setStart(Boundary.BOUNDARY_LATEST)
                        .setIsolation(IsolationLevel.ISOLATION_LEVEL_READ_COMMITTED))
                .build());
        List<String> values = List.of();
        for (ConsumeResponse response = call.read(); response != null; response = call.read()) {
            if (values.isEmpty() && response.getRecords().getRecordsCount() > 0) {
                values = valuesOf(response.getRecords().getRecordsList());
                call.halfClose();
            }
        }
        return values;
    }

    private List<Long> committedOffsets(String id) {
        return groups()
                .fetchOffsets(FetchOffsetsRequest.newBuilder()
                        .setGroupId(id)
                        .setRequireStable(true)
                        .build())
                .getOffsetsList()
                .stream()
                .map(GroupOffset::getOffset)
                .toList();
    }

    private List<String> readCommitted(int partition, long offset) {
        var request = FetchRequest.newBuilder()
                .setTopic(topic)
                .setPartition(partition)
                .setOffset(offset)
                .setMaxWaitMs(1000)
                .setIsolation(IsolationLevel.ISOLATION_LEVEL_READ_COMMITTED);
        Deadline deadline = deadline();
        while (true) {
            var response = records().withDeadline(deadline).fetch(request.build());
            if (response.getRecordsCount() > 0) {
                return valuesOf(response.getRecordsList());
            }
            request.setOffset(response.getNextOffset());
        }
    }

    private long endOffset(int partition) {
        return records()
                .getOffset(GetOffsetRequest.newBuilder()
                        .setTopic(topic)
                        .setPartition(partition)
                        .setBoundary(Boundary.BOUNDARY_LATEST)
                        .build())
                .getOffset();
    }

    private static List<String> valuesOf(List<StoredRecord> records) {
        return records.stream().map(each -> each.getValue().toStringUtf8()).toList();
    }

    private ProduceRequest.Builder produce(int partition, String value) {
        return ProduceRequest.newBuilder()
                .setTopic(topic)
                .setPartition(partition)
                .addRecords(NewRecord.newBuilder().setValue(ByteString.copyFromUtf8(value)));
    }

    private CommitOffsetsRequest.Builder commit(String group, int partition, long offset) {
        return CommitOffsetsRequest.newBuilder()
                .setGroupId(group)
                .addOffsets(GroupOffset.newBuilder()
                        .setTopic(topic)
                        .setPartition(partition)
                        .setOffset(offset));
    }

    private RecordServiceGrpc.RecordServiceBlockingStub records() {
        return RecordServiceGrpc.newBlockingStub(channel).withDeadline(deadline());
    }

    private GroupServiceGrpc.GroupServiceBlockingStub groups() {
        return GroupServiceGrpc.newBlockingStub(channel).withDeadline(deadline());
    }

    private TransactionServiceGrpc.TransactionServiceBlockingStub transactions() {
        return TransactionServiceGrpc.newBlockingStub(channel).withDeadline(deadline());
    }

    private static Deadline deadline() {
        return Deadline.after(StockClients.TIMEOUT.toSeconds(), SECONDS);
    }
}
