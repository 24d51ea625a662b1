package io.millrace.core.link.copy;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.BatchBuilder;
import io.millrace.records.CompactedBatches;
import io.millrace.records.Compression;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CopiedBatchesTest {
    private static final int OWN_EPOCH = 100;

    @Test
    void batchesThatContinueTheLogAreNotCopiedAndACutOneIsLeftOut() {
        ByteBuffer fetched = join(batch(5, 1), batch(7, 2), batch(9, 2));
        ByteBuffer whole =
                CopiedBatches.whole(fetched.limit(fetched.limit() - 1)).value();

        assertThat(CopiedBatches.continuing(whole, 5, 1, OWN_EPOCH).value())
                .isSameAs(whole)
                .isEqualTo(join(batch(5, 1), batch(7, 2)));
    }

    @Test
    void offsetsThatCompactionHasRemovedAreFilledInTheEpochBefore() {
        long far = 3L * Integer.MAX_VALUE / 2;

        assertThat(describe(CopiedBatches.continuing(join(batch(8, 2), batch(far, 3)), 5, 1, OWN_EPOCH)
                        .value()))
                .containsExactly(
                        "5-8 epoch 1: 0",
                        "8-10 epoch 2: 2",
                        "10-2147483657 epoch 2: 0",
                        "2147483657-" + far + " epoch 2: 0",
                        far + "-" + (far + 2) + " epoch 3: 2");
    }

    @Test
    void aMarkerThatKafkaHasEmptiedBecomesAnAbort() {
        RecordBatch marker = new Marker(7, (short) 3, true, 1).toBatch(0);
        marker.stamp(5, 1);

        ByteBuffer copied = CopiedBatches.continuing(join(CompactedBatches.emptied(marker)), 5, 1, OWN_EPOCH)
                .value();

        assertThat(describe(copied)).containsExactly("5-6 epoch 1: 1");
        assertThat(Marker.of(RecordBatch.at(copied, 0))).isEqualTo(new Marker(7, (short) 3, false, 0));
    }

    @Test
    void theBatchesBeforeADamagedOneAreCopiedAndThenItIsNamed() {
        RecordBatch damaged = batch(7, 1);
        damaged.bytes().put(damaged.sizeInBytes() - 2, (byte) '!');

        assertThat(describe(CopiedBatches.continuing(join(batch(5, 1), damaged), 5, 1, OWN_EPOCH)
                        .value()))
                .containsExactly("5-7 epoch 1: 2");
        assertThat(CopiedBatches.continuing(join(damaged), 7, 1, OWN_EPOCH).message())
                .isEqualTo("The source's batch at offset 7 is damaged.");
    }

    @Test
    void recordsThatOverlapTheLogOrHaveAnImpossibleEpochAreRefused() {
        assertThat(CopiedBatches.continuing(join(batch(4, 1)), 5, 1, OWN_EPOCH).message())
                .contains("overlaps the copy");
        assertThat(CopiedBatches.continuing(join(batch(5, 0)), 5, 1, OWN_EPOCH).message())
                .contains("has leader epoch 0");
        assertThat(CopiedBatches.continuing(join(batch(5, OWN_EPOCH)), 5, 1, OWN_EPOCH)
                        .message())
                .contains("has leader epoch 100");
    }

    @Test
    void anOldRecordFormatIsNamedOnceTheCopyReachesIt() {
        // Offset, size, CRC, magic 1, attributes, timestamp, and neither key nor value.
        ByteBuffer message = ByteBuffer.allocate(34)
                .putLong(7)
                .putInt(22)
                .putInt(0)
                .put((byte) 1)
                .put((byte) 0)
                .putLong(0)
                .putInt(-1)
                .putInt(-1)
                .flip();
        ByteBuffer mixed = ByteBuffer.allocate(200)
                .put(batch(5, 1).bytes())
                .put(message.duplicate())
                .flip();

        assertThat(describe(CopiedBatches.whole(mixed).value())).containsExactly("5-7 epoch 1: 2");
        assertThat(CopiedBatches.whole(message).message()).contains("format from before Kafka 0.11");
    }

    private static RecordBatch batch(long offset, int epoch) {
        RecordBatch batch = new BatchBuilder(Compression.NONE)
                .add(1, null, new byte[] {1}, List.of())
                .add(2, null, new byte[] {2}, List.of())
                .build();
        batch.stamp(offset, epoch);
        return batch;
    }

    private static ByteBuffer join(RecordBatch... batches) {
        ByteBuffer all = ByteBuffer.allocate(
                Stream.of(batches).mapToInt(RecordBatch::sizeInBytes).sum());
        Stream.of(batches).forEach(batch -> all.put(batch.bytes()));
        return all.flip();
    }

    private static List<String> describe(ByteBuffer batches) {
        var lines = new ArrayList<String>();
        RecordBatches.in(batches)
                .forEach(batch -> lines.add(batch.baseOffset() + "-" + batch.nextOffset() + " epoch "
                        + batch.leaderEpoch() + ": " + batch.recordCount()));
        return lines;
    }
}
