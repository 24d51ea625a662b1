package io.millrace.storage.read;

import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Hides the empty batches of a compacted log from consumers. Some clients never move past a response that has no record
 * for them, and some cannot parse an empty batch between others.
 */
public final class EmptyBatchFilter {
    /** After so many reads without a record, the consumer gets an empty batch to move on by. */
    private static final int MAX_READS = 1000;

    public interface Reader {
        Lease from(long offset) throws IOException;
    }

    private EmptyBatchFilter() {}

    public static Lease read(Reader reader, EmptyBatchTails emptyTails, long offset, long limitOffset, int maxCopyBytes)
            throws IOException {
        long from = offset;
        for (int reads = 1; ; reads++) {
            Lease lease = reader.from(from);
            ByteBuffer bytes = lease.bytes();
            RecordBatch lastSkipped = null;
            while (bytes.hasRemaining() && !hasRecordFrom(current(bytes), from, emptyTails)) {
                lastSkipped = take(bytes);
            }
            if (lastSkipped == null) {
                return withoutEmptyBatches(lease, maxCopyBytes);
            }
            from = lastSkipped.nextOffset();
            if (from >= limitOffset || reads == MAX_READS) {
                return new Lease(lastSkipped.bytes(), from, lease::close);
            }
            lease.close();
        }
    }

    /** Expects the lease's first batch to have records. */
    private static Lease withoutEmptyBatches(Lease lease, int maxCopyBytes) {
        ByteBuffer bytes = lease.bytes();
        long nextOffset = -1;
        while (bytes.hasRemaining() && !isEmpty(current(bytes))) {
            nextOffset = take(bytes).nextOffset();
        }
        if (!bytes.hasRemaining()) {
            return lease;
        }
        ByteBuffer leading = bytes.slice(0, bytes.position());
        if (leading.remaining() >= maxCopyBytes) {
            return new Lease(leading, nextOffset, lease::close);
        }
        try (lease) {
            ByteBuffer copy =
                    ByteBuffer.allocate(Math.min(maxCopyBytes, bytes.limit())).put(leading);
            while (bytes.hasRemaining() && current(bytes).sizeInBytes() <= copy.remaining()) {
                RecordBatch batch = take(bytes);
                if (!isEmpty(batch)) {
                    copy.put(batch.bytes());
                    nextOffset = batch.nextOffset();
                }
            }
            return new Lease(copy.flip().asReadOnlyBuffer(), nextOffset, () -> {});
        }
    }

    private static boolean hasRecordFrom(RecordBatch batch, long offset, EmptyBatchTails emptyTails) {
        if (batch.recordCount() == 0 || offset <= batch.baseOffset() || !batch.isCompacted()) {
            return !isEmpty(batch);
        }
        return batch.compression() == Compression.NONE
                ? EmptyBatchTails.hasRecordFrom(batch, offset)
                : !emptyTails.contains(offset);
    }

    private static boolean isEmpty(RecordBatch batch) {
        return batch.recordCount() == 0;
    }

    private static RecordBatch current(ByteBuffer bytes) {
        return RecordBatch.at(bytes, bytes.position());
    }

    private static RecordBatch take(ByteBuffer bytes) {
        RecordBatch batch = current(bytes);
        bytes.position(bytes.position() + batch.sizeInBytes());
        return batch;
    }
}
