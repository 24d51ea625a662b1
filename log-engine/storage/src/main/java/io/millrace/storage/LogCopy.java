package io.millrace.storage;

import static java.util.Objects.requireNonNull;

import io.millrace.storage.io.DiskFile;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.io.LogDirSpace;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.io.RelocatableDisk;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.SegmentFile;
import io.millrace.storage.segment.Segments;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A copy of a log's files in another log directory, made while the log is in use. The log's owner prepares a
 * {@link Step} and the I/O pool runs it, one at a time. A segment that is truncated, compacted or repaired is another
 * {@link Segment} afterwards, and is copied again; so is a side file that changes.
 */
public final class LogCopy {
    private static final int CHUNK_BYTES = 256 << 10;

    /** Bounds the segments of a step, and its side files, since each costs an fsync. */
    private static final int MAX_FILES_PER_STEP = 128;

    private static final int MAX_FILES_OF_SMALL_STEP = 16;
    private static final int MAX_BYTES_OF_SMALL_STEP = 1 << 20;

    private final PartitionLog log;
    private final RelocatableDisk ownDisk;
    private final PartitionDirectory source;
    private final Segments segments;
    private final PartitionDirectory future;
    private final LogDirSpace space;
    private final Set<String> changedSideFiles = ConcurrentHashMap.newKeySet();

    /** The side files that are left to copy, and how far each has come. */
    private final NavigableMap<String, Long> pendingSideFiles = new TreeMap<>();

    private final NavigableMap<Long, Extent> copied = new TreeMap<>();
    private final Set<Path> unsynced = new TreeSet<>();
    private boolean isListed;
    private long writtenBytes;
    private volatile long sizeBytes;
    private volatile long offsetLag;
    private volatile boolean isClosed;

    /** The first bytes of a segment. {@code ageMs} is the time for its file, or -1 if its batches have timestamps. */
    private record Extent(Segment segment, int bytes, long ageMs) {}

    /** Reading the log failed, as opposed to writing its copy. */
    public static final class SourceException extends IOException {
        private static final long serialVersionUID = 1;

        public SourceException(IOException cause) {
            super(cause.getMessage(), cause);
        }
    }

    LogCopy(
            PartitionLog log,
            RelocatableDisk ownDisk,
            PartitionDirectory source,
            Segments segments,
            PartitionDirectory future,
            LogDirSpace space) {
        this.log = log;
        this.ownDisk = ownDisk;
        this.source = source;
        this.segments = segments;
        this.future = future;
        this.space = space;
        this.offsetLag = log.highWatermark() - log.startOffset();
        ownDisk.watch(name -> {
            if (PartitionDirectory.isSideFile(name)) {
                changedSideFiles.add(name);
            }
        });
    }

    /** The bytes of segments in the copy. Any thread may ask. */
    public long sizeBytes() {
        return sizeBytes;
    }

    /** How far the copy ended below the log end offset before the last step. Any thread may ask. */
    public long offsetLag() {
        return offsetLag;
    }

    /** A step that copies up to so many bytes, and syncs the copy. */
    public Step prepare(long maxBytes) {
        if (writtenBytes > 2 * log.sizeInBytes() + maxBytes) {
            // Compaction may be rewriting segments faster than they are copied.
            pauseCompaction();
        }
        return new Step(maxBytes, true);
    }

    /**
     * A step that copies only what was appended since a complete step, and syncs nothing: a power loss may tear those
     * bytes in the copy just as in the log. Null if anything else has changed.
     */
    public @Nullable Step prepareTail(long maxBytes) {
        boolean hasOnlyGrown = changedSideFiles.stream().allMatch(PartitionDirectory::isChangedByAppends)
                && copied.values().stream().noneMatch(extent -> extent.segment().isOutdated());
        return hasOnlyGrown ? new Step(maxBytes, false) : null;
    }

    /** Holds compaction off until the copy is closed. Returns whether the last pass has ended. */
    public boolean pauseCompaction() {
        return log.compactor().pauseWhile(() -> !isClosed);
    }

