package io.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.RecordBatch;
import io.millrace.storage.directory.LogStore;
import io.millrace.storage.io.AppendMethod;
import io.millrace.storage.io.LocalDisk;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.read.Lease;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Real mappings, of more segments than the kernel's default limit of 65,530 would allow at once. */
@EnabledOnOs(OS.LINUX)
@Tag("slow")
class ManySegmentsTest {
    private static final int SEGMENTS = 100_000;

    /** Low enough for any limit on open files. */
    private static final int MAX_OPEN = 400;

    @TempDir
    Path directory;

    @Test
    void everyOffsetIsServedWithinTheBoundThoughNoReaderLetsGo() throws IOException {
        var partitionDirectory =
                new PartitionDirectory(new LocalDisk(AppendMethod.WRITE), directory.resolve(Logs.PARTITION.toString()));
        Files.createDirectory(partitionDirectory.path());
        partitionDirectory.writeTopicId(Logs.TOPIC_ID);
        for (long offset = 0; offset < SEGMENTS; offset++) {
            RecordBatch batch = Logs.batch(Logs.valueAt(offset));
            batch.stamp(offset, 0);
            try (var file = FileChannel.open(
                    partitionDirectory.segment(offset), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                file.write(batch.bytes());
            }
        }
        LogStore store = LogStore.open(partitionDirectory.disk(), List.of(directory), MAX_OPEN, InstantSource.system());
        PartitionLog log = store.open(Logs.PARTITION, Logs.TOPIC_ID, Logs.ONE_SEGMENT);

        var held = new ArrayList<Lease>();
        for (long offset = 0; offset < SEGMENTS; offset++) {
            held.add(log.readRecords(offset, SEGMENTS, 1000, true, 0));
            assertThat(Logs.read(log, offset, SEGMENTS, 1000, true)).containsExactly(Logs.valueAt(offset));
        }

        assertThat(mappedFiles()).isEqualTo(MAX_OPEN + MAX_OPEN / 2);
        assertThat(held.get(SEGMENTS - 1).isEmpty()).isTrue();
        held.forEach(Lease::close);
        try (Lease lease = log.readRecords(SEGMENTS - 1, SEGMENTS, 1000, true, 0)) {
            assertThat(lease.nextOffset()).isEqualTo(SEGMENTS);
        }
        store.delete(Logs.PARTITION);
        assertThat(mappedFiles()).isZero();
    }

    private long mappedFiles() throws IOException {
        return MappingTest.mappedFiles(directory);
    }
}
