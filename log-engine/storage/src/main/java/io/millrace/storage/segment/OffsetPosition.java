package io.millrace.storage.segment;

import io.millrace.records.RecordBatch;
import java.nio.file.Path;

/** A place in a segment where a batch starts, or the last one ends. */
public record OffsetPosition(long offset, int position) {
    public OffsetPosition after(RecordBatch batch) {
        return new OffsetPosition(batch.nextOffset(), position + batch.sizeInBytes());
    }

    public boolean isWithin(long maxOffset, long maxPosition) {
        return offset <= maxOffset && position <= maxPosition;
    }

    /** Throws unless this header can be that of the batch here, in a file of that size. */
    public void check(RecordBatch header, Path file, long fileSize) throws CorruptLogException {
        if (!header.isWholeWithin(fileSize - position)) {
            throw new CorruptLogException(file, position, "there is no whole batch for offset " + offset);
        }
        if (header.baseOffset() != offset) {
            throw new CorruptLogException(
                    file, position, "the batch has offset " + header.baseOffset() + " instead of " + offset);
        }
    }

    /** Throws if the batch here is damaged. Its CRC does not cover its leader epoch. */
    public void checkContents(RecordBatch batch, Path file, int leaderEpoch) throws CorruptLogException {
        if (!batch.isCrcValid()) {
            throw new CorruptLogException(file, position, "the batch at offset " + offset + " fails its CRC");
        }
        if (batch.leaderEpoch() != leaderEpoch) {
            throw new CorruptLogException(
                    file, position, "the batch has leader epoch " + batch.leaderEpoch() + " instead of " + leaderEpoch);
        }
    }
}
