package io.millrace.client.producer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.client.internal.CallFailure;
import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.BatchResult;
import io.millrace.v1.NewBatch;
import io.millrace.v1.ProduceBatchesRequest;
import io.millrace.v1.ProduceBatchesResponse;
import io.millrace.v1.RecordServiceGrpc;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** One ProduceBatches call, which carries the batches of every partition routed to its broker. Runs on the loop. */
final class ProducerStream extends ClientCall.Listener<ProduceBatchesResponse> {
    private static final int MAX_BATCHES_PER_REQUEST = 1024;

    /** gRPC copies messages outside {@code buffer.memory}, so it gets little more than this to buffer. */
    private static final int MAX_UNWRITTEN_BYTES = 512 << 10;

    /** The broker responds within the request's time-out. This long after that, the connection counts as broken. */
    private static final int GRACE_MS = 2_000;

    /** With this many requests unanswered, the broker has enough to do while a small request of a backlog waits to grow. */
    private static final int BUSY_REQUESTS = 2;

    /** From this size on, a request gains little by growing. */
    private static final int LARGE_REQUEST_BYTES = 256 << 10;

    interface Listener {
        /** The queue has had a response, or may retry. */
        void wake(PartitionQueue queue);

        void onEnded(ProducerStream stream);
    }

    private record SentBatch(PartitionQueue queue, InFlightBatch inFlight) {}

    private record Request(List<SentBatch> sent, long sentNs) {}

    final BrokerAddress broker;

    private final ClientCall<ProduceBatchesRequest, ProduceBatchesResponse> call;
    private final ProduceBatchesRequest.Builder request;
    private final int maxRequestBytes;
    private final Listener listener;
    private final Deque<Request> unanswered = new ArrayDeque<>();
    private final Set<PartitionQueue> awaitingRoom = new LinkedHashSet<>();
    private List<SentBatch> pending = new ArrayList<>();
    private int pendingBytes;

    /** Whether each pending batch has another that is due behind it. */
    private boolean isPendingBacklog = true;

    private boolean hasTimedOut;
    /** The broker reads nothing while it throttles, so a request's time-out counts from this time. */
    private long throttledUntilNs = System.nanoTime();

    ProducerStream(ClusterClient link, BrokerAddress broker, ProducerSettings settings, Listener listener) {
        this.broker = broker;
        this.listener = listener;
        this.maxRequestBytes = settings.maxRequestBytes();
        this.request = ProduceBatchesRequest.newBuilder()
                .setAcks(settings.acks() == Acks.ALL ? io.millrace.v1.Acks.ACKS_ALL : io.millrace.v1.Acks.ACKS_LEADER)
                .setTimeoutMs(link.settings().requestTimeoutMs())
                .setTransactionalId(settings.transactionalId());
        this.call = link.newCall(
                broker,
                RecordServiceGrpc.getProduceBatchesMethod(),
                CallOptions.DEFAULT.withExecutor(link.loop()).withOnReadyThreshold(MAX_UNWRITTEN_BYTES));
    }

    ProducerStream start() {
        call.start(this, new Metadata());
        call.request(Integer.MAX_VALUE);
        return this;
    }

    /** Takes the queue's next batch. If the stream is not ready, returns false and wakes the queue when it is. */
    boolean addNextBatch(PartitionQueue queue) {
        if (!call.isReady()) {
            awaitingRoom.add(queue);
            return false;
        }
        InFlightBatch inFlight = queue.sendTo(broker);
        NewBatch batch = inFlight.toMessage();
        if (pending.size() == MAX_BATCHES_PER_REQUEST
                || (long) pendingBytes + batch.getBatch().size() > maxRequestBytes) {
            sendPending();
        }
        request.addBatches(batch);
        pending.add(new SentBatch(queue, inFlight));
        pendingBytes += batch.getBatch().size();
        isPendingBacklog &= queue.hasDueBatch();
        return true;
    }

    /**
     * Sends the pending batches, or lets a backlog wait for those that the next response makes room for. Otherwise each
     * response to a small request would only ever make room for another, and the cost of a write is mostly per request.
     */
    void flush() {
        if (!isPendingBacklog || unanswered.size() < BUSY_REQUESTS || pendingBytes >= LARGE_REQUEST_BYTES) {
            sendPending();
        }
    }

    private void sendPending() {
        if (!pending.isEmpty()) {
            unanswered.add(new Request(pending, System.nanoTime()));
            call.sendMessage(request.build());
            request.clearBatches();
            pending = new ArrayList<>();
            pendingBytes = 0;
            isPendingBacklog = true;
        }
    }

    void cancelIfOverdue(long nowNs) {
        Request oldest = unanswered.peek();
        if (oldest != null
                && NANOSECONDS.toMillis(Math.min(nowNs - oldest.sentNs(), nowNs - throttledUntilNs))
                        > (long) request.getTimeoutMs() + GRACE_MS) {
            hasTimedOut = true;
            call.cancel("timed out", null);
        }
    }

    @Override
    public void onReady() {
        awaitingRoom.forEach(listener::wake);
        awaitingRoom.clear();
    }

    @Override
    public void onMessage(ProduceBatchesResponse response) {
        if (response.getThrottleTimeMs() > 0) {
            throttledUntilNs = System.nanoTime() + MILLISECONDS.toNanos(response.getThrottleTimeMs());
        }
        List<SentBatch> answered = unanswered.remove().sent();
        for (int i = 0; i < answered.size(); i++) {
            SentBatch sent = answered.get(i);
            BatchResult result = response.getResults(i);
            if (result.hasRefusal()) {
                sent.inFlight().recordErrors = result.getRefusal().getRecordErrorsList();
                sent.queue().onFailed(sent.inFlight(), CallFailure.of(result.getRefusal(), result.getMaybeWritten()));
            } else {
                sent.queue().onAcknowledged(sent.inFlight(), result);
            }
            listener.wake(sent.queue());
        }
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        listener.onEnded(this);
        CallFailure end = CallFailure.of(broker, hasTimedOut ? Status.DEADLINE_EXCEEDED : status, trailers);
        if (!pending.isEmpty()) {
            unanswered.add(new Request(pending, System.nanoTime()));
        }
        boolean isOldest = true;
        for (Request lost : unanswered) {
            // The status concerns the oldest request at most, and any of the requests may have been written.
            var failure = new CallFailure(end.errorName(), end.message(), end.isRetriable() || !isOldest, true);
            for (SentBatch sent : lost.sent()) {
                sent.queue().onFailed(sent.inFlight(), failure);
                listener.wake(sent.queue());
            }
            isOldest = false;
        }
        awaitingRoom.forEach(queue -> queue.onUnreachable(broker, end));
        onReady();
    }
}
