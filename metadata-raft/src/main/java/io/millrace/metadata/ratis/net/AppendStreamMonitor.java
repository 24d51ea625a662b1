package io.millrace.metadata.ratis.net;

import org.apache.ratis.proto.grpc.RaftServerProtocolServiceGrpc;
import org.apache.ratis.thirdparty.io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;

/** Reports when a leader's AppendEntries stream breaks, which Ratis itself ignores. */
public final class AppendStreamMonitor implements ServerInterceptor {
    private static final String METHOD =
            RaftServerProtocolServiceGrpc.getAppendEntriesMethod().getFullMethodName();

    private final Runnable onBroken;

    public AppendStreamMonitor(Runnable onBroken) {
        this.onBroken = onBroken;
    }

    @Override
    public <Q, R> ServerCall.Listener<Q> interceptCall(
            ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
        ServerCall.Listener<Q> listener = next.startCall(call, headers);
        if (!call.getMethodDescriptor().getFullMethodName().equals(METHOD)) {
            return listener;
        }
        return new SimpleForwardingServerCallListener<>(listener) {
            @Override
            public void onCancel() {
                onBroken.run();
                super.onCancel();
            }
        };
    }
}
