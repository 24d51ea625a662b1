package io.millrace.grpc;

import static io.millrace.grpc.PeerMessages.decode;
import static io.millrace.grpc.PeerMessages.encode;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.stub.StreamObserver;
import io.millrace.core.BrokerCore;
import io.millrace.core.Fetched;
import io.millrace.core.Isolation;
import io.millrace.grpc.Leader.Position;
import io.millrace.grpc.Leader.Read;
import io.millrace.grpc.Leader.Write;
import io.millrace.grpc.wire.PeerAppend;
import io.millrace.grpc.wire.PeerAppended;
import io.millrace.grpc.wire.PeerErrand;
import io.millrace.grpc.wire.PeerErrandResult;
import io.millrace.grpc.wire.PeerFetch;
import io.millrace.grpc.wire.PeerFetched;
import io.millrace.grpc.wire.PeerFindOffset;
import io.millrace.grpc.wire.PeerOffset;
import io.millrace.grpc.wire.PeerServiceGrpc;
import io.millrace.metadata.Outcome;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.storage.TimedOffset;
import java.util.List;

/** Answers what other brokers forward, from this broker's own partitions and coordinators only. */
final class PeerService extends PeerServiceGrpc.PeerServiceImplBase {
    private final BrokerCore core;
    private final Calls calls;
    private final LocalLeader local;
    private final Errands errands;

    PeerService(BrokerCore core, Calls calls, LocalLeader local, Errands errands) {
        this.core = core;
        this.calls = calls;
        this.local = local;
        this.errands = errands;
    }

    @Override
    public void append(PeerAppend request, StreamObserver<PeerAppended> replies) {
        calls.answer(replies, call -> {
            checkCluster(request.getClusterId());
            Acks acks = request.getLeaderAckSuffices() ? Acks.LEADER : Acks.ALL;
            var write =
                    new Write(decode(request.getPartition()), request.getBatch(), acks, request.getTransactionalId());
            return local.append(call, write, request.getTimeoutMs()).thenApply(PeerService::appended);
        });
    }

    @Override
    public void fetch(PeerFetch request, StreamObserver<PeerFetched> replies) {
        calls.answer(replies, call -> {
            checkCluster(request.getClusterId());
            List<Position> positions = request.getPositionsList().stream()
                    .map(each -> new Position(
                            decode(each.getPartition()),
                            each.getOffset(),
                            each.hasLastEpoch() ? each.getLastEpoch() : Leader.ANY_EPOCH))
                    .toList();
            var reading = new Leader.Reading(
                    Requests.fetchBytes(request.getMaxBytes()), isolation(request.getReadCommitted()));
            return local.lease(call, positions, request.getMaxWaitMs(), reading).thenCompose(leased -> {
                long bytes = Fetched.sizeOf(leased);
                if (request.getRoomBytes() > 0 && bytes > request.getRoomBytes()) {
                    Fetched.close(leased);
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
            return errands.serve(request);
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

    private static PeerFetched.Result read(Outcome<Read> outcome) {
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
