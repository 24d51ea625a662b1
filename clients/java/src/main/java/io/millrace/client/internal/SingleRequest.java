package io.millrace.client.internal;

import io.grpc.ClientCall;
import io.grpc.Metadata;

/** Starts a gRPC call that has one request: a unary or a server-streaming one. */
public final class SingleRequest {
    private SingleRequest() {}

    /** Asks for the first response only. */
    public static <Q, R> void send(ClientCall<Q, R> call, Q request, ClientCall.Listener<R> listener) {
        call.start(listener, new Metadata());
        call.request(1);
        call.sendMessage(request);
        call.halfClose();
    }
}
