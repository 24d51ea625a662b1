package io.millrace.storage;

import io.millrace.storage.io.IoTask;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.segment.DamageScan;
import io.millrace.storage.segment.DamagedRange;
import io.millrace.storage.segment.LeaderEpochCache;
import io.millrace.storage.segment.LogResources;
import io.millrace.storage.segment.OffsetPosition;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.Segments;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The damage that is known in a log, and the ways to find and repair it. Damaged bytes stay in their place, and fail
 * only the reads of their own offsets, until a {@link SegmentRepair} replaces their segment. Only for the thread that
 * owns the log.
 */
public final class LogDamage {
    private final PartitionLog log;
    private final LogResources resources;
    private final PartitionDirectory directory;
    private final Segments segments;
    private final List<Segment> damaged = new ArrayList<>(0);

    /** The repaired segments that are in the log, but not yet durably. */
    private final AtomicInteger commitsUnderWay = new AtomicInteger();

    private int uncountedRanges;

    LogDamage(PartitionLog log, LogResources resources, PartitionDirectory directory, Segments segments) {
        this.log = log;
        this.resources = resources;
        this.directory = directory;
        this.segments = segments;
        for (Segment segment : segments.all()) {
            if (!segment.damage().isEmpty()) {
                damaged.add(segment);
                uncountedRanges += segment.damage().size();
            }
        }
    }

    /**
     * A scan of one whole segment for damage. It runs on the I/O pool, and then the log's owner calls {@link #apply}.
     */
    public final class Inspection implements IoTask {
        private final Segment segment;
        private final OffsetPosition end;
        private final LeaderEpochCache epochs = log.epochs().copy();
        private List<DamagedRange> found = List.of();

        private Inspection(Segment segment) {
            this.segment = segment;
            this.end = segment.end();
        }

        @Override
        public void run() throws IOException {
            found = DamageScan.upTo(end, segment, directory.disk(), epochs).ranges();
        }

        public void apply() {
            if (segment.isOutdated() || found.isEmpty()) {
                return;
            }
            uncountedRanges += Math.max(0, found.size() - segment.damage().size());
            segment.noteDamage(found);
            if (!damaged.contains(segment)) {
                damaged.add(segment);
                damaged.sort(Comparator.comparingLong(Segment::baseOffset));
            }
            log.compactor().cancel();
        }
    }

    public boolean exists() {
        return first() != null || commitsUnderWay.get() > 0;
    }

    /** Long.MAX_VALUE if no damage is known. */
    public long firstOffset() {
        Segment first = first();
        return first == null ? Long.MAX_VALUE : first.damage().get(0).from().offset();
    }

    /** How many damaged ranges have been found since the last call. */
    public int takeNewCount() {
        int count = uncountedRanges;
        uncountedRanges = 0;
        return count;
    }

    /** Whether an error needs no inspection, since it comes from damage that is known. */
    public boolean isKnownIn(long segmentOffset) {
        return !segments.isEmpty() && !segments.holding(segmentOffset).damage().isEmpty();
    }

    /** Null if the log no longer holds that offset. */
    public @Nullable Inspection inspect(long offset) {
        return log.holds(offset) ? new Inspection(segments.holding(offset)) : null;
    }

    /** Checks the batches from an offset on, or from the first if that is later. Null at the log's end. */
    public @Nullable ScrubStep scrub(long offset, int maxBytes) {
        long from = Math.max(offset, segments.baseOffset());
        return log.holds(from)
                ? new ScrubStep(segments.holding(from), log.epochs().copy(), from, maxBytes)
                : null;
    }

    /** Reads for another replica's repair, from the batch that holds an offset. */
    public RepairRead readForRepair(long offset, long limitOffset) {
        if (!log.holds(offset)) {
            return RepairRead.lackingUntil(offset < segments.baseOffset() ? segments.baseOffset() : Long.MAX_VALUE);
        }
        return new RepairRead(segments.holding(offset), log.epochs().copy(), offset, limitOffset);
    }

    /** Begins to repair the first damaged segment. Null while that awaits its flush; it is rolled if need be. */
    public @Nullable SegmentRepair beginRepair() throws IOException {
        Segment first = first();
        if (first != null && first.equals(segments.active())) {
            log.roll();
        }
        return first == null || !first.isRolledAndFlushed() || commitsUnderWay.get() > 0
                ? null
                : new SegmentRepair(log, resources, directory, new Segments(segments.all()), first);
    }

    /**
     * Puts a finished repair into the log. The returned task makes the change durable. Null if the damaged segment has
     * left the log.
     */
    public @Nullable IoTask install(SegmentRepair repair) throws IOException {
        if (repair.source().isOutdated() || !log.isUsable()) {
            return null;
        }
        IoTask commit = repair.install(segments);
        commitsUnderWay.incrementAndGet();
        return () -> {
            try {
                commit.run();
            } finally {
                commitsUnderWay.decrementAndGet();
            }
        };
    }

    private @Nullable Segment first() {
        damaged.removeIf(Segment::isOutdated);
        if (!segments.isEmpty() && !segments.active().damage().isEmpty() && !damaged.contains(segments.active())) {
            damaged.add(segments.active()); // A truncation cut it from a damaged segment.
        }
        return damaged.isEmpty() ? null : damaged.get(0);
    }
}
