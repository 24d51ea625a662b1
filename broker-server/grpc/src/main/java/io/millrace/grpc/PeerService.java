package io.millrace.grpc;

import static io.millrace.grpc.PeerMessages.decode;
import static io.millrace.grpc.PeerMessages.encode;

import io.grpc.stub.StreamObserver;
import io.millrace.core.BrokerCore;
import io.millrace.grpc.Leader.Position;
import io.millrace.grpc.Leader.Read;
import io.millrace.grpc.Leader.Write;
import io.millrace.grpc.wire.PeerAppend;
import io.millrace.grpc.wire.PeerAppended;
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

/** Answers what other brokers forward, from this broker's own partitions only. */
final class PeerService extends PeerServiceGrpc.PeerServiceImplBase {
    private final BrokerCore core;
    private final Calls calls;
    private final LocalLeader local;

    PeerService(BrokerCore core, Calls calls, LocalLeader local) {
        this.core = core;
        this.calls = calls;
        this.local = local;
    }

    @Override
    public void append(PeerAppend request, StreamObserver<PeerAppended> replies) {
        calls.answer(replies, call -> {
            checkCluster(request.getClusterId());
            Acks acks = request.getLeaderAckSuffices() ? Acks.LEADER : Acks.ALL;
            var write = new Write(decode(request.getPartition()), request.getBatch(), acks);
            return local.append(call, write, request.getTimeoutMs()).thenApply(PeerService::appended);
        });
    }

    @Override
    public void fetch(PeerFetch request, StreamObserver<PeerFetched> replies) {
        calls.answer(replies, call -> {
            checkCluster(request.getClusterId());
            List<Position> positions = request.getPositionsList().stream()
                    .map(each -> new Position(decode(each.getPartition()), each.getOffset()))
                    .toList();
            return local.fetch(call, positions, request.getMaxWaitMs(), Requests.fetchBytes(request.getMaxBytes()))
                    .thenApply(reads -> PeerFetched.newBuilder()
                            .addAllResults(reads.stream().map(PeerService::read).toList())
                            .build());
        });
    }

    @Override
    public void findOffset(PeerFindOffset request, StreamObserver<PeerOffset> replies) {
        calls.answer(replies, call -> {
            checkCluster(request.getClusterId());
            return local.findOffset(call, decode(request.getPartition()), request.getTimestampMs())
                    .thenApply(PeerService::found);
        });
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
        return PeerFetched.Result.newBuilder()
                .setBatches(outcome.value().batches())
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
