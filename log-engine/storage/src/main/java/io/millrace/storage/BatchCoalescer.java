package io.millrace.storage;

import io.millrace.records.RecordBatch;
import io.millrace.storage.segment.LogSettings;
import io.millrace.storage.segment.Segment;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Predicate;

/** Joins a leader's small batches, because one write of 64 KiB costs the kernel far less than four of 16. */
final class BatchCoalescer {
    /** Larger writes gain less than the copy costs. */
    static final int MAX_BYTES = 256 << 10;

    private static final ThreadLocal<ByteBuffer> JOINED =
            ThreadLocal.withInitial(() -> ByteBuffer.allocateDirect(MAX_BYTES));

    private BatchCoalescer() {}

    /**
     * The first batch, and those after it that would be appended to the same segment if they came one by one.
     *
     * @param isAccepted whether the log, as it is now, would take a batch as its producer's next
     */
    static List<RecordBatch> leadingRun(
            List<RecordBatch> batches,
            Segment segment,
            LogSettings settings,
            long nowMs,
            Predicate<RecordBatch> isAccepted) {
        RecordBatch first = batches.get(0);
        // A segment's first batch sets the timestamp from which segment.ms runs for the next batch.
        if (segment.size() == 0 || !isPlain(first)) {
            return List.of(first);
        }
        int room = Math.min(MAX_BYTES, settings.segmentBytes() - segment.size()) - first.sizeInBytes();
        int count = 1;
        for (; count < batches.size(); count++) {
            RecordBatch next = batches.get(count);
            room -= next.sizeInBytes();
            if (room < 0
                    || !isPlain(next)
                    || !segment.hasRoomFor(next, settings, nowMs)
                    || !isInSequence(next, batches.subList(0, count), isAccepted)) {
                break;
            }
        }
        return batches.subList(0, count);
    }

    /** The batches as one buffer, which is valid until this thread's next call. */
    static ByteBuffer join(List<RecordBatch> leadingRun) {
        if (leadingRun.size() == 1) {
            return leadingRun.get(0).bytes();
        }
        ByteBuffer joined = JOINED.get().clear();
        leadingRun.forEach(batch -> joined.put(batch.bytes()));
        return joined.flip();
    }

    private static boolean isPlain(RecordBatch batch) {
        return !batch.isTransactional() && !batch.isControl();
    }

    private static boolean isInSequence(
            RecordBatch batch, List<RecordBatch> before, Predicate<RecordBatch> isAccepted) {
        for (int i = before.size() - 1; i >= 0 && batch.hasProducerId(); i--) {
            RecordBatch earlier = before.get(i);
            if (earlier.producerId() == batch.producerId()) {
                return earlier.producerEpoch() == batch.producerEpoch()
                        && batch.baseSequence() == earlier.lastSequence() + 1L;
            }
        }
        return isAccepted.test(batch);
    }
}
