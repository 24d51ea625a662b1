package io.millrace.client.producer;

import static java.util.Objects.requireNonNull;

import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClientLog;
import io.millrace.v1.BatchResult;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** Runs callbacks and completes futures on a thread of its own. {@code buffer.memory} bounds its queue. */
final class CallbackExecutor {
    private final RecordAccumulator accumulator;
    private final Callback observer;
    private final ExecutorService executor = Executors.newSingleThreadExecutor(this::newThread);
    private volatile @Nullable Thread thread;

    /** The observer is called before each record's own callback, and must not throw. */
    CallbackExecutor(RecordAccumulator accumulator, Callback observer) {
        this.accumulator = accumulator;
        this.observer = observer;
    }

    /** Whether the caller is the callback thread, which would deadlock if it waited for a record. */
    boolean isCurrentThread() {
        return Thread.currentThread().equals(thread);
    }

    void acknowledge(InFlightBatch inFlight, BatchResult result) {
        TopicPartition partition = inFlight.batch.partition;
        report(
                inFlight,
                (completion, index) -> complete(
                        completion,
                        new RecordMetadata(
                                partition.topic(),
                                partition.partition(),
                                result.getBaseOffset() + index,
                                result.hasAppendTimeMs() ? result.getAppendTimeMs() : completion.timestampMs()),
                        null));
    }

    /** If the broker blamed some of the batch's records, each of those gets its own reason (KIP-467). */
    void fail(InFlightBatch inFlight, MillraceException failure) {
        var reasons = new HashMap<Integer, String>();
        inFlight.recordErrors.forEach(error -> reasons.put(error.getIndex(), error.getMessage()));
        MillraceException ofOthers = reasons.isEmpty()
                ? failure
                : withMessage(failure, "The record's batch was refused for other records. " + failure.getMessage());
        report(inFlight, (completion, index) -> {
            String reason = reasons.get(index);
            complete(completion, null, reason == null ? ofOthers : withMessage(failure, reason));
        });
    }

    void complete(RecordCompletion completion, @Nullable RecordMetadata written, @Nullable MillraceException failure) {
        observer.onCompletion(written, failure);
        try {
            if (completion.callback() != null) {
                completion.callback().onCompletion(written, failure);
            }
        } catch (Throwable e) { // Even an Error must not keep the other records from being reported.
            ClientLog.warn("A record's callback failed", e);
        }
        if (written != null) {
            completion.result().complete(written);
        } else {
            completion.result().completeExceptionally(requireNonNull(failure));
        }
    }

    /** Results that are already queued are still reported. */
    void close() {
        executor.shutdown();
    }

    private void report(InFlightBatch inFlight, ObjIntConsumer<RecordCompletion> each) {
        ProducerBatch batch = inFlight.batch;
        List<RecordCompletion> completions = inFlight.completions();
        boolean isLast = inFlight.endsItsBatch();
        executor.execute(() -> {
            if (isLast) {
                accumulator.release(batch); // First, since a callback may send another record.
            }
            for (int i = 0; i < completions.size(); i++) {
                each.accept(completions.get(i), i);
            }
            if (isLast) {
                accumulator.onReported(batch);
            }
        });
    }

    private static MillraceException withMessage(MillraceException failure, String message) {
        return new MillraceException(failure.errorName(), message, failure.mayHaveTakenEffect(), null);
    }

    private Thread newThread(Runnable work) {
        var made = new Thread(work, "millrace-producer-callbacks");
        made.setDaemon(true);
        thread = made;
        return made;
    }
}
