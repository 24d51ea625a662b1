package io.millrace.grpc.services;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.core.consume.MemberSession;

/** Hands a group member's requests to its session, one at a time. */
final class MemberRequests<Q> implements StreamObserver<Q> {
    private final MemberSession<Q> session;
    private final ServerCallStreamObserver<?> flow;

    MemberRequests(MemberSession<Q> session, StreamObserver<?> responses) {
        this.session = session;
        this.flow = (ServerCallStreamObserver<?>) responses;
        flow.disableAutoRequest();
        flow.request(1);
    }

    @Override
    public void onNext(Q request) {
        session.onRequest(request, () -> flow.request(1));
    }

    @Override
    public void onCompleted() {
        session.close();
    }

    /** The member leaves its group when the call ends. */
    @Override
    public void onError(Throwable cancellation) {}
}
