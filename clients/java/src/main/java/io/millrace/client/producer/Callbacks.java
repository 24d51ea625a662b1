package io.millrace.client.producer;

import static java.util.Objects.requireNonNull;

import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.Log;
import io.millrace.v1.BatchResult;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.ObjIntConsumer;
import org.jspecify.annotations.Nullable;

/** Reports outcomes to the application, on a thread of its own. {@code buffer.memory} bounds its queue. */
final class Callbacks {
    private final Accumulator accumulator;
    private final Callback observer;
    private final ExecutorService executor = Executors.newSingleThreadExecutor(this::newThread);
    private volatile @Nullable Thread thread;

    /** The observer hears of every record first, and throws nothing. */
    Callbacks(Accumulator accumulator, Callback observer) {
        this.accumulator = accumulator;
        this.observer = observer;
    }

    /** If so, waiting for a record would be waiting for oneself. */
    boolean isCurrentThread() {
        return Thread.currentThread().equals(thread);
    }

    void acknowledge(Shipment shipment, BatchResult result) {
        TopicPartition partition = shipment.batch.partition;
        report(
                shipment,
                (delivery, index) -> tell(
                        delivery,
                        new RecordMetadata(
                                partition.topic(),
                                partition.partition(),
                                result.getBaseOffset() + index,
                                result.hasAppendTimeMs() ? result.getAppendTimeMs() : delivery.timestampMs()),
                        null));
    }

    void fail(Shipment shipment, MillraceException failure) {
        report(shipment, (delivery, index) -> tell(delivery, null, failure));
    }

    void tell(Delivery delivery, @Nullable RecordMetadata written, @Nullable MillraceException failure) {
        observer.onCompletion(written, failure);
        try {
            if (delivery.callback() != null) {
                delivery.callback().onCompletion(written, failure);
            }
        } catch (Throwable e) { // Even an Error must not keep the other records from being reported.
            Log.warn("A record's callback failed", e);
        }
        if (written != null) {
            delivery.result().complete(written);
        } else {
            delivery.result().completeExceptionally(requireNonNull(failure));
        }
    }

    /** What is queued is still reported. */
    void close() {
        executor.shutdown();
    }

    private void report(Shipment shipment, ObjIntConsumer<Delivery> each) {
        Batch batch = shipment.batch;
        List<Delivery> deliveries = shipment.deliveries();
        boolean isLast = shipment.endsItsBatch();
        executor.execute(() -> {
            if (isLast) {
                accumulator.release(batch); // First, since a callback may send another record.
            }
            for (int i = 0; i < deliveries.size(); i++) {
                each.accept(deliveries.get(i), i);
            }
            if (isLast) {
                accumulator.onReported(batch);
            }
        });
    }

    private Thread newThread(Runnable work) {
        var made = new Thread(work, "millrace-producer-callbacks");
        made.setDaemon(true);
        thread = made;
        return made;
    }
}
