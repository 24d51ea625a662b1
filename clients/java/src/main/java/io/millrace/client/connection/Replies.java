package io.millrace.client.connection;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The replies of an endless server stream, taken one at a time, so that a slow reader slows the broker. */
public final class Replies<R> implements AutoCloseable {
    /** The one reply that has been asked for, and the stream's end. */
    private static final int MAX_EVENTS = 2;

    private final ClientCall<?, R> call;
    private final BlockingQueue<Supplier<R>> events = new ArrayBlockingQueue<>(MAX_EVENTS);

    private Replies(ClientCall<?, R> call) {
        this.call = call;
    }

    static <Q, R> Replies<R> start(BrokerAddress broker, ClientCall<Q, R> call, Q request) {
        var replies = new Replies<>(call);
        var listener = new ClientCall.Listener<R>() {
            @Override
            public void onMessage(R reply) {
                replies.events.add(() -> reply);
            }

            @Override
            public void onClose(Status status, Metadata trailers) {
                Status failure = status.isOk() ? Status.UNAVAILABLE.withDescription("the stream ended") : status;
                replies.events.add(() -> {
                    throw CallFailedException.of(broker, failure, trailers);
                });
            }
        };
        call.start(listener, new Metadata());
        call.sendMessage(request);
        call.halfClose();
        call.request(1);
        return replies;
    }

    /**
     * Returns the next reply, or null if none comes in time.
     *
     * @throws CallFailedException when the stream has ended
     */
    public @Nullable R poll(long timeoutMs) throws InterruptedException {
        Supplier<R> event = events.poll(timeoutMs, MILLISECONDS);
        if (event == null) {
            return null;
        }
        R reply = event.get();
        call.request(1);
        return reply;
    }

    @Override
    public void close() {
        call.cancel("The reader is done", null);
    }
}
