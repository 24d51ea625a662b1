package io.millrace.core.routing;

import com.google.protobuf.ByteOutput;
import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.millrace.records.RecordBatch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/**
 * A writable view of a batch in a {@link ByteString}, for validation and the append. Those change only the batch's header,
 * so saving the header does what a copy of the batch would. Nobody else may read the bytes until {@link #restore}.
 */
public final class BorrowedBatch {
    private final ByteBuffer bytes;
    private final byte[] header;

    public BorrowedBatch(ByteString batch) {
        bytes = writableViewOf(batch);
        header = new byte[Math.min(RecordBatch.HEADER_BYTES, batch.size())];
        bytes.get(0, header);
    }

    public ByteBuffer bytes() {
        return bytes.duplicate();
    }

    /** Makes the bytes what the producer sent. */
    public void restore() {
        bytes.put(0, header);
    }

    /** A copy, if the bytes are not in one array. */
    private static ByteBuffer writableViewOf(ByteString batch) {
        var finder = new ArrayFinder();
        try {
            UnsafeByteOperations.unsafeWriteTo(batch, finder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return finder.last.remaining() == batch.size() ? finder.last : ByteBuffer.wrap(batch.toByteArray());
    }

    /** Protobuf shows a ByteString's own array only to {@code writeLazy}. */
    private static final class ArrayFinder extends ByteOutput {
        ByteBuffer last = ByteBuffer.allocate(0);

        @Override
        public void writeLazy(byte[] array, int offset, int length) {
            last = ByteBuffer.wrap(array).slice(offset, length);
        }

        @Override
        public void writeLazy(ByteBuffer piece) {}

        @Override
        public void write(byte piece) {}

        @Override
        public void write(byte[] piece, int offset, int length) {}

        @Override
        public void write(ByteBuffer piece) {}
    }
}
