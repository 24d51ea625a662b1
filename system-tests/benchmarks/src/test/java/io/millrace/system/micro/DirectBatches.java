package io.millrace.system.micro;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;

/** Batches for the microbenchmarks, outside the heap as they come from a socket. */
final class DirectBatches {
    private DirectBatches() {}

    /** Half of each value is noise, so it compresses by about half. */
    static ByteBuffer batch(int batchBytes, int recordBytes, Compression compression) {
        var random = new Random(1);
        var builder = new BatchBuilder(compression);
        for (int i = 0; i < batchBytes / recordBytes; i++) {
            var noise = new byte[recordBytes / 2];
            random.nextBytes(noise);
            builder.add(System.currentTimeMillis(), null, Arrays.copyOf(noise, recordBytes), List.of());
        }
        ByteBuffer built = builder.build().bytes();
        return ByteBuffer.allocateDirect(built.remaining()).put(built).flip();
    }
}
