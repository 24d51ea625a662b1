package io.millrace.system.micro;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.directory.LogStore;
import io.millrace.storage.io.AppendMethod;
import io.millrace.storage.io.LocalDisk;
import io.millrace.storage.read.Lease;
import io.millrace.storage.segment.LogSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** One partition's log on real files, in the page cache. */
@State(Scope.Thread)
public class LogBenchmark {
    private static final TopicPartition NAME = new TopicPartition("t", 0);
    private static final int FILLED_BYTES = 64 << 20;
    private static final LogSettings SETTINGS = new LogSettings(1 << 30, Long.MAX_VALUE, 4096, Long.MAX_VALUE);

    @Param({"1000", "16000"})
    public int batchBytes;

    @Param({"WRITE", "MMAP"})
    public AppendMethod method;

    private final Random random = new Random(1);
    private Path directory;
    private LogStore store;
    private PartitionLog log;
    private RecordBatch batch;

    @Setup(Level.Iteration)
    public void fill() throws IOException {
        directory = Files.createTempDirectory("millrace-jmh");
        store = LogStore.open(new LocalDisk(method), List.of(directory), 64, InstantSource.system());
        log = store.open(NAME, UUID.randomUUID(), SETTINGS);
        batch = RecordBatch.at(DirectBatches.batch(batchBytes, 1000, Compression.NONE), 0);
        while (log.sizeInBytes() < FILLED_BYTES) {
            append();
        }
    }

    @TearDown(Level.Iteration)
    public void delete() throws IOException {
        store.delete(NAME);
        store.close(-1);
        MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
    }

    /** Short rounds keep it clear of the kernel's limit on dirty pages. */
    @Benchmark
    @Warmup(iterations = 8, time = 200, timeUnit = MILLISECONDS)
    @Measurement(iterations = 8, time = 200, timeUnit = MILLISECONDS)
    public void append() throws IOException {
        log.appendAsLeader(batch, 0);
    }

    /** Finds the batch of a random offset, and checks its CRC. */
    @Benchmark
    public long lookUp() throws IOException {
        try (Lease lease = log.read(random.nextLong(log.endOffset()), log.endOffset(), 1, true)) {
            return lease.nextOffset();
        }
    }
}
