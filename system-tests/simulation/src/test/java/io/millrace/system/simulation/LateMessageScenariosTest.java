package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.produce.ProduceService;
import io.millrace.core.proto.PeerCall;
import io.millrace.core.proto.PeerStamp;
import io.millrace.core.proto.ProducerEpoch;
import io.millrace.core.proto.WriteMarker;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Messages between a transaction coordinator and a partition leader that arrive out of order. */
class LateMessageScenariosTest {
    private static final String ID = "late";
    private static final String TOPIC = "marked";

    private final SimCluster cluster = new SimCluster(5, false);
    private final Timeline time = cluster.time;
    private final SimCalls calls = new SimCalls(cluster);
    private final int statePartition = calls.partitionFor(InternalTopic.TRANSACTIONS, ID);
    private final int coordinator = cluster.quorum
            .image()
            .topic(InternalTopic.TRANSACTIONS)
            .partition(statePartition)
            .leader();
    private final int leader = coordinator % 3 + 1;
    private Topic topic;
    private ProducerIdentity producer;

    @BeforeEach
    void beginATransactionOfTheOldProtocol() {
        cluster.createTopic(TOPIC, List.of(List.of(leader)), Map.of());
        topic = cluster.quorum.image().topic(TOPIC);
        producer = calls.await(
                        calls.onTransaction(ID, core -> core.transactions().init(ID, 60_000, ProducerIdentity.NONE)))
                .value();
        var partitions = Set.of(new PartitionId(topic.id(), 0));
        calls.await(calls.onTransaction(
                        ID,
                        core -> core.transactions()
                                .addPartitions(new TransactionalWriter(ID, producer, true), partitions)))
                .value();
    }

    @Test
    void theFirstCopyOfAMarkerCannotEndTheNextTransaction() {
        assertThat(deliverMarker(2)).isEqualTo(ErrorCode.NONE);
        assertThat(calls.await(write()).error()).isEqualTo(ErrorCode.NONE);

        assertThat(deliverMarker(1)).isEqualTo(ErrorCode.TRANSACTION_COORDINATOR_FENCED);
    }

    @Test
    void aVerificationThatAMarkerHasOvertakenAdmitsNoWrite() {
        cluster.network.cut(coordinator, leader);
        var written = write();
        time.runFor(200);
        cluster.broker(coordinator).core().transactions().end(ID, producer, false, false);
        deliverMarker(1000);

        cluster.network.restoreLinks();

        assertThat(calls.await(written).error()).isEqualTo(ErrorCode.TRANSACTION_ABORTABLE);
    }

    private CompletableFuture<Outcome<Appended>> write() {
        RecordBatch batch = new BatchBuilder(Compression.NONE)
                .producer(producer.id(), producer.epoch(), 0)
                .transactional()
                .add(time.nowMs(), null, null, List.of())
                .build();
        return cluster.broker(leader)
                .core()
                .produce()
                .append(topic, 0, batch.bytes(), Acks.ALL, 5000, new ProduceService.InTransaction(ID, false));
    }

    private ErrorCode deliverMarker(long sequence) {
        var marker = WriteMarker.newBuilder()
                .setTopicId(MetadataProtos.of(topic.id()))
                .setProducer(ProducerEpoch.newBuilder().setId(producer.id()).setEpoch(producer.epoch()))
                .setCoordinatorPartition(statePartition)
                .setStamp(PeerStamp.newBuilder().setSequence(sequence));
        SimBroker broker = cluster.broker(leader);
        PeerNetwork peers = broker.core().peers();
        PeerCall call = PeerCall.newBuilder().setWriteMarker(marker).build();
        return calls.await(peers.serve(peers.backgroundScope(broker.process()), PeerRpc.TRANSACTION, call))
                .error();
    }
}
