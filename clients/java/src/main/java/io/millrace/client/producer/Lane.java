package io.millrace.client.producer;

import static java.util.Objects.requireNonNull;

import io.millrace.client.TopicPartition;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.client.internal.Failure;
import io.millrace.v1.BatchResult;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gets one partition's batches written in order, and once. Several may be in flight; after a failure all are awaited,
 * and then sent again from the first that failed. Runs on the client's loop.
 */
final class Lane {
    private static final String OUT_OF_ORDER = "OUT_OF_ORDER_SEQUENCE_NUMBER";

    /** Refusals that one record may have brought on its whole batch. */
    private static final Set<String> SPLITTABLE =
            Set.of("MESSAGE_TOO_LARGE", "RECORD_LIST_TOO_LARGE", "INVALID_RECORD", "INVALID_TIMESTAMP");

    /** What all lanes of a producer share. */
    record Context(ProducerSettings settings, Identity identity, Accumulator accumulator, Callbacks callbacks) {}

    final TopicPartition partition;

    private final Context context;
    private final ProducerSettings settings;
    private final Deque<Shipment> sent = new ArrayDeque<>();
    private final Deque<Shipment> waiting = new ArrayDeque<>();
    private @Nullable BrokerAddress route;
    private @Nullable ProducerEpoch epoch;
    private int nextSequence;
    private @Nullable Failure lastFailure;
    private boolean isBackingOff;

    /**
     * The leader has just taken a batch, so it knows which comes next. One that has forgotten the producer takes any,
     * and would let a second batch overtake a first that it refused.
     */
    private boolean isProven;

    Lane(TopicPartition partition, Context context) {
        this.partition = partition;
        this.context = context;
        this.settings = context.settings();
    }

    void add(Shipment shipment) {
        waiting.add(shipment);
    }

    boolean isEmpty() {
        return sent.isEmpty() && waiting.isEmpty();
    }

    boolean isInTransaction() {
        return settings.isTransactional() && epoch != null;
    }

    @Nullable
    Shipment oldest() {
        return sent.isEmpty() ? waiting.peek() : sent.peek();
    }

    @Nullable
    Failure lastFailure() {
        return lastFailure;
    }

    boolean maySendTo(BrokerAddress broker) {
        Shipment next = waiting.peek();
        if (next == null || !next.isDue || (isBackingOff && broker.equals(route))) {
            return false;
        }
        boolean startsEpoch = !next.isStamped() && epoch == null;
        if (sent.isEmpty()) {
            return !startsEpoch || context.identity().current() != null;
        }
        return isProven
                && !startsEpoch
                && next.acknowledgement == null
                && broker.equals(route)
                && sent.size() < settings.maxInFlight();
    }

    /** Gives the next batch to send. Only after {@link #maySendTo}. */
    Shipment sendTo(BrokerAddress broker) {
        Shipment next = waiting.remove();
        if (!next.isStamped()) {
            stamp(next);
        }
        route = broker;
        next.failure = null;
        next.wasSentAlone = sent.isEmpty();
        next.attempts++;
        sent.add(next);
        return next;
    }

    void onAcknowledged(Shipment shipment, BatchResult result) {
        shipment.acknowledgement = result;
        if (!shipment.isFinished) {
            isProven = sent.stream().allMatch(each -> each.failure == null);
            lastFailure = null;
            settle();
        }
    }

    void onFailed(Shipment shipment, Failure failure) {
        shipment.failure = failure;
        shipment.mayBeWritten |= failure.mayHaveTakenEffect();
        if (!shipment.isFinished) {
            isProven = false;
            settle();
        }
    }

    /** The broker could not be reached, and nothing was sent. */
    void onUnreachable(BrokerAddress broker, Failure failure) {
        if (sent.isEmpty()) {
            route = broker;
            lastFailure = failure;
            isBackingOff = true;
        }
    }

    boolean isBackingOff() {
        return isBackingOff;
    }

    void endBackOff() {
        isBackingOff = false;
    }

