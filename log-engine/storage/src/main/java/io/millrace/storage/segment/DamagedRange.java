package io.millrace.storage.segment;

import static java.util.Objects.requireNonNull;

import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A range of a segment that does not hold the batches that it should. It may be empty, if the file is too short.
 *
 * @param leaderEpoch the likeliest, for a log whose epochs are being rebuilt
 * @param restoredHead the corrected header, or all of a marker, if the range is one batch whose CRC proves the
 *     correction
 * @param producerId as the header says, if the range is one batch; else {@link #ANY_PRODUCER}
 */
public record DamagedRange(
        OffsetPosition from,
        OffsetPosition to,
        int leaderEpoch,
        @Nullable ByteBuffer restoredHead,
        long producerId) {
    static final long ANY_PRODUCER = Long.MIN_VALUE;

    public @Nullable RecordBatch restoredHeader() {
        return restoredHead == null ? null : RecordBatch.at(restoredHead, 0);
    }

    int sizeInBytes() {
        return to.position() - from.position();
    }

    public boolean mayBeOf(long id) {
        return producerId == ANY_PRODUCER || producerId == id;
    }

    public boolean mayHoldMarker() {
        return restoredHead == null && (producerId == ANY_PRODUCER || sizeInBytes() == Marker.BATCH_BYTES);
    }

    DamagedRange inEpoch(int epoch) {
        if (restoredHead != null) {
            RecordBatch.at(restoredHead, 0).stamp(from.offset(), epoch);
        }
        return new DamagedRange(from, to, epoch, restoredHead, producerId);
    }

    /** Reads the batch, with its header corrected. */
    public RecordBatch restore(SegmentFile file) throws IOException {
        ByteBuffer head = requireNonNull(restoredHead);
        ByteBuffer bytes = ByteBuffer.allocate(sizeInBytes());
        try (SegmentFile.Use use = file.use()) {
            use.file().read(from.position(), bytes);
        }
        RecordBatch batch = RecordBatch.at(bytes.put(0, head, 0, head.limit()).clear(), 0);
        if (!batch.isCrcValid()) {
            throw new CorruptLogException(file.path(), from.position(), "the batch has changed again");
        }
        return batch;
    }
}
