package io.millrace.client.producer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.Status;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.client.internal.ClusterLink;
import io.millrace.client.internal.Failure;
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

/** One ProduceBatches call, which carries the batches of every lane that is routed to its broker. Runs on the loop. */
final class BrokerStream extends ClientCall.Listener<ProduceBatchesResponse> {
    private static final int MAX_BATCHES_PER_REQUEST = 1024;

    /** gRPC copies what it is given, outside {@code buffer.memory}, so it is given little more than this. */
    private static final int MAX_UNWRITTEN_BYTES = 512 << 10;

    /** The broker answers by the request's time-out. Well after that, the connection is at fault. */
    private static final int GRACE_MS = 2_000;

    interface Listener {
        /** The lane has had an answer, or may try again. */
        void wake(Lane lane);

        void onEnded(BrokerStream stream);
    }

    private record Cargo(Lane lane, Shipment shipment) {}

    private record Request(List<Cargo> cargo, long sentNs) {}

    final BrokerAddress broker;

    private final ClientCall<ProduceBatchesRequest, ProduceBatchesResponse> call;
    private final ProduceBatchesRequest.Builder request;
    private final int maxRequestBytes;
    private final Listener listener;
    private final Deque<Request> unanswered = new ArrayDeque<>();
    private final Set<Lane> awaitingRoom = new LinkedHashSet<>();
    private List<Cargo> loaded = new ArrayList<>();
    private int loadedBytes;
    private boolean hasTimedOut;
    /** The broker reads nothing until then, so a request's time counts from there. */
    private long throttledUntilNs = System.nanoTime();

    BrokerStream(ClusterLink link, BrokerAddress broker, ProducerSettings settings, Listener listener) {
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

    BrokerStream start() {
        call.start(this, new Metadata());
        call.request(Integer.MAX_VALUE);
        return this;
    }

    /** Takes the lane's next batch. Without room for it, returns false and wakes the lane when there is. */
    boolean load(Lane lane) {
        if (!call.isReady()) {
            awaitingRoom.add(lane);
            return false;
        }
        Shipment shipment = lane.sendTo(broker);
        NewBatch batch = shipment.toMessage();
        if (loaded.size() == MAX_BATCHES_PER_REQUEST
                || (long) loadedBytes + batch.getBatch().size() > maxRequestBytes) {
            sendLoaded();
        }
        request.addBatches(batch);
        loaded.add(new Cargo(lane, shipment));
        loadedBytes += batch.getBatch().size();
        return true;
    }

    void sendLoaded() {
        if (!loaded.isEmpty()) {
            unanswered.add(new Request(loaded, System.nanoTime()));
            call.sendMessage(request.build());
            request.clearBatches();
            loaded = new ArrayList<>();
            loadedBytes = 0;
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
        List<Cargo> answered = unanswered.remove().cargo();
        for (int i = 0; i < answered.size(); i++) {
            Cargo cargo = answered.get(i);
            BatchResult result = response.getResults(i);
            if (result.hasRefusal()) {
                cargo.lane().onFailed(cargo.shipment(), Failure.of(result.getRefusal(), result.getMaybeWritten()));
            } else {
                cargo.lane().onAcknowledged(cargo.shipment(), result);
            }
            listener.wake(cargo.lane());
        }
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        listener.onEnded(this);
        Failure end = Failure.of(broker, hasTimedOut ? Status.DEADLINE_EXCEEDED : status, trailers);
        boolean isOldest = true;
        for (Request lost : unanswered) {
            // A refusal is about the oldest request at most, and does not say how far any of them got.
            var failure = new Failure(end.errorName(), end.message(), end.mayPass() || !isOldest, true);
            for (Cargo cargo : lost.cargo()) {
                cargo.lane().onFailed(cargo.shipment(), failure);
                listener.wake(cargo.lane());
            }
            isOldest = false;
        }
        awaitingRoom.forEach(lane -> lane.onUnreachable(broker, end));
        onReady();
    }
}