    /**
     * Runs the rename that retires the log's directory, and has the log continue in the copy. For the log's owner, when
     * the copy has every byte, and while none of the log's ordered tasks runs.
     *
     * @param path the name that the copy's directory is to get
     * @return a task that gives it that name, before any other ordered task
     */
    public IoTask switchOver(IoTask retireSource, Path path, PartitionLog.RecordedOffsets checkpoint)
            throws IOException {
        ownDisk.relocate(retireSource, future.path(), path, space);
        log.onRelocated(path, checkpoint);
        List<Segment> rolled = segments.before(Long.MAX_VALUE);
        if (!segments.isEmpty()) {
            segments.active().file().reopenIn(path);
        }
        return () -> {
            rolled.forEach(segment -> segment.file().reopenIn(path));
            ownDisk.relocate(() -> future.disk().move(future.path(), path), path, path, space);
        };
    }

    /** Stops following the log's changes. Any thread may call it, before the log's next copy begins. */
    public void close() {
        isClosed = true;
        ownDisk.watch(name -> {});
    }

    /** Part of the copying. */
    public final class Step implements IoTask {
        private final List<Extent> wanted = new ArrayList<>();
        private final long maxBytes;
        private final boolean syncs;
        private long stepBytes;
        private boolean isComplete = true;

        private Step(long maxBytes, boolean syncs) {
            this.maxBytes = maxBytes;
            this.syncs = syncs;
            for (String name : List.copyOf(changedSideFiles)) {
                changedSideFiles.remove(name);
                pendingSideFiles.put(name, 0L);
            }
            long bytesLeft = maxBytes;
            long lag = 0;
            for (Segment segment : segments.all()) {
                int from = copiedBytesOf(segment);
                if (from == segment.size()) {
                    continue;
                }
                int missing = segment.size() - Math.max(0, from);
                // Within a segment, offsets are taken to be spread evenly over its bytes.
                lag += (long) Math.ceil(
                        (double) (segment.endOffset() - segment.baseOffset()) * missing / Math.max(1, segment.size()));
                isComplete &= wanted.size() < MAX_FILES_PER_STEP && missing <= bytesLeft;
                if (wanted.size() < MAX_FILES_PER_STEP && (bytesLeft > 0 || missing == 0)) {
                    int taken = (int) Math.min(missing, bytesLeft);
                    bytesLeft -= taken;
                    wanted.add(new Extent(
                            segment, Math.max(0, from) + taken, segment.maxTimestamp() < 0 ? segment.newestMs() : -1));
                }
            }
            offsetLag = lag;
        }

        /** Whether the copy has all that the log had when this step was prepared. Before the step runs, whether it can. */
        public boolean isComplete() {
            return isComplete;
        }

        /** Whether the log's owner may run this step itself, since it is no more work than a few appends. */
        public boolean isSmall() {
            return wanted.size() <= MAX_FILES_OF_SMALL_STEP
                    && wanted.stream()
                                    .mapToLong(extent -> extent.bytes() - Math.max(0, copiedBytesOf(extent.segment())))
                                    .sum()
                            <= MAX_BYTES_OF_SMALL_STEP;
        }

        public long bytes() {
            return stepBytes;
        }

        @Override
        public void run() throws IOException {
            if (syncs) {
                deleteOutdatedSegments();
            }
            for (Extent extent : wanted) {
                copySegment(extent);
            }
            copySideFiles();
            sizeBytes = copied.values().stream().mapToLong(Extent::bytes).sum();
            writtenBytes += stepBytes;
            if (syncs) {
                for (Path file : unsynced) {
                    future.disk().sync(file);
                }
                unsynced.clear();
                future.sync();
            }
        }

        /** -1 if the copy has no file for this very segment. */
        private int copiedBytesOf(Segment segment) {
            Extent extent = copied.get(segment.baseOffset());
            return extent != null && extent.segment().equals(segment) ? extent.bytes() : -1;
        }

