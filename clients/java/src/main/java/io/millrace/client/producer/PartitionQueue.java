package io.millrace.client.producer;

import static java.util.Objects.requireNonNull;

import io.millrace.client.TopicPartition;
import io.millrace.client.internal.BrokerAddress;
import io.millrace.client.internal.CallFailure;
import io.millrace.v1.BatchResult;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Gets one partition's batches written in order, and once. Several may be in flight. After a failure the queue waits
 * for all their responses, and then resends from the first batch that failed. Runs on the client's loop.
 */
final class PartitionQueue {
    private static final String OUT_OF_ORDER = "OUT_OF_ORDER_SEQUENCE_NUMBER";

    /** Errors that a single record may have caused, for which the batch is split. */
    private static final Set<String> SPLITTABLE =
            Set.of("MESSAGE_TOO_LARGE", "RECORD_LIST_TOO_LARGE", "INVALID_RECORD", "INVALID_TIMESTAMP");

    /** What all queues of a producer share. */
    record Context(
            ProducerSettings settings,
            ProducerIdSource producerIds,
            RecordAccumulator accumulator,
            CallbackExecutor callbacks) {}

    final TopicPartition partition;

    private final Context context;
    private final ProducerSettings settings;
    private final Deque<InFlightBatch> sent = new ArrayDeque<>();
    private final Deque<InFlightBatch> waiting = new ArrayDeque<>();
    private @Nullable BrokerAddress route;
    private @Nullable ProducerIdAndEpoch epoch;
    private int nextSequence;
    private @Nullable CallFailure lastFailure;
    private boolean isBackingOff;

    /**
     * Whether the leader has just accepted a batch, and so knows the next sequence. Only then are batches pipelined: a
     * leader without state for the producer accepts any sequence, and would let a second batch overtake a refused one.
     */
    private boolean isSequenceConfirmed;

    PartitionQueue(TopicPartition partition, Context context) {
        this.partition = partition;
        this.context = context;
        this.settings = context.settings();
    }

    void add(InFlightBatch inFlight) {
        waiting.add(inFlight);
    }

    boolean isEmpty() {
        return sent.isEmpty() && waiting.isEmpty();
    }

    boolean hasDueBatch() {
        return !waiting.isEmpty() && waiting.getFirst().isDue;
    }

    boolean isInTransaction() {
        return settings.isTransactional() && epoch != null;
    }

    @Nullable
    InFlightBatch oldest() {
        return sent.isEmpty() ? waiting.peek() : sent.peek();
    }

    @Nullable
    CallFailure lastFailure() {
        return lastFailure;
    }

    boolean maySendTo(BrokerAddress broker) {
        InFlightBatch next = waiting.peek();
        if (next == null || !next.isDue || (isBackingOff && broker.equals(route))) {
            return false;
        }
        boolean startsEpoch = !next.isStamped() && epoch == null;
        if (sent.isEmpty()) {
            return !startsEpoch || context.producerIds().current() != null;
        }
        return isSequenceConfirmed
                && !startsEpoch
                && next.acknowledgement == null
                && broker.equals(route)
                && sent.size() < settings.maxInFlight();
    }

    /** Gives the next batch to send. Only after {@link #maySendTo}. */
    InFlightBatch sendTo(BrokerAddress broker) {
        InFlightBatch next = waiting.remove();
        if (!next.isStamped()) {
            stamp(next);
        }
        route = broker;
        next.failure = null;
        next.recordErrors = List.of();
        next.wasSentAlone = sent.isEmpty();
        next.attempts++;
        sent.add(next);
        return next;
    }

    void onAcknowledged(InFlightBatch inFlight, BatchResult result) {
        inFlight.acknowledgement = result;
        if (!inFlight.isFinished) {
            isSequenceConfirmed = sent.stream().allMatch(each -> each.failure == null);
            lastFailure = null;
            settle();
        }
    }

    void onFailed(InFlightBatch inFlight, CallFailure failure) {
        inFlight.failure = failure;
        inFlight.mayBeWritten |= failure.mayHaveTakenEffect();
        if (!inFlight.isFinished) {
            isSequenceConfirmed = false;
            settle();
        }
    }

