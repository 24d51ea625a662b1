package io.millrace.grpc;

import static io.millrace.grpc.PeerMessages.decode;
import static io.millrace.grpc.PeerMessages.encode;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.limits.ClientMemory;
import io.millrace.grpc.PartitionLeader.BatchRead;
import io.millrace.grpc.PartitionLeader.BatchWrite;
import io.millrace.grpc.PartitionLeader.ReadLimits;
import io.millrace.grpc.PartitionLeader.ReadPosition;
import io.millrace.grpc.wire.PeerAppend;
import io.millrace.grpc.wire.PeerAppended;
import io.millrace.grpc.wire.PeerFetch;
import io.millrace.grpc.wire.PeerFetched;
import io.millrace.grpc.wire.PeerFindOffset;
import io.millrace.grpc.wire.PeerOffset;
import io.millrace.grpc.wire.PeerServiceGrpc;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.read.TimedOffset;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Another broker, reached through its peer service. */
final class RemoteLeader implements PartitionLeader {

    /** A waiting reader reserves nothing. The leader sends no more than this before memory has been found for it. */
    private static final long UNRESERVED_BYTES = 32 << 10;

    private final BrokerServer core;
    private final int brokerId;
    private final Channel channel;

    RemoteLeader(BrokerServer core, int brokerId, Channel channel) {
        this.core = core;
        this.brokerId = brokerId;
        this.channel = channel;
    }

    @Override
    public CompletableFuture<Outcome<Appended>> append(CallContext call, BatchWrite write, int timeoutMs) {
        var request = PeerAppend.newBuilder()
                .setClusterId(core.clusterId())
                .setPartition(encode(write.partition()))
                .setBatch(write.batch())
                .setLeaderAckSuffices(write.acks() != Acks.ALL)
                .setTimeoutMs(timeoutMs)
                .setTransactionalId(write.transactionalId())
                .build();
        return forward(call, write.partition(), PeerServiceGrpc.getAppendMethod(), request, timeoutMs)
                .thenApply(reply -> reply.flatMap(RemoteLeader::appended));
    }

    @Override
    public CompletableFuture<List<Outcome<BatchRead>>> fetch(
            CallContext call,
            List<ReadPosition> positions,
            int maxWaitMs,
            ReadLimits limits,
            ClientMemory.Charge charge) {
        var request = PeerFetch.newBuilder()
                .setClusterId(core.clusterId())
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
            CallContext call, PartitionId first, PeerFetch.Builder request, ClientMemory.Charge charge) {
        long timeoutMs = (long) request.getMaxWaitMs() + CallContext.DEFAULT_TIMEOUT_MS;
        return forward(call, first, PeerServiceGrpc.getFetchMethod(), request.build(), timeoutMs)
                .thenCompose(reply -> {
                    long neededBytes = reply.isOk() ? reply.value().getNeededBytes() : 0;
                    charge.set(
                            reply.isOk() && neededBytes == 0
                                    ? (long) ClientMemory.HEAP_WEIGHT
                                            * reply.value().getSerializedSize()
                                    : 0);
                    if (neededBytes > 0) {
                        request.setMaxWaitMs(0).setRoomBytes(neededBytes).setMaxBytes((int)
                                Math.min(neededBytes, request.getMaxBytes()));
                        return call.onLoop(completedFuture(neededBytes))
                                .thenCompose(bytes -> call.reserve(charge, ClientMemory.HEAP_WEIGHT * bytes))
                                .thenCompose(reserved -> fetch(call, first, request, charge));
                    }
                    return completedFuture(
                            reply.isOk()
                                    ? reply.value().getResultsList().stream()
                                            .map(RemoteLeader::read)
                                            .toList()
                                    : Collections.nCopies(request.getPositionsCount(), unanswered(reply)));
                });
    }

    @Override
    public CompletableFuture<Outcome<TimedOffset>> findOffset(
            CallContext call, PartitionId partition, long timestampMs, Isolation isolation) {
        var request = PeerFindOffset.newBuilder()
                .setClusterId(core.clusterId())
                .setPartition(encode(partition))
                .setTimestampMs(timestampMs)
                .setReadCommitted(isolation == Isolation.READ_COMMITTED)
                .build();
        return forward(call, partition, PeerServiceGrpc.getFindOffsetMethod(), request, CallContext.DEFAULT_TIMEOUT_MS)
                .thenApply(reply -> reply.isOk() ? found(reply.value()) : unanswered(reply));
    }

    private <Q, R> CompletableFuture<Outcome<R>> forward(
            CallContext call, PartitionId partition, MethodDescriptor<Q, R> method, Q request, long timeoutMs) {
        var forwarded = new ForwardedCall<>(brokerId, channel, method, timeoutMs);
        return call.whileOpen(forwarded.send(request, call.loop(), () -> leads(partition)));
    }

    private boolean leads(PartitionId id) {
        Partition partition = core.image().partition(id);
        return partition != null && partition.leader() == brokerId;
    }

    /** A read changes nothing, so it can be tried again whatever became of it. */
    private static <T> Outcome<T> unanswered(Outcome<?> failure) {
        return Outcome.refused(ErrorCode.LEADER_NOT_AVAILABLE, failure.message());
    }

    private static Outcome<Appended> appended(PeerAppended reply) {
        return reply.hasRefusal()
                ? decode(reply.getRefusal())
                : Outcome.ok(new Appended(reply.getBaseOffset(), reply.getAppendTimeMs(), reply.getLogStartOffset()));
    }

    private static Outcome<BatchRead> read(PeerFetched.Result reply) {
        List<AbortedTransaction> aborted = reply.getAbortedList().stream()
                .map(each -> new AbortedTransaction(each.getProducerId(), each.getFirstOffset()))
                .toList();
        return reply.hasRefusal()
                ? decode(reply.getRefusal())
                : Outcome.ok(new BatchRead(
                        reply.getBatches(),
                        reply.getHighWatermark(),
                        reply.getLogStartOffset(),
                        reply.getLastStableOffset(),
                        aborted,
                        reply.hasDivergesAt() ? reply.getDivergesAt() : NO_DIVERGENCE));
    }

    private static Outcome<TimedOffset> found(PeerOffset reply) {
        return reply.hasRefusal()
                ? decode(reply.getRefusal())
                : Outcome.ok(new TimedOffset(reply.getOffset(), reply.getTimestampMs(), reply.getLeaderEpoch()));
    }
}