        private void deleteOutdatedSegments() throws IOException {
            for (Extent extent : List.copyOf(copied.values())) {
                if (extent.segment().isOutdated()) {
                    deleteSegment(extent.segment().baseOffset());
                }
            }
        }

        private void deleteSegment(long baseOffset) throws IOException {
            copied.remove(baseOffset);
            delete(future.segment(baseOffset));
        }

        private void copySegment(Extent extent) throws IOException {
            Segment segment = extent.segment();
            Path file = future.segment(segment.baseOffset());
            try (SegmentFile.Use use = use(segment)) {
                copyRange(use.file(), Math.max(0, copiedBytesOf(segment)), extent.bytes(), file);
            } catch (SourceException e) {
                if (!segment.isOutdated()) {
                    throw e;
                }
                isComplete = false;
                deleteSegment(segment.baseOffset());
                return;
            }
            copied.put(segment.baseOffset(), extent);
            if (extent.ageMs() >= 0) {
                future.disk().setLastModifiedMs(file, extent.ageMs());
            }
        }

        private void copySideFiles() throws IOException {
            if (!isListed) {
                listSideFiles().forEach(name -> pendingSideFiles.put(name, 0L));
                isListed = true;
            }
            for (int files = 0; files < MAX_FILES_PER_STEP && !pendingSideFiles.isEmpty(); files++) {
                var next = requireNonNull(pendingSideFiles.firstEntry());
                if (!copySideFile(next.getKey(), next.getValue())) {
                    break;
                }
                pendingSideFiles.remove(next.getKey());
            }
            isComplete &= pendingSideFiles.isEmpty();
        }

        /** Returns whether the file is done. */
        private boolean copySideFile(String name, long from) throws IOException {
            Path file = future.path().resolve(name);
            try (DiskFile original = open(name)) {
                long to = Math.max(from, Math.min(original.size(), from + maxBytes - stepBytes));
                copyRange(original, from, to, file);
                pendingSideFiles.put(name, to);
                return to == original.size();
            } catch (SourceException e) {
                if (e.getCause() instanceof NoSuchFileException) {
                    delete(file);
                    return true;
                }
                if (e.getCause() instanceof EOFException) {
                    // The file is being rewritten.
                    pendingSideFiles.put(name, 0L);
                    return false;
                }
                throw e;
            }
        }

        private void copyRange(DiskFile original, long from, long to, Path file) throws IOException {
            if (from == 0) {
                future.disk().write(file, new byte[0]);
            }
            unsynced.add(file);
            try (DiskFile copy = future.disk().open(file)) {
                ByteBuffer chunk = ByteBuffer.allocate((int) Math.min(CHUNK_BYTES, to - from));
                for (long position = from; position < to; position += chunk.limit()) {
                    chunk.clear().limit((int) Math.min(chunk.capacity(), to - position));
                    try {
                        original.read(position, chunk);
                    } catch (IOException e) {
                        throw new SourceException(e);
                    }
                    space.freeSpaceGuard().reserve(chunk.limit());
                    copy.append(chunk.flip());
                    stepBytes += chunk.limit();
                }
            }
        }

        private void delete(Path file) throws IOException {
            unsynced.remove(file);
            future.disk().delete(file);
        }

        private SegmentFile.Use use(Segment segment) throws SourceException {
            try {
                return segment.file().use();
            } catch (IOException e) {
                throw new SourceException(e);
            }
        }

        private DiskFile open(String name) throws SourceException {
            try {
                return ownDisk.open(source.path().resolve(name));
            } catch (IOException e) {
                throw new SourceException(e);
            }
        }

        /** A subdirectory was not made by the broker, and stays behind. */
        private List<String> listSideFiles() throws SourceException {
            try {
                return ownDisk.list(source.path()).stream()
                        .filter(name -> PartitionDirectory.isSideFile(name)
                                && !ownDisk.isDirectory(source.path().resolve(name)))
                        .toList();
            } catch (IOException e) {
                throw new SourceException(e);
            }
        }
    }
}