    /** The broker could not be reached, and nothing was sent. */
    void onUnreachable(BrokerAddress broker, CallFailure failure) {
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
    void failOldest(CallFailure reason) {
        InFlightBatch oldest = requireNonNull(oldest());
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

    void failAll(CallFailure reason) {
        while (!isEmpty()) {
            failOldest(reason);
        }
    }

    /** The next batch that is stamped starts at sequence 0, in a new producer epoch. */
    void leaveEpoch() {
        if (epoch != null && !settings.isTransactional()) {
            context.producerIds().retire(epoch);
        }
        epoch = null;
    }

    private void stamp(InFlightBatch inFlight) {
        if (epoch == null) {
            epoch = requireNonNull(context.producerIds().current());
            nextSequence = 0;
            isSequenceConfirmed = false;
        }
        inFlight.seal(context.accumulator());
        inFlight.stamp(epoch, settings.isIdempotent() ? nextSequence : -1, settings.isTransactional());
        nextSequence = (nextSequence + inFlight.count()) & Integer.MAX_VALUE;
    }

    private void settle() {
        acknowledgeLeading(sent);
        if (!sent.isEmpty() && sent.stream().allMatch(InFlightBatch::isAnswered)) {
            while (!sent.isEmpty()) {
                waiting.addFirst(sent.removeLast());
            }
            handleFailure(waiting.getFirst());
        }
        if (sent.isEmpty()) {
            acknowledgeLeading(waiting);
            isSequenceConfirmed &= hasDueBatch();
        }
    }

    private void acknowledgeLeading(Deque<InFlightBatch> inFlights) {
        while (!inFlights.isEmpty() && inFlights.getFirst().acknowledgement != null) {
            InFlightBatch first = inFlights.removeFirst();
            acknowledge(first, requireNonNull(first.acknowledgement));
        }
    }

    /** Retries, splits or fails a batch. All earlier batches have completed, and none is in flight. */
    private void handleFailure(InFlightBatch first) {
        CallFailure failure = requireNonNull(first.failure);
        boolean isOutOfOrder = failure.errorName().equals(OUT_OF_ORDER);
        boolean mayRestamp = !first.mayBeWritten && !settings.isTransactional();
        lastFailure = failure;
        if ((failure.isRetriable() || (isOutOfOrder && !first.wasSentAlone)) && first.attempts <= settings.retries()) {
            isBackingOff = true;
        } else if (isOutOfOrder && mayRestamp && first.attempts <= settings.retries()) {
            restamp();
            isBackingOff = true;
        } else if (SPLITTABLE.contains(failure.errorName()) && mayRestamp && first.count() > 1) {
            List<InFlightBatch> halves = waiting.removeFirst().split();
            restamp();
            waiting.addFirst(halves.get(1));
            waiting.addFirst(halves.get(0));
        } else {
            fail(waiting.removeFirst(), failure);
        }
    }

    /** Renumbers the waiting batches. Only safe after a batch that was never written: then no later one was either. */
    private void restamp() {
        if (settings.isIdempotent()) {
            leaveEpoch();
            waiting.forEach(InFlightBatch::unstamp);
        }
    }

    private void acknowledge(InFlightBatch inFlight, BatchResult result) {
        inFlight.isFinished = true;
        context.callbacks().acknowledge(inFlight, result);
    }

    private void fail(InFlightBatch inFlight, CallFailure reason) {
        inFlight.isFinished = true;
        inFlight.seal(context.accumulator());
        context.callbacks().fail(inFlight, reason.toException(inFlight.mayBeWritten));
        if (!inFlight.isStamped() || settings.isTransactional()) {
            return; // The transaction must abort, which bumps the epoch.
        }
        isSequenceConfirmed = false;
        if (inFlight.mayBeWritten || !sent.isEmpty()) {
            leaveEpoch(); // Later batches may be written too, so they keep their sequences for deduplication.
        } else {
            restamp();
        }
    }
}
