package io.millrace.storage.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.storage.Cleaning;
import io.millrace.storage.CompactionGoals;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.SimulatedDisk;
import io.millrace.storage.TestStore;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class EmptyBatchTailsTest {
    private static final Path DIRECTORY = Path.of("/data");

    @Test
    void aWarmedUpReadSkipsACompressedBatchThatHasNothingLeftForIt() throws IOException {
        PartitionLog log = new TestStore(new SimulatedDisk(DIRECTORY), DIRECTORY).log();
        log.appendAsLeader(Cleaning.keyed(new BatchBuilder(Compression.GZIP), 1000, "a=1", "b=1", "c=1"), 0);
        log.appendAsLeader(Cleaning.keyed(new BatchBuilder(Compression.GZIP), 1000, "c=2"), 0);
        log.roll();
        Cleaning.commitAndFlush(log);
        Cleaning.compact(log, new CompactionGoals(Cleaning.COMPACT, 0, 0), 1 << 20);

        assertThat(firstBatchFrom(log, 1)).isZero();
        assertThat(firstBatchFrom(log, 2)).isEqualTo(3);
    }

    private static long firstBatchFrom(PartitionLog log, long offset) throws IOException {
        log.warmUp(offset, 1).run();
        try (Lease lease = log.readRecords(offset, log.endOffset(), 1, true, 0)) {
            return RecordBatch.at(lease.bytes(), 0).baseOffset();
        }
    }
}
