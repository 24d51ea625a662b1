package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaRequests.fetchRequest;
import static io.millrace.system.kafka.KafkaRequests.offsetsRequest;
import static io.millrace.system.kafka.KafkaRequests.only;
import static io.millrace.system.kafka.KafkaRequests.position;
import static io.millrace.system.kafka.KafkaRequests.produceRequest;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTopic;
import org.apache.kafka.common.message.AddPartitionsToTxnResponseData;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.DeleteTopicsResponseData;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.DescribeTransactionsResponseData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.EndTxnResponseData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestPartition;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestTopic;
import org.apache.kafka.common.message.TxnOffsetCommitResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;

/**
 * Both transaction protocols: the old one, in which a client adds its partitions, and that of KIP-890, in which each
 * transaction has its own epoch.
 */
class TransactionTest extends CoordinatorFixture {
    private static final int OLD_PRODUCE = 9;
    private static final int NEW_PRODUCE = 12;
    private static final int OLD_END = 3;
    private static final int NEW_END = 5;
    private static final int LONG_MS = 60_000;

    private long producerId;

    @Test
    void anOldProducersWriteNeedsItsPartitionAddedSoALateOneCannotHang() throws IOException {
        int epoch = init(LONG_MS);
        assertThat(write(epoch, 0, OLD_PRODUCE)).isEqualTo(Errors.INVALID_TXN_STATE);
        assertThat(write(epoch, 0, 11)).isEqualTo(Errors.TRANSACTION_ABORTABLE);
        assertThat(add(epoch)).isEqualTo(Errors.NONE);
        assertThat(write(epoch, 0, OLD_PRODUCE)).isEqualTo(Errors.NONE);

        assertThat(end(epoch, false, OLD_END)).isEqualTo(Errors.NONE);
        awaitStable(2);

        assertThat(write(epoch, 1, OLD_PRODUCE)).isEqualTo(Errors.INVALID_TXN_STATE);
        assertThat(end(epoch, false, OLD_END)).isEqualTo(Errors.NONE);
        assertThat(end(epoch, true, OLD_END)).isEqualTo(Errors.INVALID_TXN_STATE);
        assertThat(readCommitted().highWatermark()).isEqualTo(2);
        assertThat(readCommitted().abortedTransactions()).hasSize(1);
    }

    @Test
    void aTimeInsideAnOpenTransactionIsNotFoundByACommittedReader() throws IOException {
        write(init(LONG_MS), 0, NEW_PRODUCE);

        var found = wire.call(offsetsRequest(topic, 0).setIsolationLevel((byte) 1), 11, ListOffsetsResponseData.class);

        assertThat(only(found).offset()).isEqualTo(-1);
        assertThat(wire.offset(topic, 0).offset()).isZero();
    }

    @Test
    void aReplayedEndOrALateWriteCannotReachTheNextTransaction() throws IOException {
        int epoch = init(LONG_MS);
        write(epoch, 0, NEW_PRODUCE);
        assertThat(end(epoch, true, NEW_END)).isEqualTo(Errors.NONE);
        assertThat(endResponse(epoch, true, NEW_END).producerEpoch()).isEqualTo((short) (epoch + 1));
        assertThat(end(epoch, false, NEW_END)).isEqualTo(Errors.INVALID_TXN_STATE);

        assertThat(write(epoch + 1, 0, NEW_PRODUCE)).isEqualTo(Errors.NONE);

        assertThat(end(epoch, true, NEW_END)).isEqualTo(Errors.PRODUCER_FENCED);
        assertThat(write(epoch, 1, NEW_PRODUCE)).isEqualTo(Errors.INVALID_PRODUCER_EPOCH);
        assertThat(describe().transactionState()).isEqualTo("Ongoing");
        assertThat(readCommitted().lastStableOffset()).isEqualTo(2);
    }

    @Test
    void writesThatWaitForTheCoordinatorKeepTheirOrder() throws IOException {
        int epoch = init(LONG_MS);

        wire.send(IntStream.range(0, 5)
                .mapToObj(sequence -> wire.frame(writeRequest(epoch, sequence), NEW_PRODUCE))
                .toArray(byte[][]::new));

        for (int offset = 0; offset < 5; offset++) {
            assertThat(only(wire.receive(ProduceResponseData.class)).baseOffset())
                    .isEqualTo(offset);
        }
    }

    @Test
    void aLaterBatchCannotOvertakeATransactionsFirstInAPartition() throws IOException {
        int epoch = init(LONG_MS);

        assertThat(write(epoch, 1, NEW_PRODUCE)).isEqualTo(Errors.OUT_OF_ORDER_SEQUENCE_NUMBER);
        assertThat(write(epoch, 0, NEW_PRODUCE)).isEqualTo(Errors.NONE);
        assertThat(write(epoch, 1, NEW_PRODUCE)).isEqualTo(Errors.NONE);
    }

