package io.millrace.storage.producer;

import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One segment's aborted and unfinished transactions, like Kafka's {@code .txnindex}. It needs nothing from other
 * segments, so a scan of this segment rebuilds it. Thread-safe.
 */
public final class TransactionIndex {
    /** A segment with this many entries is rolled. */
    public static final int MAX_ENTRIES = 2048;

    /** The lower limit once the node's indexes have used up their memory. */
    public static final int MAX_ENTRIES_WHEN_MEMORY_IS_LOW = 32;

    public static final int HEAP_BYTES_PER_ENTRY = 72;

    public record Abort(long producerId, long firstOffset, long markerOffset) {}

    private final List<Abort> aborts = new ArrayList<>();
    /** By producer id, the first offset in this segment of a transaction that has no marker in this segment. */
    private final Map<Long, Long> unfinished = new LinkedHashMap<>();
    /**
     * By producer id, whether its first marker in this segment commits. That decides what earlier segments left
     * unfinished.
     */
    private final Map<Long, Boolean> firstOutcomes = new LinkedHashMap<>();

    public synchronized void add(RecordBatch transactional) {
        long producerId = transactional.producerId();
        if (!transactional.isControl()) {
            unfinished.putIfAbsent(producerId, transactional.baseOffset());
            return;
        }
        boolean commits = Marker.of(transactional).commit();
        firstOutcomes.putIfAbsent(producerId, commits);
        Long firstOffset = unfinished.remove(producerId);
        if (firstOffset != null && !commits) {
            aborts.add(new Abort(producerId, firstOffset, transactional.baseOffset()));
        }
    }

    public synchronized List<Abort> aborts() {
        return List.copyOf(aborts);
    }

    public synchronized int size() {
        return aborts.size() + unfinished.size() + firstOutcomes.size();
    }

    /**
     * Sorts out the transactions that reach into a range.
     *
     * @param aborted takes those that are aborted in this segment
     * @param undecided takes those that a later segment decides
     */
    public synchronized void collect(
            long fromOffset, long toOffset, List<AbortedTransaction> aborted, List<AbortedTransaction> undecided) {
        for (Abort abort : aborts) {
            if (abort.markerOffset() >= fromOffset && abort.firstOffset() < toOffset) {
                aborted.add(new AbortedTransaction(abort.producerId(), abort.firstOffset()));
            }
        }
        unfinished.forEach((producerId, firstOffset) -> {
            if (firstOffset < toOffset) {
                undecided.add(new AbortedTransaction(producerId, firstOffset));
            }
        });
    }

    /**
     * Removes from {@code undecided} the transactions that end in this segment, and adds the aborted ones to
     * {@code aborted}.
     */
    public synchronized void decide(List<AbortedTransaction> undecided, List<AbortedTransaction> aborted) {
        undecided.stream()
                .filter(each -> !firstOutcomes.getOrDefault(each.producerId(), true))
                .forEach(aborted::add);
        undecided.removeIf(each -> firstOutcomes.containsKey(each.producerId()));
    }

    /**
     * Whether the transaction that a producer has open at an offset commits. Null if this segment does not end it.
     *
     * @param beganEarlier whether it began in an earlier segment
     */
    public synchronized @Nullable Boolean outcomeAt(long producerId, long offset, boolean beganEarlier) {
        if (beganEarlier) {
            return firstOutcomes.get(producerId);
        }
        if (unfinished.getOrDefault(producerId, Long.MAX_VALUE) < offset) {
            return null;
        }
        return aborts.stream()
                .noneMatch(abort -> abort.producerId() == producerId
                        && abort.firstOffset() < offset
                        && abort.markerOffset() >= offset);
    }

    public synchronized int encodedBytes() {
        return 3 * Integer.BYTES
                + aborts.size() * 3 * Long.BYTES
                + unfinished.size() * 2 * Long.BYTES
                + firstOutcomes.size() * (Long.BYTES + Byte.BYTES);
    }

    public synchronized void writeTo(ByteBuffer out) {
        out.putInt(aborts.size());
        aborts.forEach(abort ->
                out.putLong(abort.producerId()).putLong(abort.firstOffset()).putLong(abort.markerOffset()));
        out.putInt(unfinished.size());
        unfinished.forEach((producerId, firstOffset) -> out.putLong(producerId).putLong(firstOffset));
        out.putInt(firstOutcomes.size());
        firstOutcomes.forEach((producerId, commits) -> out.putLong(producerId).put((byte) (commits ? 1 : 0)));
    }

    public synchronized void readFrom(ByteBuffer in) {
        for (int left = in.getInt(); left > 0; left--) {
            aborts.add(new Abort(in.getLong(), in.getLong(), in.getLong()));
        }
        for (int left = in.getInt(); left > 0; left--) {
            unfinished.put(in.getLong(), in.getLong());
        }
        for (int left = in.getInt(); left > 0; left--) {
            firstOutcomes.put(in.getLong(), in.get() != 0);
        }
    }
}
