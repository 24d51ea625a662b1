package io.millrace.metadata.ratis;

import io.millrace.metadata.ratis.DamagedFileException.Repair;
import io.millrace.metadata.ratis.internal.RaftSegmentBytes;
import io.millrace.metadata.ratis.internal.RaftSegmentBytes.Entry;
import io.millrace.metadata.ratis.internal.RatisFiles;
import io.millrace.metadata.ratis.internal.RatisFiles.RaftSegment;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the Raft log's segments before Ratis does, repairs what a power loss can leave, and refuses any other
 * corruption. Ratis would stop at a torn entry without naming the file, and silently drop the rest of a segment if a
 * flipped bit lengthens an entry.
 */
final class RaftLogRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(RaftLogRecovery.class);

    private final RatisFiles files;
    private final long snapshotIndex;

    private long lastIndex = -1;
    private long lastTerm;
    private long commitIndex;
    private @Nullable LogEntryProto lastVoters;
    private @Nullable LogEntryProto lastChange;

    private RaftLogRecovery(RatisFiles files, long snapshotIndex) {
        this.files = files;
        this.snapshotIndex = snapshotIndex;
        this.commitIndex = snapshotIndex;
    }

    /** {@code snapshotIndex} is that of the newest valid snapshot, or -1. */
    static RaftLogRecovery run(RatisFiles files, long snapshotIndex) throws IOException {
        var recovery = new RaftLogRecovery(files, snapshotIndex);
        List<RaftSegment> segments = files.segments();
        for (int i = 0; i < segments.size(); i++) {
            recovery.recover(segments.get(i), segments.subList(0, i), i == segments.size() - 1);
        }
        if (recovery.lastIndex < snapshotIndex) {
            // The next entry follows the snapshot, and a segment can have no gap.
            recovery.deleteAll(files.segments());
        }
        return recovery;
    }

    long lastIndex() {
        return lastIndex;
    }

    long lastTerm() {
        return lastTerm;
    }

    /** The highest commit index that the log or the snapshot records. */
    long commitIndex() {
        return commitIndex;
    }

    @Nullable
    LogEntryProto lastVoters() {
        return lastVoters;
    }

    @Nullable
    LogEntryProto lastChange() {
        return lastChange;
    }

    private void recover(RaftSegment segment, List<RaftSegment> earlier, boolean isLast) throws IOException {
        requireNoGap(segment, earlier);
        var bytes = new RaftSegmentBytes(Files.readAllBytes(segment.file()));
        List<Entry> entries = bytes.leadingEntries(segment.firstIndex(), segment.lastIndex());
        if (!bytes.hasHeader() && !entries.isEmpty()) {
            throw new DamagedFileException(
                    segment.file(),
                    "its header is wrong",
                    () -> files.write(segment.file(), bytes.from(RaftSegmentBytes.HEADER_BYTES)));
        }
        entries.forEach(entry -> note(entry.proto()));
        int end = entries.isEmpty()
                ? RaftSegmentBytes.HEADER_BYTES
                : entries.get(entries.size() - 1).end();
        long nextIndex = segment.firstIndex() + entries.size();
        if (nextIndex > segment.lastIndex()) {
            return;
        }
        boolean isBeingWritten = isLast && segment.isOpen();
        if (!bytes.isBlankFrom(end)) {
            byte[] restored = bytes.withBitRestored(end, nextIndex);
            List<Entry> later = bytes.entriesFrom(end, nextIndex);
            if (!isBeingWritten || !isTorn(bytes, end, nextIndex, later)) {
                throw new DamagedFileException(
                        segment.file(),
                        "entry " + nextIndex + " at position " + end + " cannot be read",
                        restored != null
                                ? () -> files.write(segment.file(), restored)
                                : fromSnapshot(segment, bytes, later, earlier));
            }
            LOG.warn(
                    "{} ends with a torn entry, as after a power loss. Entry {} at position {} is {}",
                    segment.file(),
                    nextIndex,
                    end,
                    restored != null ? "restored from its checksum" : "trimmed, with all that follows");
            if (restored != null) {
                files.write(segment.file(), restored);
            } else {
                files.truncate(segment.file(), end);
            }
            recover(segment, earlier, true);
        } else if (isBeingWritten) {
            if (entries.isEmpty()) {
                files.delete(segment.file());
            }
        } else if (!entries.isEmpty() && (isLast || segment.isOpen())) {
            // Ratis renames a segment after it has truncated or filled it.
            LOG.warn("{} ends with entry {}, and is renamed to say so", segment.file(), lastIndex);
            files.rename(segment, segment.firstIndex(), lastIndex);
        } else {
            throw new DamagedFileException(
                    segment.file(),
                    "it ends before entry " + nextIndex,
                    fromSnapshot(segment, bytes, List.of(), earlier));
        }
    }

    private void requireNoGap(RaftSegment segment, List<RaftSegment> earlier) throws IOException {
        long firstMissing = Math.max(lastIndex, snapshotIndex) + 1;
        if (segment.firstIndex() > firstMissing) {
            throw new DamagedFileException(
                    files.root(),
                    "no segment or snapshot has the entries from " + firstMissing + " up to "
                            + segment.file().getFileName(),
                    null);
        }
        if (segment.firstIndex() > lastIndex + 1) {
            deleteAll(earlier); // The snapshot covers them, and their purge was interrupted.
        }
    }

    /**
     * Whether the unreadable entry is a torn write. Nothing is acknowledged before its flush ends, and nothing is
     * written after an unfinished flush. So a valid entry can follow a torn one only within the same flush, whose
     * sectors may reach the disk in any order.
     */
    private static boolean isTorn(RaftSegmentBytes bytes, int position, long index, List<Entry> later) {
        return later.isEmpty()
                || (bytes.hasUnwrittenSector(position, later.get(0).start())
                        && later.stream()
                                .noneMatch(entry ->
                                        entry.proto().getMetadataEntry().getCommitIndex() >= index));
    }

    /** A repair that makes the log start after the corruption. Null unless the snapshot covers all that is lost. */
    private @Nullable Repair fromSnapshot(
            RaftSegment segment, RaftSegmentBytes bytes, List<Entry> later, List<RaftSegment> earlier) {
        if (segment.lastIndex() <= snapshotIndex) {
            return () -> {
                deleteAll(earlier);
                files.delete(segment.file());
            };
        }
        if (later.isEmpty() || later.get(0).proto().getIndex() > snapshotIndex + 1) {
            return null;
        }
        return () -> {
            deleteAll(earlier);
            files.write(segment.file(), bytes.from(later.get(0).start()));
            files.rename(segment, later.get(0).proto().getIndex(), segment.lastIndex());
        };
    }

    private void note(LogEntryProto entry) {
        lastIndex = entry.getIndex();
        lastTerm = entry.getTerm();
        switch (entry.getLogEntryBodyCase()) {
            case CONFIGURATIONENTRY -> lastVoters = entry;
            case STATEMACHINELOGENTRY -> lastChange = entry;
            case METADATAENTRY ->
                commitIndex = Math.max(commitIndex, entry.getMetadataEntry().getCommitIndex());
            case LOGENTRYBODY_NOT_SET -> {}
        }
    }

    private void deleteAll(List<RaftSegment> segments) throws IOException {
        for (RaftSegment segment : segments) {
            files.delete(segment.file());
        }
    }
}
