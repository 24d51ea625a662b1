package io.millrace.grpc.peer;

import com.google.protobuf.Message;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.StreamObserver;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.RefusedException;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.peer.proto.PeerAppend;
import io.millrace.core.peer.proto.PeerAppended;
import io.millrace.core.peer.proto.PeerErrand;
import io.millrace.core.peer.proto.PeerErrandResult;
import io.millrace.core.peer.proto.PeerFetch;
import io.millrace.core.peer.proto.PeerFetched;
import io.millrace.core.peer.proto.PeerFindOffset;
import io.millrace.core.peer.proto.PeerOffset;
import io.millrace.core.peer.proto.PeerServiceGrpc;
import io.millrace.core.proto.PeerAnswers;
import io.millrace.core.proto.PeerCalls;
import io.millrace.core.proto.TransactionPeerServiceGrpc;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.runtime.Pipe;
import io.millrace.runtime.net.GrpcPipes;

/** Hands what {@link GrpcPeerTransport} sends to this broker's handlers. */
public final class PeerService extends PeerServiceGrpc.PeerServiceImplBase {
    private final String clusterId;
    private final PeerNetwork peers;
    private final GrpcCalls calls;

    public PeerService(String clusterId, PeerNetwork peers, GrpcCalls calls) {
        this.clusterId = clusterId;
        this.peers = peers;
        this.calls = calls;
    }

    @Override
    public void append(PeerAppend request, StreamObserver<PeerAppended> responses) {
        serve(PeerRpc.APPEND, request.getClusterId(), request, responses);
    }

    @Override
    public void fetch(PeerFetch request, StreamObserver<PeerFetched> responses) {
        serve(PeerRpc.FETCH, request.getClusterId(), request, responses);
    }

    @Override
    public void findOffset(PeerFindOffset request, StreamObserver<PeerOffset> responses) {
        serve(PeerRpc.FIND_OFFSET, request.getClusterId(), request, responses);
    }

    @Override
    public void runErrand(PeerErrand request, StreamObserver<PeerErrandResult> responses) {
        calls.answer(responses, call -> {
            checkCluster(request.getClusterId());
            return peers.serveEnvelope(call, request);
        });
    }

    public ServerServiceDefinition transactionStream() {
        return ServerServiceDefinition.builder(TransactionPeerServiceGrpc.SERVICE_NAME)
                .addMethod(
                        TransactionPeerServiceGrpc.getExchangeMethod(),
                        GrpcPipes.handler(this::acceptTransactionStream))
                .build();
    }

    private Pipe<PeerCalls> acceptTransactionStream(Pipe<PeerAnswers> out) {
        CallScope scope = peers.backgroundScope(calls.currentLoop());
        return new TransactionStreamServer(
                        scope.loop(), clusterId, call -> peers.serve(scope, PeerRpc.TRANSACTION, call), out)
                .calls();
    }

    private <Q extends Message, R extends Message> void serve(
            PeerRpc<Q, R> rpc, String sendersClusterId, Q request, StreamObserver<R> responses) {
        calls.answer(responses, call -> {
            checkCluster(sendersClusterId);
            return peers.serve(call, rpc, request).thenApply(RefusedException::valueOrThrow);
        });
    }

    private void checkCluster(String sendersClusterId) {
        RefusedException.require(sendersClusterId.equals(clusterId), "This broker belongs to another cluster");
    }
}
