package io.millrace.storage.inspect;

import io.millrace.records.RecordBatch;
import io.millrace.storage.LogDirCheckpoint;
import io.millrace.storage.LogState;
import io.millrace.storage.io.AppendMethod;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.LocalDisk;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.io.SideFile;
import io.millrace.storage.producer.ActiveProducer;
import io.millrace.storage.producer.ProducerMemory;
import io.millrace.storage.segment.CorruptLogException;
import io.millrace.storage.segment.OffsetPosition;
import io.millrace.storage.segment.SegmentIndex;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Reads the small files beside the segments for a tool, with the readers that a node uses. It changes nothing. */
public final class SideFileInspector {
    private static final Disk DISK = new LocalDisk(AppendMethod.WRITE);

    public enum Kind {
        SEGMENT,
        INDEX,
        SNAPSHOT,
        TOPIC_ID,
        CHECKPOINT,
        OTHER
    }

    /** Where the batch with this first offset starts. */
    public record IndexEntry(long offset, int position) {}

    public record AbortedRange(long producerId, long firstOffset, long markerOffset) {}

    public record Index(List<IndexEntry> entries, List<AbortedRange> aborts) {}

    public record Checkpointed(String partition, UUID topicId, long startOffset, long flushPoint, long highWatermark) {}

    private SideFileInspector() {}

    /** Judges by the file's name. A {@code .damaged} file counts as a segment. */
    public static Kind kindOf(Path file) {
        String name = String.valueOf(file.getFileName());
        if (name.endsWith(PartitionDirectory.SEGMENT) || name.endsWith(PartitionDirectory.DAMAGED)) {
            return Kind.SEGMENT;
        }
        if (name.endsWith(PartitionDirectory.INDEX)) {
            return Kind.INDEX;
        }
        if (name.endsWith(PartitionDirectory.SNAPSHOT)) {
            return Kind.SNAPSHOT;
        }
        if (name.equals(PartitionDirectory.TOPIC_ID)) {
            return Kind.TOPIC_ID;
        }
        return name.equals(LogDirCheckpoint.FILE) ? Kind.CHECKPOINT : Kind.OTHER;
    }

    public static Index index(Path file) throws IOException {
        SegmentIndex index = readIndex(file);
        return new Index(
                index.entries().stream()
                        .map(entry -> new IndexEntry(entry.offset(), entry.position()))
                        .toList(),
                index.transactions().aborts().stream()
                        .map(abort -> new AbortedRange(abort.producerId(), abort.firstOffset(), abort.markerOffset()))
                        .toList());
    }

    /**
     * The entries of the index that do not match its segment. The segment may have grown since the index was written.
     */
    public static List<String> mismatches(Path indexFile) throws IOException {
        SegmentIndex index = readIndex(indexFile);
        var mismatches = new ArrayList<String>();
        try (var segment = new SegmentInspector(directoryOf(indexFile).segment(offsetOf(indexFile)))) {
            for (OffsetPosition entry : index.entries()) {
                RecordBatch header = segment.headerAt(entry.position());
                if (header == null || header.baseOffset() != entry.offset()) {
                    mismatches.add("Offset " + entry.offset() + " does not start at position " + entry.position());
                }
            }
            RecordBatch last = segment.headerAt(index.lastBatch().position());
            if (last == null || !index.endsWith(last)) {
                mismatches.add("The last batch that it covers is not at position "
                        + index.lastBatch().position());
            }
        }
        return mismatches;
    }

    public static List<ActiveProducer> producers(Path snapshot) throws IOException {
        return intact(LogState.read(new ProducerMemory(Long.MAX_VALUE), directoryOf(snapshot), offsetOf(snapshot)))
                .producers()
                .describe(0, Long.MAX_VALUE);
    }

    public static UUID topicId(Path file) throws IOException {
        return intact(directoryOf(file).readTopicIdFile());
    }

    public static List<Checkpointed> checkpoint(Path file) throws IOException {
        intact(SideFile.CHECKPOINT.read(DISK, file));
        var partitions = new ArrayList<Checkpointed>();
        LogDirCheckpoint.read(DISK, directoryOf(file).path())
                .entries()
                .forEach((name, entry) -> partitions.add(new Checkpointed(
                        name.toString(),
                        entry.topicId(),
                        entry.startOffset(),
                        entry.flushPoint(),
                        entry.highWatermark())));
        return partitions;
    }

    private static SegmentIndex readIndex(Path file) throws IOException {
        return intact(SegmentIndex.read(directoryOf(file), offsetOf(file)));
    }

    private static PartitionDirectory directoryOf(Path file) {
        return new PartitionDirectory(
                DISK, Objects.requireNonNull(file.toAbsolutePath().getParent()));
    }

    private static long offsetOf(Path file) throws IOException {
        return PartitionDirectory.offsetInName(file)
                .orElseThrow(() -> new IOException("it needs the name that the node gave it, an offset of 20 digits"));
    }

    private static <T> T intact(@Nullable T contents) throws IOException {
        if (contents == null) {
            throw new CorruptLogException("it is damaged, renamed, or not written by Millrace");
        }
        return contents;
    }
}
