package io.millrace.runtime.net;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.Status;
import io.millrace.runtime.Dialer;
import io.millrace.runtime.Pipe;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.Function;

/** Pipes over bidirectional gRPC streams. Each end must send from one thread at a time. */
public final class GrpcPipes {

    private GrpcPipes() {}

    /**
     * Each stream gets a connection of its own. So a new attempt neither waits out gRPC's reconnect back-off, nor
     * inherits a connection that the network has silently cut.
     */
    public static <Q, R> Dialer<Q, R> dialer(MethodDescriptor<Q, R> method, Connector connector) {
        return dialer(method, connector, OptionalInt.empty());
    }

    /** The same, with a {@link ShardHint}. */
    public static <Q, R> Dialer<Q, R> dialer(MethodDescriptor<Q, R> method, Connector connector, OptionalInt shard) {
        return (address, replies) -> {
            ManagedChannel channel = connector.connect(address, shard);
            ClientCall<Q, R> call = channel.newCall(method, CallOptions.DEFAULT);
            call.start(
                    new ClientCall.Listener<>() {
                        @Override
                        public void onMessage(R message) {
                            replies.send(message);
                        }

                        @Override
                        public void onClose(Status status, Metadata trailers) {
                            connector.onCallEnded(address, status);
                            channel.shutdownNow();
                            replies.close();
                        }
                    },
                    new Metadata());
            call.request(Integer.MAX_VALUE);
            return new SendingEnd<>(call::sendMessage, () -> call.cancel("closed", null));
        };
    }

    /** Serves each stream with the pipe that {@code acceptor} gives for its replies. */
    public static <Q, R> ServerCallHandler<Q, R> handler(Function<Pipe<R>, Pipe<Q>> acceptor) {
        return (call, headers) -> {
            call.sendHeaders(new Metadata());
            call.request(Integer.MAX_VALUE);
            Pipe<Q> requests =
                    acceptor.apply(new SendingEnd<>(call::sendMessage, () -> call.close(Status.OK, new Metadata())));
            return new ServerCall.Listener<>() {
                @Override
                public void onMessage(Q message) {
                    requests.send(message);
                }

                @Override
                public void onHalfClose() {
                    requests.close();
                }

                @Override
                public void onCancel() {
                    requests.close();
                }
            };
        };
    }

    /** The sending end of a call, which gRPC forbids to use once it is closed. */
    public static final class SendingEnd<T> implements Pipe<T> {
        private final Consumer<T> onSend;
        private final Runnable onClose;
        private boolean closed;

        public SendingEnd(Consumer<T> onSend, Runnable onClose) {
            this.onSend = onSend;
            this.onClose = onClose;
        }

        @Override
        public void send(T message) {
            if (!closed) {
                onSend.accept(message);
            }
        }

        @Override
        public void close() {
            if (!closed) {
                closed = true;
                onClose.run();
            }
        }
    }
}
