package io.millrace.system.grpc;

import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.UNAVAILABLE;
import static io.millrace.system.grpc.ConsumeStreamClient.join;
import static io.millrace.system.grpc.ConsumeStreamClient.joined;
import static io.millrace.system.grpc.GrpcStubs.assertRefused;
import static io.millrace.system.grpc.GrpcStubs.commit;
import static io.millrace.system.grpc.GrpcStubs.fetch;
import static io.millrace.system.grpc.GrpcStubs.offset;
import static io.millrace.system.grpc.GrpcStubs.partition;
import static io.millrace.system.grpc.GrpcStubs.produce;
import static io.millrace.system.grpc.GrpcStubs.values;
import static io.millrace.v1.IsolationLevel.ISOLATION_LEVEL_READ_COMMITTED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.Boundary;
import io.millrace.v1.ConsumeResponse;
import io.millrace.v1.ConsumeResponse.EventCase;
import io.millrace.v1.DescribeProducersRequest;
import io.millrace.v1.DescribeTransactionRequest;
import io.millrace.v1.EndTransactionRequest;
import io.millrace.v1.FetchOffsetsRequest;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.FetchResponse;
import io.millrace.v1.GetOffsetRequest;
import io.millrace.v1.InitTransactionsRequest;
import io.millrace.v1.ListTransactionsRequest;
import io.millrace.v1.PartitionBatches;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.ProducerDescription;
import io.millrace.v1.TransactionDescription;
import io.millrace.v1.TransactionState;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TransactionServiceTest {
    @RegisterExtension
    static final TestCluster CLUSTER = GrpcStubs.clusterWithShortIntervals();

    @RegisterExtension
    final GrpcStubs stubs = new GrpcStubs(CLUSTER);

    private final String id = "writer-of-" + GrpcStubs.newName();

    @Test
    void eachIsolationSeesItsOwnRecordsFromEveryOffset() {
        String topic = stubs.topicLedBy(2);
        var writer = new StubTransactionalProducer(stubs, 1, id);
        writer.write(topic, 0, "a", "b");
        writer.commit();
        writer.write(topic, 0, "aborted 1");
        stubs.write(topic, 0, "plain");
        writer.write(topic, 0, "aborted 2");
        writer.abort();
        writer.write(topic, 0, "c");
        writer.commit();
        await().until(() -> stubs.endOffset(1, topic, 0) == 9);

        assertThat(stubs.readAll(3, topic, 0)).containsExactly("a", "b", "aborted 1", "plain", "aborted 2", "c");
        var visible = new TreeMap<>(Map.of(0, "a", 1, "b", 4, "plain", 7, "c"));
        for (int start = 0; start < 9; start++) {
            for (int maxBytes : List.of(1, 0)) {
                assertThat(stubs.readAll(
                                1 + start % 3, readCommitted(topic, start).setMaxBytes(maxBytes)))
                        .containsExactlyElementsOf(visible.tailMap(start).values());
            }
        }
        ConsumeStreamClient member = joined(
                        stubs,
                        3,
                        join(id, topic)
                                .setIsolation(ISOLATION_LEVEL_READ_COMMITTED)
                                .setMaxBytes(1))
                .untilItReads(1);
        while (member.positions.get(partition(topic, 0)) < 9) {
            member.next();
        }
        assertThat(member.values).containsExactlyElementsOf(visible.values());
    }

    @Test
    void anOpenTransactionHoldsBackCommittedReadersAndIsDescribed() {
        String topic = stubs.topicLedBy(3);
        stubs.write(topic, 0, "before");
        var writer = new StubTransactionalProducer(stubs, 1, id);
        writer.write(topic, 0, "open");

        FetchResponse read = stubs.records(1).fetch(readCommitted(topic, 0).build());
        assertThat(values(read)).containsExactly("before");
        assertThat(List.of(read.getLastStableOffset(), read.getHighWatermark())).containsExactly(1L, 2L);
        var end = GetOffsetRequest.newBuilder()
                .setTopic(topic)
                .setBoundary(Boundary.BOUNDARY_LATEST)
                .setIsolation(ISOLATION_LEVEL_READ_COMMITTED)
                .build();
        var open = ListTransactionsRequest.newBuilder()
                .addStates(TransactionState.TRANSACTION_STATE_ONGOING)
                .setIdPattern(id + ".*")
                .build();
        new StubTransactionalProducer(stubs, 1, id + "-idle");
        for (int node = 1; node <= 3; node++) {
            assertThat(stubs.records(node).getOffset(end).getOffset()).isOne();
            TransactionDescription described = describe(node, id);
            assertThat(described.getProducer()).isEqualTo(writer.producer);
            assertThat(described.getPartitionsList()).containsExactly(partition(topic, 0));
            assertThat(stubs.transactions(node).listTransactions(open).getTransactionsList())
                    .containsExactly(described);
            assertThat(stubs.transactions(node)
                            .describeProducers(DescribeProducersRequest.newBuilder()
                                    .setTopic(topic)
                                    .build())
                            .getProducersList())
                    .extracting(ProducerDescription::getTransactionStartOffset)
                    .containsExactly(1L);
        }
    }

    @Test
    void repeatsChangeNothingAndLateCallsCannotReachTheNextTransaction() {
        String topic = stubs.topicLedBy(2);
        var writer = new StubTransactionalProducer(stubs, 1, id);
        ProduceRequest write = writer.write(topic, 0, "once");
        assertThat(stubs.records(3).produce(write).getPositions(0).getOffset()).isZero();
        EndTransactionRequest end = writer.commit();
        assertThat(stubs.transactions(3).endTransaction(end).getProducer()).isEqualTo(writer.producer);

        writer.write(topic, 0, "undone");
        assertRefused(
                FAILED_PRECONDITION,
                "PRODUCER_FENCED",
                () -> stubs.transactions(3).endTransaction(end));
        assertRefused(
                FAILED_PRECONDITION,
                "INVALID_PRODUCER_EPOCH",
                () -> stubs.records(3).produce(write));
        new StubTransactionalProducer(stubs, 2, id);
        assertRefused(FAILED_PRECONDITION, "PRODUCER_FENCED", writer::commit);
        assertThat(stubs.readAll(1, readCommitted(topic, 0))).containsExactly("once");
    }

    @Test
    void batchStreamsWriteTransactionsAndPassTheAbortedListOn() throws Exception {
        String topic = stubs.topicLedBy(2);
        var writer = new StubTransactionalProducer(stubs, 1, id);
        for (int node : List.of(1, 2)) {
            var stream = stubs.streams(node).produceBatches();
            for (int sequence = 0; sequence < 3; sequence++) {
                var builder = new BatchBuilder(Compression.LZ4)
                        .producer(writer.producer.getId(), (short) writer.producer.getEpoch(), sequence)
                        .transactional();
                stream.write(GrpcBatches.request(GrpcBatches.of(topic, 0, "through " + node, builder)).toBuilder()
                        .setTransactionalId(id)
                        .build());
            }
            for (int sequence = 0; sequence < 3; sequence++) {
                assertThat(stream.read().getResults(0).getRefusal().getMessage())
                        .isEmpty();
            }
            if (node == 1) {
                writer.abort();
            } else {
                writer.commit();
            }
        }

        assertThat(stubs.readAll(1, readCommitted(topic, 0))).containsExactly("through 2", "through 2", "through 2");
        var request = GrpcBatches.from(topic, 0).toBuilder();
        assertThat(stubs.records(3)
                        .fetchBatches(request.build())
                        .next()
                        .getPartitions(0)
                        .getAbortedList())
                .isEmpty();
        PartitionBatches news = stubs.records(3)
                .fetchBatches(
                        request.setIsolation(ISOLATION_LEVEL_READ_COMMITTED).build())
                .next()
                .getPartitions(0);
        assertThat(news.getAbortedList())
                .containsExactly(io.millrace.v1.AbortedTransaction.newBuilder()
                        .setProducerId(writer.producer.getId())
                        .build());
        assertThat(news.getLastStableOffset()).isEqualTo(8);
    }

    @Test
    void aCopyIsExactThoughItsWorkerDiesInsideATransaction() {
        String in = stubs.topicLedBy(1);
        String out = stubs.topicLedBy(3);
        stubs.write(in, 0, "a");
        ConsumeStreamClient reader = joined(stubs, 2, join(id, in));
        var writer = new StubTransactionalProducer(stubs, 2, id);
        copyNext(reader, writer, out);
        writer.commit();
        stubs.write(in, 0, "b");
        copyNext(reader, writer, out);
        reader.cancel();

        ConsumeStreamClient successor = joined(stubs, 1, join(id, in));
        await().until(() -> stubs.describeGroup(1, id).getMembersList().stream()
                .anyMatch(member -> member.getAssignedCount() == 1
                        && !member.getMember().getMemberId().equals(reader.member.getMemberId())));
        assertRefused(
                FAILED_PRECONDITION,
                "UNKNOWN_MEMBER_ID",
                () -> writer.commitOffsets(commit(id, offset(in, 0, 9)).setMember(reader.member)));
        var nextWriter = new StubTransactionalProducer(stubs, 1, id);
        copyNext(successor, nextWriter, out);
        nextWriter.commit();

        assertThat(stubs.readAll(2, readCommitted(out, 0))).containsExactly("A", "B");
        assertThat(stubs.committed(3, id)).containsExactly(offset(in, 0, 2));
    }

    @Test
    void aMemberWaitsForOffsetsThatArePendingInATransaction() {
        String topic = stubs.topicLedBy(1);
        stubs.write(topic, 0, "handled", "next");
        var writer = new StubTransactionalProducer(stubs, 2, id);
        writer.commitOffsets(commit(id, offset(topic, 0, 1)));
        ConsumeStreamClient member = joined(stubs, 3, join(id, topic));

        var stable = FetchOffsetsRequest.newBuilder()
                .setGroupId(id)
                .addPartitions(partition(topic, 0))
                .setRequireStable(true)
                .build();
        assertRefused(
                UNAVAILABLE,
                "UNSTABLE_OFFSET_COMMIT",
                () -> stubs.groups(1).withDeadlineAfter(2, TimeUnit.SECONDS).fetchOffsets(stable));
        writer.commit();

        assertThat(member.untilValues(1)).containsExactly("next");
    }

    @Test
    void badInputIsRefused() throws Exception {
        var service = stubs.transactions(1);
        var writer = new StubTransactionalProducer(stubs, 1, id);
        String topic = stubs.topicLedBy(2);
        assertRefused(INVALID_ARGUMENT, "INVALID_REQUEST", () -> new StubTransactionalProducer(stubs, 1, ""));
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_TRANSACTION_TIMEOUT",
                () -> service.initTransactions(InitTransactionsRequest.newBuilder()
                        .setTransactionalId(id)
                        .setTimeoutMs(-1)
                        .build()));
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_REQUEST",
                () -> service.endTransaction(EndTransactionRequest.newBuilder()
                        .setProducer(writer.producer)
                        .build()));
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_REGULAR_EXPRESSION",
                () -> service.listTransactions(
                        ListTransactionsRequest.newBuilder().setIdPattern("(").build()));
        assertRefused(
                INVALID_ARGUMENT,
                "INVALID_REQUEST",
                () -> stubs.records(1)
                        .produce(produce(topic, "x").setTransactionalId(id).build()));
        assertRefused(FAILED_PRECONDITION, "INVALID_TXN_STATE", writer::commit);
        assertRefused(NOT_FOUND, "TRANSACTIONAL_ID_NOT_FOUND", () -> describe(2, "nobody"));
        var stream = stubs.streams(1).produceBatches();
        stream.write(GrpcBatches.request(GrpcBatches.of(topic, 0, "unflagged")).toBuilder()
                .setTransactionalId(id)
                .build());
        assertThat(stream.read().getResults(0).getRefusal().getName()).isEqualTo("INVALID_RECORD");
        writer.producer =
                writer.producer.toBuilder().setTransactionalId("nobody").build();
        assertRefused(FAILED_PRECONDITION, "INVALID_PRODUCER_ID_MAPPING", () -> writer.write(topic, 0, "x"));
        assertThat(stubs.endOffset(1, topic, 0)).isZero();
    }

    private void copyNext(ConsumeStreamClient reader, StubTransactionalProducer writer, String out) {
        ConsumeResponse.Records records = reader.until(EventCase.RECORDS).getRecords();
        records.getRecordsList()
                .forEach(record ->
                        writer.write(out, 0, record.getValue().toStringUtf8().toUpperCase(Locale.ROOT)));
        writer.commitOffsets(commit(id, offset(records.getTopic(), records.getPartition(), records.getNextOffset()))
                .setMember(reader.member));
    }

    private TransactionDescription describe(int nodeId, String transactionalId) {
        return stubs.transactions(nodeId)
                .describeTransaction(DescribeTransactionRequest.newBuilder()
                        .setTransactionalId(transactionalId)
                        .build())
                .getTransaction();
    }

    static FetchRequest.Builder readCommitted(String topic, long offset) {
        return fetch(topic, offset).setIsolation(ISOLATION_LEVEL_READ_COMMITTED);
    }
}
