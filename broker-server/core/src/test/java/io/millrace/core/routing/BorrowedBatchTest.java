package io.millrace.core.routing;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

class BorrowedBatchTest {
    private static final ByteString BATCH = ByteString.copyFrom(new BatchBuilder(Compression.NONE)
            .add(1, null, new byte[1000], List.of())
            .build()
            .bytes());

    @Test
    void aBatchInsideARequestIsStampedInPlaceAndRestored() {
        ByteString padding = ByteString.copyFromUtf8("padding");
        ByteString original = padding.concat(BATCH).concat(padding);
        ByteString request = ByteString.copyFrom(original.toByteArray());
        ByteString batch = request.substring(padding.size(), padding.size() + BATCH.size());

        var borrowed = new BorrowedBatch(batch);
        stamp(borrowed);
        assertThat(RecordBatch.at(batch.asReadOnlyByteBuffer().slice(), 0).baseOffset())
                .isEqualTo(42);

        borrowed.restore();
        assertThat(request.toByteArray()).isEqualTo(original.toByteArray());
    }

    @Test
    void aBatchThatIsNotInOneArrayIsCopied() {
        ByteString inPieces =
                ByteString.copyFrom(BATCH.substring(0, 500).toByteArray()).concat(BATCH.substring(500));
        for (ByteString batch : List.of(inPieces, UnsafeByteOperations.unsafeWrap(BATCH.asReadOnlyByteBuffer()))) {
            byte[] original = batch.toByteArray();
            var borrowed = new BorrowedBatch(batch);
            assertThat(borrowed.bytes()).isEqualTo(ByteBuffer.wrap(original));

            stamp(borrowed);
            assertThat(batch.toByteArray()).isEqualTo(original);
        }
    }

    @Test
    void bytesTooFewForAHeaderAreLeftForValidationToRefuse() {
        for (int size : new int[] {0, RecordBatch.HEADER_BYTES - 1}) {
            var borrowed = new BorrowedBatch(BATCH.substring(0, size));
            borrowed.restore();
            assertThat(borrowed.bytes().remaining()).isEqualTo(size);
        }
    }

    private static void stamp(BorrowedBatch borrowed) {
        var batch = RecordBatch.at(borrowed.bytes(), 0);
        batch.stampAppendTime(7);
        batch.stamp(42, 3);
    }
}
