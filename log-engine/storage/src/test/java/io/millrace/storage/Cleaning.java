package io.millrace.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.BatchBuilder;
import io.millrace.records.LogRecord;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.read.Lease;
import io.millrace.storage.segment.CleanupPolicy;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Drives a log's cleaning as its owner would, and reads the log as a consumer would. */
public final class Cleaning {
    /** A few batches, so that every pass is resumed in the middle of segments. */
    private static final int STEP_BYTES = 200;

    static final long NEVER = Long.MAX_VALUE;
    static final long KEEP_TOMBSTONES_MS = 1000;
    public static final CleanupPolicy COMPACT = new CleanupPolicy(false, -1, -1, true, KEEP_TOMBSTONES_MS, 0, 0, NEVER);

    private Cleaning() {}

    /** "a=1" is a value for a, and "a" its tombstone. */
    public static RecordBatch keyed(BatchBuilder builder, long timestamp, String... pairs) {
        for (String pair : pairs) {
            String[] halves = pair.split("=", 2);
            builder.add(
                    timestamp,
                    halves[0].getBytes(UTF_8),
                    halves.length == 1 ? null : halves[1].getBytes(UTF_8),
                    List.of());
        }
        return builder.build();
    }

    public static void commitAndFlush(PartitionLog log) throws IOException {
        log.prepareFlush(true).run();
        log.setHighWatermark(log.endOffset());
    }

    /** Runs one pass, and returns whether one was due. */
    public static boolean compact(PartitionLog log, CompactionGoals goals, long offsetMapBytes) throws IOException {
        log.compactor().rollIfOverdue(goals);
        log.prepareFlush(false).run();
        Compaction pass = log.compactor().begin(goals, offsetMapBytes);
        if (pass == null) {
            return false;
        }
        while (!pass.isFinished()) {
            do {
                pass.draft(STEP_BYTES);
            } while (!pass.isDrafted());
            pass.install(goals.purgeOffset()).run();
        }
        pass.close();
        return true;
    }

    static void moveStart(PartitionLog log, long offset) throws IOException {
        log.logStart().prepareMove(offset).run();
        IoTask removal = log.logStart().prepareRemoval();
        if (removal != null) {
            removal.run();
        }
    }

    /** One message of replication. */
    static void copy(PartitionLog leader, PartitionLog follower, int maxBytes) throws IOException {
        long origin = leader.logStart().originOffset();
        if (follower.endOffset() < origin) {
            follower.restartAt(leader.logStart().readOrigin(origin));
            return;
        }
        try (Lease lease = leader.read(follower.endOffset(), Long.MAX_VALUE, maxBytes, true)) {
            follower.appendAsFollower(lease.bytes());
        }
        commitAndFlush(follower);
    }

    static NavigableMap<Long, String> readCommitted(PartitionLog log) throws IOException {
        return readCommitted(log, log.startOffset(), 1 << 20, 1 << 20);
    }

    /** The pairs by offset. It also checks that only the last reply may lack a record. */
    static NavigableMap<Long, String> readCommitted(PartitionLog log, long from, int maxBytes, int maxCopyBytes)
            throws IOException {
        var pairs = new TreeMap<Long, String>();
        long limit = log.lastStableOffset();
        for (long offset = from; offset < limit; ) {
            try (Lease lease = log.readRecords(offset, limit, maxBytes, true, maxCopyBytes)) {
                assertThat(lease.nextOffset()).isGreaterThan(offset);
                var ahead = new ArrayDeque<>(log.abortedIn(lease));
                var aborting = new HashSet<Long>();
                for (RecordBatch batch : RecordBatches.in(lease.bytes())) {
                    assertThat(batch.isCrcValid()).isTrue();
                    assertThat(batch.recordCount() > 0
                                    || (batch.sizeInBytes() == lease.sizeInBytes() && batch.nextOffset() == limit))
                            .isTrue();
                    while (!ahead.isEmpty() && ahead.element().firstOffset() <= batch.lastOffset()) {
                        aborting.add(ahead.remove().producerId());
                    }
                    if (batch.isControl()) {
                        aborting.remove(batch.producerId());
                    } else if (!batch.isTransactional() || !aborting.contains(batch.producerId())) {
                        pairs.putAll(pairsIn(batch).tailMap(offset));
                    }
                }
                offset = lease.nextOffset();
            }
        }
        return pairs;
    }

    static NavigableMap<Long, String> pairsIn(RecordBatch batch) {
        var pairs = new TreeMap<Long, String>();
        try (RecordCursor cursor = batch.records()) {
            while (cursor.next()) {
                LogRecord record = cursor.toRecord();
                pairs.put(
                        record.offset(),
                        new String(record.key(), UTF_8)
                                + (record.value() == null ? "" : "=" + new String(record.value(), UTF_8)));
            }
        }
        return pairs;
    }

    /** Copies of all the batches, as a follower would get them. */
    static List<RecordBatch> stored(PartitionLog log) throws IOException {
        var batches = new ArrayList<RecordBatch>();
        for (long offset = log.logStart().originOffset(); offset < log.endOffset(); ) {
            try (Lease lease = log.read(offset, Long.MAX_VALUE, 1 << 20, true)) {
                RecordBatches.in(ByteBuffer.allocate(lease.sizeInBytes())
                                .put(lease.bytes())
                                .flip())
                        .forEach(batches::add);
                offset = lease.nextOffset();
            }
        }
        return batches;
    }
}
