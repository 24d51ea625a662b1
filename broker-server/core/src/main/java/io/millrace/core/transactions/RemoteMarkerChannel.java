package io.millrace.core.transactions;

import io.millrace.common.Outcome;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.proto.PeerCall;
import io.millrace.core.proto.WriteMarker;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import java.util.function.Consumer;

/** Sends markers through the links between brokers, in the name of one coordinator epoch. */
record RemoteMarkerChannel(TransactionRpcs transactionRpcs, LeaderHandle coordinator) implements MarkerChannel {
    @Override
    public CoordinatorSequence nextSequence() {
        return transactionRpcs.nextStamp(coordinator);
    }

    @Override
    public void send(
            PartitionId id,
            Partition partition,
            ProducerIdentity producer,
            boolean commit,
            Consumer<Outcome<CoordinatorSequence>> callback) {
        var marker = WriteMarker.newBuilder()
                .setTopicId(MetadataProtos.of(id.topicId()))
                .setPartition(id.index())
                .setLeaderEpoch(partition.leaderEpoch())
                .setProducer(producer.toProto())
                .setCommit(commit)
                .setCoordinatorPartition(coordinator.name().partition())
                .setStamp(nextSequence().toProto());
        transactionRpcs.call(
                coordinator.shard(), partition.leader(), PeerCall.newBuilder().setWriteMarker(marker), callback);
    }
}
