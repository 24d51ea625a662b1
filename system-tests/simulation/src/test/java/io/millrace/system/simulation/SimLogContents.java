package io.millrace.system.simulation;

import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.Isolation;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.LogRecord;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/** The committed records of a partition. It tells aborted ones by the markers, and not by the broker's index. */
final class SimLogContents {
    private static final FetchLimits LIMITS = new FetchLimits(0, 1, 1 << 20, Isolation.READ_UNCOMMITTED);

    /** {@code decidedAt} is the offset of the transaction's marker, or else the record's own. */
    record Entry(LogRecord record, boolean isAborted, long decidedAt) {}

    private final SimCluster cluster;
    private final SimCalls calls;
    private final Topic topic;
    private final int partition;
    private final NavigableMap<Long, Entry> entries = new TreeMap<>();
    private final Map<Long, List<LogRecord>> openByProducer = new HashMap<>();
    private long endOffset;

    SimLogContents(SimCluster cluster, SimCalls calls, String topic, int partition) {
        this.cluster = cluster;
        this.calls = calls;
        this.topic = cluster.quorum.image().topic(topic);
        this.partition = partition;
    }

    /** In order of offset, without those of open transactions. */
    Collection<Entry> entries() {
        return entries.values();
    }

    long endOffset() {
        return endOffset;
    }

    boolean hasOpenTransaction() {
        return !openByProducer.isEmpty();
    }

    /** Advances time until it has read all that is committed now. */
    SimLogContents catchUp() {
        long committedEnd = cluster.invariants.committedEnd(new PartitionId(topic.id(), partition));
        cluster.time.runUntil("the end of " + topic.name(), () -> {
            var wanted = new FetchPosition(topic, partition, -1, endOffset, -1, LIMITS.maxBytes());
            calls.await(calls.onLeader(
                    topic.name(),
                    partition,
                    core -> core.fetchService()
                            .fetch(wanted, LIMITS)
                            .thenApply(all -> all.get(0).map(this::take))));
            return endOffset >= committedEnd;
        });
        return this;
    }

    static List<LogRecord> recordsOf(RecordBatch batch) {
        var records = new ArrayList<LogRecord>();
        try (RecordCursor cursor = batch.records()) {
            while (cursor.next()) {
                records.add(cursor.toRecord());
            }
        }
        return records;
    }

    private long take(FetchedRecords fetched) {
        try (fetched) {
            for (RecordBatch batch : RecordBatches.in(fetched.records())) {
                if (batch.baseOffset() == endOffset) {
                    add(batch);
                    endOffset = batch.nextOffset();
                }
            }
        }
        return endOffset;
    }

    private void add(RecordBatch batch) {
        if (batch.isControl()) {
            boolean isAborted = !Marker.of(batch).commit();
            for (LogRecord record :
                    Objects.requireNonNullElse(openByProducer.remove(batch.producerId()), List.<LogRecord>of())) {
                entries.put(record.offset(), new Entry(record, isAborted, batch.baseOffset()));
            }
        } else if (batch.isTransactional()) {
            openByProducer
                    .computeIfAbsent(batch.producerId(), id -> new ArrayList<>())
                    .addAll(recordsOf(batch));
        } else {
            recordsOf(batch).forEach(record -> entries.put(record.offset(), new Entry(record, false, record.offset())));
        }
    }
}
