package io.millrace.system.simulation;

import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.storage.SimulatedDisk;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.PartitionDirectory;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;

/** A broker's two log directories, with ways to damage and to inspect their files. */
final class SimDisks {
    static final List<Path> DIRECTORIES = List.of(Path.of("/first"), Path.of("/second"));

    /** A batch's CRC does not cover these bytes, so one replica alone cannot always tell that they have changed. */
    private static final int EPOCH_FROM = 12;

    private static final int EPOCH_TO = 16;

    final SimulatedDisk disk = new SimulatedDisk(DIRECTORIES.toArray(Path[]::new));
    final UUID id;

    private final Random random;
    private final Set<TopicPartition> flipped = new LinkedHashSet<>();
    private Path failed;

    SimDisks(Random random) {
        this.random = random;
        this.id = new UUID(random.nextLong(), random.nextLong());
    }

    /** At most one fails, since a node stops when none is left. */
    void failDirectory() {
        failed = failed != null ? failed : DIRECTORIES.get(random.nextInt(DIRECTORIES.size()));
        disk.fail(failed);
    }

    boolean hasFailedDirectory() {
        return failed != null;
    }

    void repair() {
        disk.repair(random);
        failed = null;
    }

    /**
     * Flips a random bit, once for each partition. With {@code sparesHeaders}, a workload can still parse the segment
     * into batches.
     */
    void flipBit(TopicPartition partition, boolean sparesHeaders) {
        List<Path> segments = segments(partition);
        if (segments.isEmpty() || flipped.contains(partition)) {
            return;
        }
        Path segment = segments.get(random.nextInt(segments.size()));
        var spots = new ArrayList<Integer>();
        int start = 0;
        for (RecordBatch batch : RecordBatches.in(ByteBuffer.wrap(read(segment)))) {
            int inside = random.nextInt(batch.sizeInBytes());
            if (sparesHeaders ? inside >= RecordBatch.HEADER_BYTES : inside < EPOCH_FROM || inside >= EPOCH_TO) {
                spots.add(start + inside);
            }
            start += batch.sizeInBytes();
        }
        if (!spots.isEmpty()) {
            flipped.add(partition);
            flip(segment, spots.get(random.nextInt(spots.size())), random.nextInt(Byte.SIZE));
        }
    }

    void flip(Path segment, int position, int bit) {
        try {
            disk.flip(segment, position, bit);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Cuts a segment short and syncs that. With nothing kept, the file is deleted. */
    void shorten(Path segment, int keptBytes) throws IOException {
        if (keptBytes == 0) {
            disk.delete(segment);
        } else {
            disk.write(segment, Arrays.copyOf(read(segment), keptBytes));
            disk.sync(segment);
        }
        disk.sync(segment.getParent());
    }

    /** Whether the broker has lost data that the cluster may not know of. */
    boolean isImpaired() {
        return hasFailedDirectory() || flipped.stream().anyMatch(this::isDamaged);
    }

    boolean isDamaged(TopicPartition partition) {
        return flipped.contains(partition) && !isIntact(partition);
    }

    /** Checks lengths, CRCs and offsets. A flipped bit in a leader epoch goes unnoticed. */
    boolean isIntact(TopicPartition partition) {
        ByteBuffer bytes = ByteBuffer.wrap(storedBytes(partition));
        for (long offset = -1; bytes.hasRemaining(); ) {
            var batch = RecordBatch.at(bytes, bytes.position());
            if (!batch.isWholeWithin(bytes.remaining())
                    || !batch.isCrcValid()
                    || batch.baseOffset()
                            != (offset >= 0
                                    ? offset
                                    : baseOf(segments(partition).get(0)))) {
                return false;
            }
            offset = batch.nextOffset();
            bytes.position(bytes.position() + batch.sizeInBytes());
        }
        return true;
    }

    /** The partition's files, in every log directory that can be read. */
    List<Path> files(TopicPartition partition) {
        var files = new ArrayList<Path>();
        for (Path directory : DIRECTORIES) {
            Path partitionDirectory = directory.resolve(partition.toString());
            try {
                if (disk.exists(partitionDirectory)) {
                    disk.list(partitionDirectory).forEach(name -> files.add(partitionDirectory.resolve(name)));
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return files;
    }

    /** The names in every log directory that can be read. */
    List<String> directories() {
        var names = new ArrayList<String>();
        for (Path directory : DIRECTORIES) {
            try {
                names.addAll(disk.exists(directory) ? disk.list(directory) : List.of());
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return names;
    }

    /** Whether that partition was created again while a log directory had failed, which may hold an older copy. */
    boolean isSuperseding(String name) {
        return DIRECTORIES.stream()
                .anyMatch(directory -> new PartitionDirectory(disk, directory.resolve(name)).supersedes());
    }

    List<Path> segments(TopicPartition partition) {
        return files(partition).stream()
                .filter(file -> file.toString().endsWith(".log"))
                .toList();
    }

    /** The partition's segments, end to end. */
    byte[] storedBytes(TopicPartition partition) {
        var bytes = new ByteArrayOutputStream();
        segments(partition).forEach(segment -> bytes.writeBytes(read(segment)));
        return bytes.toByteArray();
    }

    private static long baseOf(Path segment) {
        return Long.parseLong(segment.getFileName().toString().replace(".log", ""));
    }

    byte[] read(Path file) {
        try {
            return disk.read(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
