package io.millrace.grpc;

import static io.millrace.grpc.PeerMessages.decode;
import static io.millrace.grpc.PeerMessages.encode;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.stub.StreamObserver;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.Isolation;
import io.millrace.grpc.PartitionLeader.BatchRead;
import io.millrace.grpc.PartitionLeader.BatchWrite;
import io.millrace.grpc.PartitionLeader.ReadPosition;
import io.millrace.grpc.wire.PeerAppend;
import io.millrace.grpc.wire.PeerAppended;
import io.millrace.grpc.wire.PeerErrand;
import io.millrace.grpc.wire.PeerErrandResult;
import io.millrace.grpc.wire.PeerFetch;
import io.millrace.grpc.wire.PeerFetched;
import io.millrace.grpc.wire.PeerFindOffset;
import io.millrace.grpc.wire.PeerOffset;
import io.millrace.grpc.wire.PeerServiceGrpc;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.storage.read.TimedOffset;
import java.util.List;

/** Answers what other brokers forward, from this broker's own partitions and coordinators only. */
final class PeerService extends PeerServiceGrpc.PeerServiceImplBase {
    private final BrokerServer core;
    private final GrpcCalls calls;
    private final LocalLeader local;
    private final RequestRouter router;

    PeerService(BrokerServer core, GrpcCalls calls, LocalLeader local, RequestRouter router) {
        this.core = core;
        this.calls = calls;
        this.local = local;
        this.router = router;
    }

    @Override
    public void append(PeerAppend request, StreamObserver<PeerAppended> replies) {
        calls.answer(replies, call -> {
            checkCluster(request.getClusterId());
            Acks acks = request.getLeaderAckSuffices() ? Acks.LEADER : Acks.ALL;
            var write = new BatchWrite(
                    decode(request.getPartition()), request.getBatch(), acks, request.getTransactionalId());
            return local.append(call, write, request.getTimeoutMs()).thenApply(PeerService::appended);
        });
    }

    @Override
    public void fetch(PeerFetch request, StreamObserver<PeerFetched> replies) {
        calls.answer(replies, call -> {
            checkCluster(request.getClusterId());
            List<ReadPosition> positions = request.getPositionsList().stream()
                    .map(each -> new ReadPosition(
                            decode(each.getPartition()),
                            each.getOffset(),
                            each.hasLastEpoch() ? each.getLastEpoch() : PartitionLeader.ANY_EPOCH))
                    .toList();
            var limits = new PartitionLeader.ReadLimits(
                    RequestFields.fetchBytes(request.getMaxBytes()), isolation(request.getReadCommitted()));
            return local.lease(call, positions, request.getMaxWaitMs(), limits).thenCompose(leased -> {
                long bytes = FetchedRecords.sizeOf(leased);
                if (request.getRoomBytes() > 0 && bytes > request.getRoomBytes()) {
                    FetchedRecords.close(leased);
                    return completedFuture(
                            PeerFetched.newBuilder().setNeededBytes(bytes).build());
                }
                return LocalLeader.copy(call, leased, call.newWorkCharge())
                        .thenApply(reads -> PeerFetched.newBuilder()
                                .addAllResults(
                                        reads.stream().map(PeerService::read).toList())
                                .build());
            });
        });
    }

    @Override
    public void findOffset(PeerFindOffset request, StreamObserver<PeerOffset> replies) {
        calls.answer(replies, call -> {
            checkCluster(request.getClusterId());
            return local.findOffset(
                            call,
                            decode(request.getPartition()),
                            request.getTimestampMs(),
                            isolation(request.getReadCommitted()))
                    .thenApply(PeerService::found);
        });
    }

    @Override
    public void runErrand(PeerErrand request, StreamObserver<PeerErrandResult> replies) {
        calls.answer(replies, call -> {
            checkCluster(request.getClusterId());
            return router.serve(request);
        });
    }

    private static Isolation isolation(boolean readCommitted) {
        return readCommitted ? Isolation.READ_COMMITTED : Isolation.READ_UNCOMMITTED;
    }

    private void checkCluster(String clusterId) {
        Statuses.require(clusterId.equals(core.clusterId()), "This broker belongs to another cluster");
    }

    private static PeerAppended appended(Outcome<Appended> outcome) {
        if (!outcome.isOk()) {
            return PeerAppended.newBuilder().setRefusal(encode(outcome)).build();
        }
        return PeerAppended.newBuilder()
                .setBaseOffset(outcome.value().baseOffset())
                .setAppendTimeMs(outcome.value().appendTimeMs())
                .setLogStartOffset(outcome.value().logStartOffset())
                .build();
    }

    private static PeerFetched.Result read(Outcome<BatchRead> outcome) {
        if (!outcome.isOk()) {
            return PeerFetched.Result.newBuilder().setRefusal(encode(outcome)).build();
        }
        var result = PeerFetched.Result.newBuilder();
        outcome.value()
                .aborted()
                .forEach(each -> result.addAbortedBuilder()
                        .setProducerId(each.producerId())
                        .setFirstOffset(each.firstOffset()));
        return result.setLastStableOffset(outcome.value().lastStableOffset())
                .setBatches(outcome.value().batches())
                .setDivergesAt(outcome.value().divergesAt())
                .setHighWatermark(outcome.value().highWatermark())
                .setLogStartOffset(outcome.value().logStartOffset())
                .build();
    }

    private static PeerOffset found(Outcome<TimedOffset> outcome) {
        if (!outcome.isOk()) {
            return PeerOffset.newBuilder().setRefusal(encode(outcome)).build();
        }
        return PeerOffset.newBuilder()
                .setOffset(outcome.value().offset())
                .setTimestampMs(outcome.value().timestamp())
                .setLeaderEpoch(outcome.value().leaderEpoch())
                .build();
    }
}
