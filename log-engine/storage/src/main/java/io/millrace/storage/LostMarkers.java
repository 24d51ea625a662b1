package io.millrace.storage;

import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.producer.ActiveProducer;
import io.millrace.storage.producer.TransactionIndex;
import io.millrace.storage.segment.BatchScanner;
import io.millrace.storage.segment.DamagedRange;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.SegmentIndex;
import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Decides which transaction markers to write into offsets that no replica can repair. Without its marker, a transaction
 * would hold the last stable offset back for ever, or share the outcome of its producer's next transaction. The
 * segment's index tells the outcome if it predates the damage. In doubt the transaction is aborted, so that no aborted
 * record is ever shown.
 */
final class LostMarkers {
    /** What a producer wrote after the damage, up to its next marker. */
    private static final class LaterWrites {
        final ActiveProducer producer;
        boolean hasDataInLaterEpoch;

        @Nullable
        Marker marker;

        LaterWrites(ActiveProducer producer) {
            this.producer = producer;
        }
    }

    private final PartitionDirectory directory;
    private final List<Segment> segments;
    private final List<ActiveProducer> stillOpen;

    /**
     * @param segments the damaged one, and all after it
     * @param stillOpen the transactions that are known to have no marker anywhere
     */
    LostMarkers(PartitionDirectory directory, List<Segment> segments, List<ActiveProducer> stillOpen) {
        this.directory = directory;
        this.segments = segments;
        this.stillOpen = stillOpen;
    }

    static Marker markerOf(ActiveProducer producer, boolean commits) {
        return new Marker(producer.id(), producer.epoch(), commits, Math.max(0, producer.coordinatorEpoch()));
    }

    /**
     * The markers to write, at most one for each offset from {@code from} to {@code to}. The state is the log's at
     * {@code from}.
     */
    List<Marker> in(DamagedRange range, long from, long to, LogState state) throws IOException {
        var laterWrites = new LinkedHashMap<Long, LaterWrites>();
        state.producers().openTransactions().forEach(open -> laterWrites.put(open.id(), new LaterWrites(open)));
        stillOpen.stream()
                .filter(open -> open.transactionStartOffset() < from)
                .forEach(open -> laterWrites.remove(open.id()));
        if (laterWrites.isEmpty()) {
            return List.of();
        }
        readLaterWrites(range.to().offset(), new HashMap<>(laterWrites));
        TransactionIndex before = indexBeforeDamage();
        return laterWrites.values().stream()
                .sorted(Comparator.comparing((LaterWrites later) -> !range.mayBeOf(later.producer.id()))
                        .thenComparing(later -> !later.hasDataInLaterEpoch))
                .map(later -> missingMarker(later, before, from))
                .filter(Objects::nonNull)
                .limit(to - from)
                .toList();
    }

    private @Nullable Marker missingMarker(LaterWrites later, @Nullable TransactionIndex before, long offset) {
        ActiveProducer producer = later.producer;
        Marker next = later.marker;
        // A commit that bumps the producer epoch by one (KIP-890) ends the transaction of the epoch before, and no
        // other.
        if (next != null
                && next.commit()
                && next.producerEpoch() == producer.epoch() + 1
                && !later.hasDataInLaterEpoch) {
            return null;
        }
        Boolean commits = before == null
                ? Boolean.FALSE
                : before.outcomeAt(
                        producer.id(),
                        offset,
                        producer.transactionStartOffset() < segments.get(0).baseOffset());
        return commits == null || (next != null && next.commit() == commits) ? null : markerOf(producer, commits);
    }

    private @Nullable TransactionIndex indexBeforeDamage() throws IOException {
        Segment damaged = segments.get(0);
        SegmentIndex index = damaged.isIndexPartial() ? null : damaged.indexInMemory();
        index = index != null ? index : SegmentIndex.read(directory, damaged.baseOffset());
        return index != null && index.end().offset() == damaged.endOffset() ? index.transactions() : null;
    }

    private void readLaterWrites(long fromOffset, Map<Long, LaterWrites> unended) throws IOException {
        long offset = fromOffset;
        for (Segment segment : segments) {
            while (offset < segment.endOffset() && !unended.isEmpty()) {
                DamagedRange range = segment.damageAt(offset);
                if (range == null) {
                    offset = readIntactRun(segment, offset, unended);
                } else {
                    if (range.restoredHeader() != null) {
                        note(range.restoredHeader(), unended);
                    }
                    offset = range.to().offset();
                }
            }
        }
    }

    private static long readIntactRun(Segment segment, long fromOffset, Map<Long, LaterWrites> unended)
            throws IOException {
        long offset = fromOffset;
        try (BatchScanner scanner = segment.scanIntactRun(fromOffset)) {
            while (offset == fromOffset || (scanner.hasNext() && !unended.isEmpty())) {
                RecordBatch header = scanner.nextChecked();
                if (header.nextOffset() > fromOffset) {
                    note(header, unended);
                    offset = header.nextOffset();
                }
            }
        }
        return offset;
    }

    private static void note(RecordBatch header, Map<Long, LaterWrites> unended) {
        LaterWrites later = unended.get(header.producerId());
        if (later != null && header.isControl()) {
            later.marker = Marker.of(header);
            unended.remove(header.producerId());
        } else if (later != null) {
            later.hasDataInLaterEpoch |= header.producerEpoch() > later.producer.epoch();
        }
    }
}
