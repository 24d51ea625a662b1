package io.millrace.kafka;

import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Function;
import java.util.function.Predicate;
import org.agrona.collections.LongArrayQueue;
import org.jspecify.annotations.Nullable;

/**
 * Decides when each request of a connection starts. A Produce or OffsetCommit may start while earlier ones of its kind
 * await replication. Any other request runs alone, so that it sees the effects of all earlier ones. Responses keep the
 * order of the requests.
 */
final class RequestPipeline {
    private static final int MAX_STARTED = 256;
    private static final int MAX_STARTED_BYTES = 8 * 1024 * 1024;
    private static final int MAX_WAITING = 64;
    private static final int MAX_WAITING_BYTES = 1024 * 1024;

    private final Queue<ByteBuf> waiting = new ArrayDeque<>(4);
    /** When each waiting frame was read. */
    private final LongArrayQueue receivedNs = new LongArrayQueue();

    private final Queue<InFlightRequest> started = new ArrayDeque<>(4);
    private long waitingBytes;
    private long startedBytes;

    void add(ByteBuf frame, long nowNs) {
        waiting.add(frame);
        receivedNs.addLong(nowNs);
        waitingBytes += frame.readableBytes();
    }

    /** Starts the next request, if it may start now. */
    @Nullable
    InFlightRequest startNext(Function<ByteBuf, InFlightRequest> starter) {
        ByteBuf frame = waiting.peek();
        if (frame == null || !mayStart(frame)) {
            return null;
        }
        waiting.remove();
        waitingBytes -= frame.readableBytes();
        InFlightRequest inFlightRequest = starter.apply(frame);
        inFlightRequest.context().markReceived(receivedNs.pollLong());
        started.add(inFlightRequest);
        startedBytes += inFlightRequest.sizeInBytes();
        return inFlightRequest;
    }

    /** Removes the oldest request, if its response is ready. The caller releases its frame. */
    @Nullable
    InFlightRequest finishNext() {
        InFlightRequest oldest = started.peek();
        if (oldest == null || !oldest.response().isDone()) {
            return null;
        }
        started.remove();
        startedBytes -= oldest.sizeInBytes();
        return oldest;
    }

    /** The client has disconnected. Produce requests still run, since a producer with acks=0 need not wait for them. */
    void abandonAllButProduces() {
        started.forEach(inFlightRequest -> inFlightRequest.context().abandon());
        dropWaiting(frame -> !InFlightRequest.isProduce(frame));
    }

    void dropWaiting(Predicate<ByteBuf> isUnwanted) {
        for (int left = waiting.size(); left > 0; left--) {
            ByteBuf frame = waiting.remove();
            long frameReceivedNs = receivedNs.pollLong();
            waitingBytes -= frame.readableBytes();
            if (isUnwanted.test(frame)) {
                frame.release();
            } else {
                add(frame, frameReceivedNs);
            }
        }
    }

    /** Reading pauses while this is true, so the bounds are exceeded by one read at most. */
    boolean isBackedUp() {
        return waiting.size() >= MAX_WAITING || waitingBytes >= MAX_WAITING_BYTES;
    }

    long heldBytes() {
        return waitingBytes + startedBytes;
    }

    /** The part of {@link #heldBytes} that waits behind a Produce, and so for the broker rather than the client. */
    long writingBytes() {
        InFlightRequest oldest = started.peek();
        return oldest != null && InFlightRequest.isProduce(oldest.frame()) ? heldBytes() : 0;
    }

    boolean isEmpty() {
        return started.isEmpty() && waiting.isEmpty();
    }

    private boolean mayStart(ByteBuf frame) {
        InFlightRequest oldest = started.peek();
        return oldest == null
                || (InFlightRequest.mayOverlap(oldest.frame(), frame)
                        && started.size() < MAX_STARTED
                        && startedBytes + frame.readableBytes() <= MAX_STARTED_BYTES);
    }
}
