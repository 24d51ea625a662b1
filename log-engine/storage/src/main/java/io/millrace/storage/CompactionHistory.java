package io.millrace.storage;

import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.io.SideFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/**
 * How far a log had been compacted at which times. Losing this file costs a longer pass, and restarts
 * {@code delete.retention.ms} for tombstones.
 *
 * @param passes oldest first, each reaching further than the one before
 * @param firstTombstoneOffset of the first tombstone that the last pass kept, or Long.MAX_VALUE
 */
record CompactionHistory(List<Pass> passes, long firstTombstoneOffset) {
    static final CompactionHistory NONE = new CompactionHistory(List.of(), Long.MAX_VALUE);

    /** Beyond this many, a pass is merged into the next, so its tombstones stay a little longer. */
    private static final int MAX_PASSES = 64;

    record Pass(long endOffset, long timeMs) {}

    /** Reads the history, and durably deletes one that cannot belong to this log. */
    static CompactionHistory recover(PartitionDirectory directory, long logEndOffset) throws IOException {
        ByteBuffer in = SideFile.COMPACTION.read(directory.disk(), directory.compactionHistory());
        if (in == null || !new UUID(in.getLong(), in.getLong()).equals(directory.readTopicId())) {
            return forget(directory);
        }
        var passes = new ArrayList<Pass>();
        for (int left = in.getInt(); left > 0; left--) {
            passes.add(new Pass(in.getLong(), in.getLong()));
        }
        var history = new CompactionHistory(passes, in.getLong());
        return history.cleanedOffset() <= logEndOffset ? history : forget(directory);
    }

    static CompactionHistory forget(PartitionDirectory directory) throws IOException {
        if (directory.disk().exists(directory.compactionHistory())) {
            directory.disk().delete(directory.compactionHistory());
            directory.sync();
        }
        return NONE;
    }

    void save(PartitionDirectory directory, UUID topicId) {
        ByteBuffer out = ByteBuffer.allocate(Integer.BYTES + (3 + 2 * passes.size()) * Long.BYTES);
        out.putLong(topicId.getMostSignificantBits())
                .putLong(topicId.getLeastSignificantBits())
                .putInt(passes.size());
        passes.forEach(pass -> out.putLong(pass.endOffset()).putLong(pass.timeMs()));
        SideFile.COMPACTION.tryWrite(
                directory.disk(),
                directory.compactionHistory(),
                out.putLong(firstTombstoneOffset).array());
    }

    long cleanedOffset() {
        return passes.isEmpty() ? 0 : passes.get(passes.size() - 1).endOffset();
    }

    /** How far the log has been compacted for at least so long. */
    long cleanedFor(long durationMs, long nowMs) {
        return passes.stream()
                .takeWhile(pass -> SaturatingTime.until(pass.timeMs(), durationMs, nowMs) == 0)
                .mapToLong(Pass::endOffset)
                .max()
                .orElse(0);
    }

    /** How long until the first tombstone has been kept for so long; Long.MAX_VALUE if there is none. */
    long msUntilTombstoneExpiry(long durationMs, long nowMs) {
        if (cleanedFor(durationMs, nowMs) > firstTombstoneOffset) {
            return 0;
        }
        return passes.stream()
                .filter(pass -> pass.endOffset() > firstTombstoneOffset)
                .findFirst()
                .map(pass -> Math.max(1, SaturatingTime.until(pass.timeMs(), durationMs, nowMs)))
                .orElse(Long.MAX_VALUE);
    }

    CompactionHistory with(Pass latest, long newFirstTombstoneOffset, long keepMs) {
        var all = new ArrayList<>(passes);
        // A pass before the first tombstone is not needed once a later pass is also older than delete.retention.ms.
        long agedOffset = cleanedFor(keepMs, latest.timeMs());
        all.removeIf(pass -> pass.endOffset() <= newFirstTombstoneOffset && pass.endOffset() < agedOffset);
        if (latest.endOffset() > cleanedOffset()) {
            all.add(latest);
        }
        if (all.size() > MAX_PASSES) {
            all.remove(closestToItsNext(all));
        }
        return new CompactionHistory(all, newFirstTombstoneOffset);
    }

    private static int closestToItsNext(List<Pass> passes) {
        return IntStream.range(0, passes.size() - 1)
                .boxed()
                .min(Comparator.comparingLong(at -> passes.get(at + 1).timeMs()
                        - passes.get(Math.max(0, at - 1)).timeMs()))
                .orElseThrow();
    }
}
