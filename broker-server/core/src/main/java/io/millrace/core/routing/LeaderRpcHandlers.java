package io.millrace.core.routing;

import static io.millrace.core.peer.PeerMessages.decode;
import static io.millrace.core.peer.PeerMessages.encode;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.peer.proto.PeerAppend;
import io.millrace.core.peer.proto.PeerAppended;
import io.millrace.core.peer.proto.PeerFetch;
import io.millrace.core.peer.proto.PeerFetched;
import io.millrace.core.peer.proto.PeerFindOffset;
import io.millrace.core.peer.proto.PeerOffset;
import io.millrace.core.routing.PartitionLeader.BatchRead;
import io.millrace.core.routing.PartitionLeader.BatchWrite;
import io.millrace.core.routing.PartitionLeader.ReadLimits;
import io.millrace.core.routing.PartitionLeader.ReadPosition;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.storage.read.TimedOffset;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Answers what another broker's {@link RemoteLeader} asks. Refusals travel inside the responses. */
final class LeaderRpcHandlers {
    private final LocalLeader local;

    LeaderRpcHandlers(LocalLeader local) {
        this.local = local;
    }

    void registerWith(PeerNetwork peers) {
        peers.register(PeerRpc.APPEND, (call, request) -> append(call, request).thenApply(Outcome::ok));
        peers.register(PeerRpc.FETCH, (call, request) -> fetch(call, request).thenApply(Outcome::ok));
        peers.register(
                PeerRpc.FIND_OFFSET,
                (call, request) -> findOffset(call, request).thenApply(Outcome::ok));
    }

    private CompletableFuture<PeerAppended> append(CallScope call, PeerAppend request) {
        Acks acks = request.getLeaderAckSuffices() ? Acks.LEADER : Acks.ALL;
        var write =
                new BatchWrite(decode(request.getPartition()), request.getBatch(), acks, request.getTransactionalId());
        return local.append(call, write, request.getTimeoutMs()).thenApply(LeaderRpcHandlers::appended);
    }

    private CompletableFuture<PeerFetched> fetch(CallScope call, PeerFetch request) {
        List<ReadPosition> positions = request.getPositionsList().stream()
                .map(each -> new ReadPosition(
                        decode(each.getPartition()),
                        each.getOffset(),
                        each.hasLastEpoch() ? each.getLastEpoch() : PartitionLeader.ANY_EPOCH))
                .toList();
        ReadLimits limits = ReadLimits.of(request.getMaxBytes(), isolation(request.getReadCommitted()));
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
                                    reads.stream().map(LeaderRpcHandlers::read).toList())
                            .build());
        });
    }

    private CompletableFuture<PeerOffset> findOffset(CallScope call, PeerFindOffset request) {
        return local.findOffset(
                        call,
                        decode(request.getPartition()),
                        request.getTimestampMs(),
                        isolation(request.getReadCommitted()))
                .thenApply(LeaderRpcHandlers::found);
    }

    private static Isolation isolation(boolean readCommitted) {
        return readCommitted ? Isolation.READ_COMMITTED : Isolation.READ_UNCOMMITTED;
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
