package io.millrace.system.micro;

import io.millrace.records.BatchRules;
import io.millrace.records.BatchValidator;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.records.TimestampType;
import java.nio.ByteBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** The CRC and every record of a 16 kB batch. */
@State(Scope.Thread)
public class ValidationBenchmark {
    private static final BatchRules RULES =
            new BatchRules(1 << 20, TimestampType.CREATE_TIME, Long.MAX_VALUE, Long.MAX_VALUE, false, null);

    @Param({"100", "1000"})
    public int recordBytes;

    @Param({"NONE", "LZ4", "ZSTD"})
    public Compression compression;

    private ByteBuffer batch;

    @Setup
    public void build() {
        batch = DirectBatches.batch(16_000, recordBytes, compression);
    }

    @Benchmark
    public RecordBatch validate() {
        return BatchValidator.validate(batch, RULES, 0);
    }
}
