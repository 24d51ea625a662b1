package io.millrace.storage;

import io.millrace.records.CompactedBatches;
import io.millrace.records.RecordBatch;
import io.millrace.storage.segment.CorruptLogException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;

/** Checks that appended batches are intact, continue the log's offsets, and never lower the leader epoch. */
final class AppendValidator {
    private final Path directory;
    private long offset;
    private int epoch;

    AppendValidator(Path directory, long endOffset, int lastEpoch) {
        this.directory = directory;
        this.offset = endOffset;
        this.epoch = lastEpoch;
    }

    /**
     * Checks batches from the leader, and returns them ready to be appended. The first may be an empty batch that
     * starts below the log end offset, if this follower copied some of its offsets before the leader compacted them.
     * That batch is shortened.
     */
    List<ByteBuffer> validate(ByteBuffer batches) throws CorruptLogException {
        ByteBuffer rest = batches.slice();
        var first = RecordBatch.at(rest, 0);
        if (!first.isWholeWithin(rest.limit())
                || !first.isGap()
                || first.baseOffset() >= offset
                || first.nextOffset() <= offset
                || !first.isCrcValid()) {
            return List.of(check(rest));
        }
        RecordBatch shortened =
                CompactedBatches.gap(offset, first.nextOffset(), first.leaderEpoch(), first.maxTimestamp());
        return List.of(check(shortened.bytes()), check(rest.position(first.sizeInBytes())));
    }

    void checkEpoch(int next) throws CorruptLogException {
        if (next < epoch) {
            throw refusal("leader epoch " + next + " after " + epoch);
        }
        epoch = next;
    }

    private ByteBuffer check(ByteBuffer batches) throws CorruptLogException {
        for (int position = batches.position(); position < batches.limit(); ) {
            var batch = RecordBatch.at(batches, position);
            if (!batch.isWholeWithin(batches.limit() - position) || !batch.isCrcValid()) {
                throw refusal("a damaged batch at offset " + offset);
            }
            if (batch.baseOffset() != offset) {
                throw refusal("offset " + batch.baseOffset() + " in the place of " + offset);
            }
            checkEpoch(batch.leaderEpoch());
            offset = batch.nextOffset();
            position += batch.sizeInBytes();
        }
        return batches;
    }

    private CorruptLogException refusal(String what) {
        return new CorruptLogException("Cannot append " + what + " to " + directory);
    }
}