    @Test
    void anOlderClientsSequenceMayContinueFromTransactionsThatThePartitionHasForgotten() throws IOException {
        int epoch = init(LONG_MS);
        add(epoch);

        assertThat(write(epoch, 5, NEW_PRODUCE - 2)).isEqualTo(Errors.NONE);
    }

    @Test
    void initProducerIdAbortsAndFencesInOneCall() throws IOException {
        int zombie = init(LONG_MS);
        write(zombie, 0, NEW_PRODUCE);

        assertThat(init(LONG_MS)).isGreaterThan(zombie);

        assertThat(readCommitted().abortedTransactions()).hasSize(1);
        assertThat(write(zombie, 1, NEW_PRODUCE)).isEqualTo(Errors.INVALID_PRODUCER_EPOCH);
        assertThat(add(zombie)).isEqualTo(Errors.PRODUCER_FENCED);
        assertThat(end(zombie, false, NEW_END)).isEqualTo(Errors.PRODUCER_FENCED);
        assertThat(end(zombie, true, 1)).isEqualTo(Errors.INVALID_PRODUCER_EPOCH);
        assertThat(resume(zombie).errorCode()).isEqualTo(Errors.PRODUCER_FENCED.code());
    }

    @Test
    void aProducerThatAsksTwiceForItsNextEpochGetsTheSame() throws IOException {
        int epoch = init(LONG_MS);

        assertThat(List.of(resume(epoch).producerEpoch(), resume(epoch).producerEpoch()))
                .containsOnly((short) (epoch + 1));
    }

    @Test
    void anOverdueTransactionIsAbortedByWhicheverCoordinatorHasIt() throws IOException {
        int epoch = init(1000);
        write(epoch, 0, NEW_PRODUCE);

        restart();

        awaitStable(2);
        assertThat(end(epoch, true, NEW_END)).isEqualTo(Errors.INVALID_TXN_STATE);
        assertThat(end(epoch, false, NEW_END)).isEqualTo(Errors.NONE);
        assertThat(write(epoch + 1, 0, NEW_PRODUCE)).isEqualTo(Errors.NONE);
    }

    @Test
    void offsetsCountOnlyOnceTheirTransactionCommitsEvenAcrossARestart() throws IOException {
        int epoch = init(LONG_MS);
        assertThat(commitInTransaction(epoch, 3, 3)).isEqualTo(Errors.INVALID_TXN_STATE);
        commitInTransaction(epoch, 4, 5);
        end(epoch, false, NEW_END);
        assertThat(commitInTransaction(epoch + 1, 5, 6)).isEqualTo(Errors.NONE);

        restart();

        assertThat(committed()).isEqualTo(-1);
        assertThat(committed(true).errorCode()).isEqualTo(Errors.UNSTABLE_OFFSET_COMMIT.code());
        end(epoch + 1, true, NEW_END);
        await().until(() -> committed(true).committedOffset() == 5);
        assertThat(commitInTransaction(epoch + 1, 6, 6)).isEqualTo(Errors.INVALID_PRODUCER_EPOCH);
    }

    @Test
    void aProducerThatRunsOutOfEpochsIsGivenANewId() throws IOException {
        int last = Short.MAX_VALUE - 1;
        int step = last / 127;
        init(LONG_MS);
        for (int epoch = 0; epoch < last; epoch += step) {
            wire.send(IntStream.range(epoch, epoch + step)
                    .mapToObj(each -> wire.frame(endRequest(each, false), NEW_END))
                    .toArray(byte[][]::new));
            for (int i = 0; i < step; i++) {
                assertThat(wire.receive(EndTxnResponseData.class).producerId()).isEqualTo(producerId);
            }
        }
        assertThat(write(last, 0, NEW_PRODUCE)).isEqualTo(Errors.NONE);

        var next = endResponse(last, true, NEW_END);

        assertThat(next.producerId()).isNotIn(producerId, -1L);
        assertThat(next.producerEpoch()).isZero();
        assertThat(endResponse(last, true, NEW_END)).isEqualTo(next);
        awaitStable(2);
    }

    @Test
    void aTransactionEndsThoughItsTopicWasDeleted() throws IOException {
        int epoch = init(LONG_MS);
        write(epoch, 0, NEW_PRODUCE);
        wire.call(
                new DeleteTopicsRequestData().setTopicNames(List.of(topic.name())), 5, DeleteTopicsResponseData.class);

        assertThat(end(epoch, true, NEW_END)).isEqualTo(Errors.NONE);

        await().until(() -> describe().transactionState().equals("CompleteCommit"));
    }

