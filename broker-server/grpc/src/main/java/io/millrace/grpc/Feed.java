package io.millrace.grpc;

import static io.millrace.metadata.access.Operation.READ;

import io.millrace.core.limits.ClientMemory;
import io.millrace.grpc.Leader.Position;
import io.millrace.grpc.Leader.Read;
import io.millrace.grpc.Leader.Reading;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.PartitionId;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Reads partitions for a stream, through changes of leader. It keeps one long poll open at each leader, and starts none
 * while the reader is behind, so it holds at most one response for each broker.
 */
final class Feed {
    /** Also how long a partition that is new or has moved waits to join the poll at its leader. */
    private static final int POLL_MS = 500;

    /** A cursor, and its part of the poll that waits at a leader. */
    private static final int BYTES_PER_PARTITION = ClientMemory.HEAP_WEIGHT * 400;

    /** Batches that cover the offsets up to {@code nextOffset}, or else the refusal that ends the partition's feed. */
    record News(String topic, PartitionId partition, long offset, long nextOffset, Outcome<Read> read) {
        /** Whether records that were read have been removed, from {@code nextOffset} on. */
        boolean isTruncation() {
            return nextOffset < offset;
        }
    }

    private static final class Cursor {
        final String topic;
        final PartitionId partition;
        long offset;
        int lastEpoch;
        long pausedUntilMs = Long.MIN_VALUE;

        Cursor(String topic, PartitionId partition, long offset, int lastEpoch) {
            this.lastEpoch = lastEpoch;
            this.topic = topic;
            this.partition = partition;
            this.offset = offset;
        }
    }

    private final Call call;
    private final Leaders leaders;
    private final Reading reading;
    private final BooleanSupplier hasRoom;
    private final Consumer<List<News>> reader;
    private final Map<PartitionId, Cursor> cursors = new HashMap<>();

    /** Those in no poll. One that was served goes to the back, so that a busy partition cannot starve the rest. */
    private final Set<Cursor> idle = new LinkedHashSet<>();

    private final Set<Integer> polledBrokers = new HashSet<>();
    private final ClientMemory.Charge partitions;
    private boolean isRetryScheduled;

    Feed(Call call, Leaders leaders, Reading reading, BooleanSupplier hasRoom, Consumer<List<News>> reader) {
        this.call = call;
        this.leaders = leaders;
        this.reading = reading;
        this.hasRoom = hasRoom;
        this.reader = reader;
        this.partitions = call.newCharge();
    }

    void add(String topic, PartitionId partition, long offset, int lastEpoch) {
        var cursor = new Cursor(topic, partition, offset, lastEpoch);
        cursors.put(partition, cursor);
        idle.add(cursor);
    }

    /** What an open poll brings for it is dropped. */
    void remove(PartitionId partition) {
        idle.remove(cursors.remove(partition));
    }

    boolean isEmpty() {
        return cursors.isEmpty();
    }

    /** Call it after adding partitions, and whenever the reader has room again. */
    void poll() {
        if (call.isOver() || !hasRoom.getAsBoolean()) {
            return;
        }
        partitions.set((long) BYTES_PER_PARTITION * cursors.size());
        var refused = new ArrayList<News>();
        var polls = new HashMap<Integer, List<Cursor>>();
        for (Cursor cursor : List.copyOf(idle)) {
            Outcome<Integer> leader = leaders.leaderOf(cursor.partition);
            if (!leader.isOk() && !Statuses.awaitsLeader(leader.error())) {
                refused.add(end(cursor, leader.refusal()));
            } else if (!leader.isOk() || call.loop().nowMs() < cursor.pausedUntilMs) {
                retrySoon();
            } else if (!polledBrokers.contains(leader.value())) {
                idle.remove(cursor);
                polls.computeIfAbsent(leader.value(), id -> new ArrayList<>()).add(cursor);
            }
        }
        polls.forEach(this::pollAt);
        tell(refused);
    }

    private void pollAt(int brokerId, List<Cursor> polled) {
        polledBrokers.add(brokerId);
        List<Position> positions = polled.stream()
                .map(cursor -> new Position(cursor.partition, cursor.offset, cursor.lastEpoch))
                .toList();
        ClientMemory.Charge batches = call.newWorkCharge();
        call.follow(
                Call.guarded(
                        () -> leaders.fetchAt(brokerId, call, positions, POLL_MS, call.withinQuota(reading), batches)),
                reads -> {
                    polledBrokers.remove(brokerId);
                    batches.handOver();
                    deliver(polled, reads);
                    call.release(batches);
                    poll();
                });
    }

    private void deliver(List<Cursor> polled, List<Outcome<Read>> reads) {
        var news = new ArrayList<News>();
        var served = new ArrayList<Cursor>();
        for (int i = 0; i < polled.size(); i++) {
            Cursor cursor = polled.get(i);
            // A stream outlives changes to the ACLs.
            Outcome<Read> read = call.rights().onTopic(READ, cursor.topic).and(reads.get(i));
            if (!cursor.equals(cursors.get(cursor.partition))) {
                continue;
            }
            if (Statuses.awaitsLeader(read.error())) {
                cursor.pausedUntilMs = call.loop().nowMs() + Call.RETRY_PAUSE_MS;
                idle.add(cursor);
            } else if (!read.isOk()) {
                news.add(end(cursor, read));
            } else if (read.value().divergesAt() >= cursor.offset) {
                // Nothing before the offset is missing: retention has taken the epoch with its records.
                cursor.lastEpoch = Leader.ANY_EPOCH;
                idle.add(cursor);
            } else if (read.value().divergesAt() != Leader.NOWHERE) {
                news.add(truncate(cursor, read.value().divergesAt()));
            } else if (read.value().batches().isEmpty()) {
                idle.add(cursor);
            } else {
                news.add(advance(cursor, read));
                served.add(cursor);
            }
        }
        idle.addAll(served);
        tell(news);
    }

    private static News advance(Cursor cursor, Outcome<Read> read) {
        long offset = cursor.offset;
        for (RecordBatch batch : RecordBatches.in(read.value().batches().asReadOnlyByteBuffer())) {
            cursor.offset = batch.nextOffset();
            cursor.lastEpoch = batch.isGap() ? Leader.ANY_EPOCH : batch.leaderEpoch();
        }
        return new News(cursor.topic, cursor.partition, offset, cursor.offset, read);
    }

    private News truncate(Cursor cursor, long offset) {
        remove(cursor.partition);
        return new News(
                cursor.topic,
                cursor.partition,
                cursor.offset,
                offset,
                Outcome.refused(
                        ErrorCode.OFFSET_OUT_OF_RANGE,
                        "The records from offset " + offset + " to " + (cursor.offset - 1)
                                + " have been read, but were lost in an unclean election."));
    }

    private News end(Cursor cursor, Outcome<Read> refusal) {
        remove(cursor.partition);
        return new News(cursor.topic, cursor.partition, cursor.offset, cursor.offset, refusal);
    }

    private void tell(List<News> news) {
        if (!news.isEmpty() && !call.isOver()) {
            reader.accept(news);
        }
    }

    private void retrySoon() {
        if (!isRetryScheduled) {
            isRetryScheduled = true;
            call.loop().schedule(Call.RETRY_PAUSE_MS, () -> {
                isRetryScheduled = false;
                poll();
            });
        }
    }
}
