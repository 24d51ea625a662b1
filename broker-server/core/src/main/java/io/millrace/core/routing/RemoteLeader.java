package io.millrace.core.routing;

import static io.millrace.core.peer.PeerMessages.decode;
import static io.millrace.core.peer.PeerMessages.encode;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.Message;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.metadata.MetadataCache;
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
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.read.TimedOffset;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The leader on another broker, whose {@link LeaderRpcHandlers} answer. */
final class RemoteLeader implements PartitionLeader {

    /** A waiting reader reserves nothing. The leader sends no more than this before memory has been found for it. */
    private static final long UNRESERVED_BYTES = 32 << 10;

    private final MetadataCache metadata;
    private final PeerNetwork peers;
    private final int brokerId;

    RemoteLeader(MetadataCache metadata, PeerNetwork peers, int brokerId) {
        this.metadata = metadata;
        this.peers = peers;
        this.brokerId = brokerId;
    }

    @Override
    public CompletableFuture<Outcome<Appended>> append(CallScope call, BatchWrite write, int timeoutMs) {
        var request = PeerAppend.newBuilder()
                .setClusterId(metadata.clusterId())
                .setPartition(encode(write.partition()))
                .setBatch(write.batch())
                .setLeaderAckSuffices(write.acks() != Acks.ALL)
                .setTimeoutMs(timeoutMs)
                .setTransactionalId(write.transactionalId())
                .build();
        return forward(call, write.partition(), PeerRpc.APPEND, request, timeoutMs)
                .thenApply(response -> response.flatMap(RemoteLeader::appended));
    }

    @Override
    public CompletableFuture<List<Outcome<BatchRead>>> fetch(
            CallScope call,
            List<ReadPosition> positions,
            int maxWaitMs,
            ReadLimits limits,
            ClientMemory.Charge charge) {
        var request = PeerFetch.newBuilder()
                .setClusterId(metadata.clusterId())
                .setMaxWaitMs(maxWaitMs)
                .setRoomBytes(UNRESERVED_BYTES)
                .setMaxBytes(limits.maxBytes())
                .setReadCommitted(limits.isolation() == Isolation.READ_COMMITTED);
        for (ReadPosition each : positions) {
            request.addPositionsBuilder()
                    .setPartition(encode(each.partition()))
                    .setOffset(each.offset())
                    .setLastEpoch(each.lastEpoch());
        }
        return fetch(call, positions.get(0).partition(), request, charge);
    }

    private CompletableFuture<List<Outcome<BatchRead>>> fetch(
            CallScope call, PartitionId first, PeerFetch.Builder request, ClientMemory.Charge charge) {
        long timeoutMs = (long) request.getMaxWaitMs() + CallScope.DEFAULT_TIMEOUT_MS;
        return forward(call, first, PeerRpc.FETCH, request.build(), timeoutMs)
                .thenComposeAsync(
                        response -> {
                            long neededBytes =
                                    response.isOk() ? response.value().getNeededBytes() : 0;
                            charge.set(
                                    response.isOk() && neededBytes == 0
                                            ? (long) ClientMemory.HEAP_WEIGHT
                                                    * response.value().getSerializedSize()
                                            : 0);
                            if (neededBytes > 0) {
                                request.setMaxWaitMs(0)
                                        .setRoomBytes(neededBytes)
                                        .setMaxBytes((int) Math.min(neededBytes, request.getMaxBytes()));
                                return call.reserve(charge, ClientMemory.HEAP_WEIGHT * neededBytes)
                                        .thenCompose(reserved -> fetch(call, first, request, charge));
                            }
                            return completedFuture(
                                    response.isOk()
                                            ? response.value().getResultsList().stream()
                                                    .map(RemoteLeader::read)
                                                    .toList()
                                            : Collections.nCopies(request.getPositionsCount(), unanswered(response)));
                        },
                        call.loop());
    }

    @Override
    public CompletableFuture<Outcome<TimedOffset>> findOffset(
            CallScope call, PartitionId partition, long timestampMs, Isolation isolation) {
        var request = PeerFindOffset.newBuilder()
                .setClusterId(metadata.clusterId())
                .setPartition(encode(partition))
                .setTimestampMs(timestampMs)
                .setReadCommitted(isolation == Isolation.READ_COMMITTED)
                .build();
        return forward(call, partition, PeerRpc.FIND_OFFSET, request, CallScope.DEFAULT_TIMEOUT_MS)
                .thenApply(response -> response.isOk() ? found(response.value()) : unanswered(response));
    }

    private <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> forward(
            CallScope call, PartitionId partition, PeerRpc<Q, R> rpc, Q request, long timeoutMs) {
        return peers.call(call, brokerId, rpc.request(request, timeoutMs), () -> leads(partition));
    }

    private boolean leads(PartitionId id) {
        Partition partition = metadata.image().partition(id);
        return partition != null && partition.leader() == brokerId;
    }

    /** A read changes nothing, so it is retriable even if it got no answer. */
    private static <T> Outcome<T> unanswered(Outcome<?> failure) {
        return Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, failure.message());
    }

    private static Outcome<Appended> appended(PeerAppended response) {
        return response.hasRefusal()
                ? decode(response.getRefusal())
                : Outcome.ok(new Appended(
                        response.getBaseOffset(), response.getAppendTimeMs(), response.getLogStartOffset()));
    }

    private static Outcome<BatchRead> read(PeerFetched.Result response) {
        List<AbortedTransaction> aborted = response.getAbortedList().stream()
                .map(each -> new AbortedTransaction(each.getProducerId(), each.getFirstOffset()))
                .toList();
        return response.hasRefusal()
                ? decode(response.getRefusal())
                : Outcome.ok(new BatchRead(
                        response.getBatches(),
                        response.getHighWatermark(),
                        response.getLogStartOffset(),
                        response.getLastStableOffset(),
                        aborted,
                        response.hasDivergesAt() ? response.getDivergesAt() : NO_DIVERGENCE,
                        false));
    }

    private static Outcome<TimedOffset> found(PeerOffset response) {
        return response.hasRefusal()
                ? decode(response.getRefusal())
                : Outcome.ok(
                        new TimedOffset(response.getOffset(), response.getTimestampMs(), response.getLeaderEpoch()));
    }
}