    @Test
    void badCallsAreRefused() throws IOException {
        assertThat(initResponse(initRequest(900_001)).errorCode()).isEqualTo(Errors.INVALID_TRANSACTION_TIMEOUT.code());
        assertThat(initResponse(initRequest(1).setTransactionalId("")).errorCode())
                .isEqualTo(Errors.INVALID_REQUEST.code());
        assertThat(write(0, 0, NEW_PRODUCE)).isEqualTo(Errors.INVALID_PRODUCER_ID_MAPPING);
        int epoch = init(LONG_MS);
        assertThat(end(epoch, true, NEW_END)).isEqualTo(Errors.INVALID_TXN_STATE);
        assertThat(wire.produce(writeRequest(epoch, 0).setTransactionalId(null), NEW_PRODUCE)
                        .errorCode())
                .isEqualTo(Errors.TRANSACTIONAL_ID_AUTHORIZATION_FAILED.code());
        assertThat(readCommitted().highWatermark()).isZero();
    }

    private InitProducerIdRequestData initRequest(int timeoutMs) {
        return new InitProducerIdRequestData().setTransactionalId(name).setTransactionTimeoutMs(timeoutMs);
    }

    private InitProducerIdResponseData initResponse(InitProducerIdRequestData request) throws IOException {
        return wire.call(request, 5, InitProducerIdResponseData.class);
    }

    /** Returns the epoch. */
    private int init(int timeoutMs) throws IOException {
        var response = initResponse(initRequest(timeoutMs));
        assertThat(response.errorCode()).isZero();
        producerId = response.producerId();
        return response.producerEpoch();
    }

    private InitProducerIdResponseData resume(int epoch) throws IOException {
        return initResponse(initRequest(LONG_MS).setProducerId(producerId).setProducerEpoch((short) epoch));
    }

    private Errors add(int epoch) throws IOException {
        var request = new AddPartitionsToTxnRequestData()
                .setV3AndBelowTransactionalId(name)
                .setV3AndBelowProducerId(producerId)
                .setV3AndBelowProducerEpoch((short) epoch);
        request.v3AndBelowTopics()
                .add(new AddPartitionsToTxnTopic().setName(topic.name()).setPartitions(List.of(0)));
        var response = wire.call(request, 3, AddPartitionsToTxnResponseData.class);
        return Errors.forCode(only(only(response.resultsByTopicV3AndBelow()).resultsByPartition())
                .partitionErrorCode());
    }

    private ProduceRequestData writeRequest(int epoch, int sequence) {
        var batch = MemoryRecords.withTransactionalRecords(
                Compression.NONE,
                producerId,
                (short) epoch,
                sequence,
                new SimpleRecord(System.currentTimeMillis(), new byte[1]));
        return produceRequest(topic, 0, batch).setTransactionalId(name);
    }

    private Errors write(int epoch, int sequence, int version) throws IOException {
        return Errors.forCode(
                wire.produce(writeRequest(epoch, sequence), version).errorCode());
    }

    private Errors commitInTransaction(int epoch, long offset, int version) throws IOException {
        var request = new TxnOffsetCommitRequestData()
                .setTransactionalId(name)
                .setGroupId(name)
                .setProducerId(producerId)
                .setProducerEpoch((short) epoch)
                .setTopics(List.of(new TxnOffsetCommitRequestTopic()
                        .setName(topic.name())
                        .setTopicId(topic.id())
                        .setPartitions(List.of(new TxnOffsetCommitRequestPartition().setCommittedOffset(offset)))));
        var response = wire.call(request, version, TxnOffsetCommitResponseData.class);
        return Errors.forCode(only(only(response.topics()).partitions()).errorCode());
    }

    private EndTxnRequestData endRequest(int epoch, boolean commit) {
        return new EndTxnRequestData()
                .setTransactionalId(name)
                .setProducerId(producerId)
                .setProducerEpoch((short) epoch)
                .setCommitted(commit);
    }

    private EndTxnResponseData endResponse(int epoch, boolean commit, int version) throws IOException {
        return wire.call(endRequest(epoch, commit), version, EndTxnResponseData.class);
    }

    private Errors end(int epoch, boolean commit, int version) throws IOException {
        return Errors.forCode(endResponse(epoch, commit, version).errorCode());
    }

    private DescribeTransactionsResponseData.TransactionState describe() throws IOException {
        var request = new DescribeTransactionsRequestData().setTransactionalIds(List.of(name));
        return only(
                wire.call(request, 0, DescribeTransactionsResponseData.class).transactionStates());
    }

    private FetchResponseData.PartitionData readCommitted() throws IOException {
        return only(wire.fetch(fetchRequest(topic, position(0, 0)).setIsolationLevel((byte) 1), 18));
    }

    private void awaitStable(long offset) {
        await().until(() -> readCommitted().lastStableOffset() == offset);
    }
}
