package io.millrace.client.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.millrace.client.MillraceException;
import java.util.concurrent.CompletableFuture;

/** A unary call to one address, without retries or failover, to find out which node answers there. */
public final class DirectCall {
    private DirectCall() {}

    public static <Q, R> CompletableFuture<R> to(
            ClusterClient link, BrokerAddress address, MethodDescriptor<Q, R> method, Q request, long timeoutMs) {
        var result = new CompletableFuture<R>();
        ClientCall<Q, R> call =
                link.newCall(address, method, CallOptions.DEFAULT.withDeadlineAfter(timeoutMs, MILLISECONDS));
        SingleRequest.send(call, request, new ClientCall.Listener<>() {
            @Override
            public void onMessage(R reply) {
                result.complete(reply);
            }

            @Override
            public void onClose(Status status, Metadata trailers) {
                if (!result.isDone()) {
                    result.completeExceptionally(
                            status.getCode() == Status.Code.UNIMPLEMENTED
                                    ? new MillraceException(
                                            "UNSUPPORTED_VERSION",
                                            "The server at " + address + " does not know the call "
                                                    + method.getBareMethodName())
                                    : CallFailure.of(address, status, trailers).toException());
                }
            }
        });
        return result;
    }
}
