package io.millrace.system.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.SimulatedDisk;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.directory.LogStore;
import io.millrace.storage.read.Lease;
import io.millrace.storage.segment.CorruptLogException;
import io.millrace.storage.segment.LogSettings;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/**
 * Fuzzes recovery: the input is a list of damage to the files of a closed log. The log must then open, serve only what
 * was written, report any loss, and take writes again.
 */
public final class RecoveryTarget {
    private static final Path DIRECTORY = Path.of("/data");
    private static final TopicPartition PARTITION = new TopicPartition("t", 0);
    private static final UUID TOPIC_ID = new UUID(1, 2);
    private static final LogSettings SETTINGS = new LogSettings(500, Long.MAX_VALUE, 150, Long.MAX_VALUE);
    private static final int BATCHES = 20;
    private static final int DAMAGE_STEP_BYTES = 5;

    /**
     * The position in a batch from which bytes are compared. The CRC does not cover the leader epoch, which lies before
     * it.
     */
    private static final int MAGIC_AT = 16;

    private RecoveryTarget() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        var disk = new SimulatedDisk(DIRECTORY);
        List<RecordBatch> written = write(disk);
        List<Path> files = filesOf(disk);
        for (ByteBuffer script = ByteBuffer.wrap(input); script.remaining() >= DAMAGE_STEP_BYTES; ) {
            damageFile(disk, files, script);
        }

        LogStore store = start(disk);
        PartitionLog log = store.open(PARTITION, TOPIC_ID, SETTINGS);
        boolean seemsWhole = store.cleanShutdownEpoch() >= 0 && !store.hasLostData();
        assertThat(log.endOffset()).isBetween(seemsWhole ? BATCHES : 0L, (long) BATCHES);
        for (long offset = log.startOffset(); offset < log.endOffset(); offset++) {
            expect(log, offset, written.get((int) offset));
        }

        long end = log.endOffset();
        log.appendAsLeader(batchAt(1), Integer.MAX_VALUE);
        store.close(1);
        LogStore again = start(disk);
        assertThat(again.hasLostData()
                        || again.open(PARTITION, TOPIC_ID, SETTINGS).endOffset() == end + 1)
                .isTrue();
    }

    static List<byte[]> seeds() {
        return IntStream.range(0, 64)
                .mapToObj(n -> new byte[] {(byte) (n / 4), (byte) n, 0, (byte) (3 * n), 1})
                .toList();
    }

    private static void damageFile(SimulatedDisk disk, List<Path> files, ByteBuffer script) throws IOException {
        Path file = files.get(Math.floorMod(script.get(), files.size()));
        int kind = Math.floorMod(script.get(), 6);
        int place = Short.toUnsignedInt(script.getShort());
        byte value = script.get();
        byte[] bytes = disk.exists(file) ? disk.read(file) : new byte[0];
        int position = place % Math.max(1, bytes.length);
        switch (kind) {
            case 0 -> {
                disk.delete(file);
                return;
            }
            case 1 -> bytes = Arrays.copyOf(bytes, position);
            case 2 -> bytes = Arrays.copyOf(bytes, bytes.length + place % 200);
            case 3 -> Arrays.fill(bytes, position, bytes.length, value);
            case 4 -> Arrays.fill(bytes, position, Math.min(bytes.length, position + 1), value);
            default -> {
                Path other = files.get(Math.floorMod(value, files.size()));
                bytes = disk.exists(other) ? disk.read(other) : bytes;
            }
        }
        disk.write(file, bytes);
    }

    private static void expect(PartitionLog log, long offset, RecordBatch written) throws IOException {
        try (Lease lease = log.read(offset, Long.MAX_VALUE, 1, true)) {
            assertThat(RecordBatch.at(lease.bytes(), 0).baseOffset()).isEqualTo(offset);
            assertThat(lease.bytes().position(MAGIC_AT))
                    .isEqualTo(written.bytes().position(MAGIC_AT));
        } catch (CorruptLogException damage) {
            assertThat(CorruptLogException.damagedSegment(damage)).isPresent();
        }
    }

    private static List<RecordBatch> write(SimulatedDisk disk) throws IOException {
        LogStore store = start(disk);
        PartitionLog log = store.open(PARTITION, TOPIC_ID, SETTINGS);
        var written = new ArrayList<RecordBatch>();
        for (int offset = 0; offset < BATCHES; offset++) {
            written.add(batchAt(offset));
            log.appendAsLeader(written.get(offset), offset / 3);
            log.prepareFlush(false).run();
        }
        store.close(1);
        return written;
    }

    /** Transactions of three batches, which abort and commit by turns. */
    private static RecordBatch batchAt(int offset) {
        return offset % 4 == 3
                ? new Marker(7, (short) 0, offset % 8 == 7, 0).toBatch(offset)
                : new BatchBuilder(Compression.NONE)
                        .producer(7, (short) 0, offset - offset / 4)
                        .transactional()
                        .add(offset, null, ("value " + offset).getBytes(UTF_8), List.of())
                        .build();
    }

    private static LogStore start(SimulatedDisk disk) throws IOException {
        LogStore store = LogStore.open(disk, List.of(DIRECTORY), 3, () -> Instant.EPOCH);
        for (TopicPartition partition : store.found()) {
            store.recover(partition);
        }
        return store;
    }

    private static List<Path> filesOf(SimulatedDisk disk) throws IOException {
        var files = new ArrayList<Path>();
        for (Path directory : List.of(DIRECTORY, DIRECTORY.resolve(PARTITION.toString()))) {
            disk.list(directory).stream()
                    .map(directory::resolve)
                    .filter(path -> !disk.isDirectory(path))
                    .forEach(files::add);
        }
        return files;
    }
}
