package io.millrace.records;

import static io.millrace.records.Batches.NOW_MS;
import static io.millrace.records.Batches.RULES;
import static io.millrace.records.Batches.assertRefused;
import static io.millrace.records.Batches.withPayload;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.ZstdOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.xerial.snappy.Snappy;

class CompressionTest {
    private static final int MIB = 1 << 20;

    @Test
    void snappyMayComeAsOneRawBlock() throws IOException {
        var plain = RecordBatch.at(Batches.two(Compression.NONE), 0);
        var records = new byte[plain.payload().remaining()];
        plain.payload().get(records);

        RecordBatch batch =
                BatchValidator.validate(withPayload(Compression.SNAPPY, 2, Snappy.compress(records)), RULES, NOW_MS);

        assertThat(Batches.read(batch)).isEqualTo(Batches.read(plain));
    }

    @Test
    void aSnappyBlocksClaimedSizeIsChecked() {
        byte[] claimsOneGibibyte = {-128, -128, -128, -128, 4, 0, 0};
        ByteBuffer framed = Batches.two(Compression.SNAPPY).putInt(RecordBatch.HEADER_BYTES + 16, Integer.MAX_VALUE);

        assertRefused(
                withPayload(Compression.SNAPPY, 1, claimsOneGibibyte),
                BatchFault.INVALID_RECORD,
                "cannot be decompressed");
        assertRefused(Batches.resealed(framed), BatchFault.INVALID_RECORD, "does not fit");
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void garbageIsNotACompressedStream(Compression compression) {
        var garbage = new byte[100];
        new Random(1).nextBytes(garbage);

        assertRefused(withPayload(compression, 1, garbage), BatchFault.INVALID_RECORD, "cannot be decompressed");
    }

    @Test
    void aBatchLargerThanTheHeapIsStreamed() throws IOException {
        assertThat(BatchValidator.validate(zeros(6, 50 * MIB), RULES, NOW_MS).recordCount())
                .isEqualTo(6);
    }

    @Test
    void decompressionBombsAreRefused() throws IOException {
        var rules = new BatchRules(8 * MIB, TimestampType.CREATE_TIME, 0, 0, false, null);
        byte[] claims80Mebibytes = Arrays.copyOf(new byte[] {-128, -128, -128, 40}, 4 * MIB);

        assertRefused(
                withPayload(Compression.SNAPPY, 1, claims80Mebibytes), rules, BatchFault.TOO_LARGE, "A snappy block");
        assertRefused(zeros(1, 65 * MIB), BatchFault.TOO_LARGE, "A decompressed record");
        assertRefused(zeros(11, 50 * MIB), BatchFault.TOO_LARGE, "The decompressed batch");
    }

    /** Records whose values are zeros, compressed as they are made. */
    private static ByteBuffer zeros(int count, int valueBytes) throws IOException {
        var payload = new ByteArrayOutputStream();
        var chunk = new byte[MIB];
        try (var out = new ZstdOutputStream(payload, 1)) {
            for (int index = 0; index < count; index++) {
                out.write(fourByteVarint(valueBytes + 9));
                out.write(new byte[] {0, 0, (byte) (2 * index), 1});
                out.write(fourByteVarint(valueBytes));
                for (int written = 0; written < valueBytes; written += MIB) {
                    out.write(chunk);
                }
                out.write(0);
            }
        }
        return withPayload(Compression.ZSTD, count, payload.toByteArray());
    }

    private static byte[] fourByteVarint(int value) {
        int zigzag = 2 * value;
        return new byte[] {
            (byte) (zigzag | 0x80), (byte) ((zigzag >> 7) | 0x80), (byte) ((zigzag >> 14) | 0x80), (byte) (zigzag >> 21)
        };
    }
}