    /** Gives up on the oldest batch, even if it is in flight. */
    void failOldest(Failure reason) {
        Shipment oldest = requireNonNull(oldest());
        boolean isInFlight = sent.remove(oldest);
        waiting.remove(oldest);
        oldest.mayBeWritten |= isInFlight && !oldest.isAnswered();
        if (oldest.acknowledgement != null) {
            acknowledge(oldest, oldest.acknowledgement);
        } else {
            fail(oldest, reason);
        }
        settle();
    }

    void failAll(Failure reason) {
        while (!isEmpty()) {
            failOldest(reason);
        }
    }

    /** The next batch that is stamped starts a new sequence. */
    void leaveEpoch() {
        if (epoch != null && !settings.isTransactional()) {
            context.identity().retire(epoch);
        }
        epoch = null;
    }

    private void stamp(Shipment shipment) {
        if (epoch == null) {
            epoch = requireNonNull(context.identity().current());
            nextSequence = 0;
            isProven = false;
        }
        shipment.seal(context.accumulator());
        shipment.stamp(epoch, settings.isIdempotent() ? nextSequence : -1, settings.isTransactional());
        nextSequence = (nextSequence + shipment.count()) & Integer.MAX_VALUE;
    }

    private void settle() {
        acknowledgeLeading(sent);
        if (!sent.isEmpty() && sent.stream().allMatch(Shipment::isAnswered)) {
            while (!sent.isEmpty()) {
                waiting.addFirst(sent.removeLast());
            }
            judge(waiting.getFirst());
        }
        if (sent.isEmpty()) {
            acknowledgeLeading(waiting);
            isProven &= !waiting.isEmpty() && waiting.getFirst().isDue;
        }
    }

    private void acknowledgeLeading(Deque<Shipment> shipments) {
        while (!shipments.isEmpty() && shipments.getFirst().acknowledgement != null) {
            Shipment first = shipments.removeFirst();
            acknowledge(first, requireNonNull(first.acknowledgement));
        }
    }

    /** Decides about a batch that failed, with all before it settled and nothing in flight. */
    private void judge(Shipment first) {
        Failure failure = requireNonNull(first.failure);
        boolean isOutOfOrder = failure.errorName().equals(OUT_OF_ORDER);
        boolean mayRestamp = !first.mayBeWritten && !settings.isTransactional();
        lastFailure = failure;
        if ((failure.mayPass() || (isOutOfOrder && !first.wasSentAlone)) && first.attempts <= settings.retries()) {
            isBackingOff = true;
        } else if (isOutOfOrder && mayRestamp && first.attempts <= settings.retries()) {
            restamp();
            isBackingOff = true;
        } else if (SPLITTABLE.contains(failure.errorName()) && mayRestamp && first.count() > 1) {
            List<Shipment> halves = waiting.removeFirst().split();
            restamp();
            waiting.addFirst(halves.get(1));
            waiting.addFirst(halves.get(0));
        } else {
            fail(waiting.removeFirst(), failure);
        }
    }

    /** Only behind a batch that was never written: the leader cannot have taken those after it either. */
    private void restamp() {
        if (settings.isIdempotent()) {
            leaveEpoch();
            waiting.forEach(Shipment::unstamp);
        }
    }

    private void acknowledge(Shipment shipment, BatchResult result) {
        shipment.isFinished = true;
        context.callbacks().acknowledge(shipment, result);
    }

    private void fail(Shipment shipment, Failure reason) {
        shipment.isFinished = true;
        shipment.seal(context.accumulator());
        context.callbacks().fail(shipment, reason.toException(shipment.mayBeWritten));
        if (!shipment.isStamped() || settings.isTransactional()) {
            return; // A transaction is doomed now, and its abort brings a new epoch.
        }
        isProven = false;
        if (shipment.mayBeWritten || !sent.isEmpty()) {
            leaveEpoch(); // Those behind it may be written too, and keep the stamps by which the leader knows them.
        } else {
            restamp();
        }
    }
}
