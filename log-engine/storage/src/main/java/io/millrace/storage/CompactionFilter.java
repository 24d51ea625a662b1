package io.millrace.storage;

import io.millrace.records.CompactedBatches;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordCursor;
import io.millrace.storage.producer.EvictedBatches;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides what one compaction pass keeps. It first maps each key to its latest offset, then sees every batch in order.
 */
final class CompactionFilter {
    /**
     * What may be removed, apart from records that are superseded, aborted or without a key.
     *
     * @param rememberedOffsets sorted; these batches keep at least their header, from which producer state is rebuilt
     * @param evicted batches within these bounds keep their header too, or a replica that replays the log would accept
     *     their retries
     * @param tombstoneLimit tombstones below this offset are removed
     * @param markerLimit markers below this offset are removed, once their delete horizon (KIP-534) has passed
     * @param horizonMs the delete horizon for markers whose transaction has no record left
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Rules(
            long[] rememberedOffsets,
            List<EvictedBatches> evicted,
            long tombstoneLimit,
            long markerLimit,
            long nowMs,
            long horizonMs) {}

    private final Rules rules;
    private final OffsetMap latest;
    /** The producers with a kept transactional batch since their last marker, so that their next marker must stay. */
    private final Set<Long> awaitingMarker;

    private long mappedOffset;
    private long firstTombstoneOffset = Long.MAX_VALUE;

    CompactionFilter(Rules rules, long offsetMapBytes, long cleanedOffset, Set<Long> inTransactionAtOrigin) {
        this.rules = rules;
        this.latest = new OffsetMap(offsetMapBytes);
        this.mappedOffset = cleanedOffset;
        this.awaitingMarker = new HashSet<>(inTransactionAtOrigin);
    }

    /** The offset map holds the keys of all records below this offset. */
    long mappedOffset() {
        return mappedOffset;
    }

    long firstTombstoneOffset() {
        return firstTombstoneOffset;
    }

    /** Adds the batch's keys to the offset map. Returns false once the map is full. */
    boolean mapKeys(RecordBatch batch, boolean isAborted) {
        if (!isAborted && !batch.isControl() && batch.nextOffset() > mappedOffset) {
            try (RecordCursor cursor = batch.records()) {
                while (cursor.next()) {
                    if (cursor.offset() >= mappedOffset
                            && cursor.hasKey()
                            && !latest.put(cursor.toKeyed().key(), cursor.offset())) {
                        mappedOffset = cursor.offset();
                        return false;
                    }
                }
            }
        }
        mappedOffset = Math.max(mappedOffset, batch.nextOffset());
        return true;
    }

    /** What stays of a batch: itself, a changed copy, or nothing. */
    @Nullable
    RecordBatch filter(RecordBatch batch, boolean isAborted) {
        if (batch.isControl()) {
            return filterMarker(batch);
        }
        RecordBatch rest = isAborted ? CompactedBatches.emptied(batch) : CompactedBatches.filter(batch, this::keeps);
        if (rest.recordCount() == 0 && !isRemembered(batch)) {
            return null;
        }
        if (batch.isTransactional()) {
            awaitingMarker.add(batch.producerId());
        }
        return rest;
    }

    /** A marker outlasts its records, since a consumer that has read the records may not have reached the marker. */
    private @Nullable RecordBatch filterMarker(RecordBatch marker) {
        if (awaitingMarker.remove(marker.producerId()) || isRemembered(marker)) {
            return marker;
        }
        if (marker.deleteHorizon() == RecordBatch.NO_TIMESTAMP) {
            return CompactedBatches.withDeleteHorizon(marker, rules.horizonMs());
        }
        return marker.deleteHorizon() <= rules.nowMs() && marker.baseOffset() < rules.markerLimit() ? null : marker;
    }

    private boolean keeps(RecordCursor cursor) {
        if (cursor.offset() >= mappedOffset) {
            return true;
        }
        if (!cursor.hasKey()) {
            return false;
        }
        RecordCursor.Keyed record = cursor.toKeyed();
        if (latest.get(record.key()) > cursor.offset()
                || (record.isTombstone() && cursor.offset() < rules.tombstoneLimit())) {
            return false;
        }
        if (record.isTombstone()) {
            firstTombstoneOffset = Math.min(firstTombstoneOffset, cursor.offset());
        }
        return true;
    }

    private boolean isRemembered(RecordBatch batch) {
        return Arrays.binarySearch(rules.rememberedOffsets(), batch.baseOffset()) >= 0
                || rules.evicted().stream()
                        .anyMatch(group -> batch.baseOffset() >= group.lowestOffset() && group.mayInclude(batch));
    }
}
