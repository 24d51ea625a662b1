package io.millrace.grpc;

import static io.millrace.grpc.Statuses.require;

import io.grpc.stub.ServerCallStreamObserver;
import io.millrace.grpc.Leader.Position;
import io.millrace.grpc.Leader.Read;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.PartitionId;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.v1.FetchBatchesRequest;
import io.millrace.v1.FetchBatchesResponse;
import io.millrace.v1.PartitionBatches;
import io.millrace.v1.PartitionOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Serves one FetchBatches call. It keeps one long poll open at each leader, and starts none while the client is behind,
 * so it holds at most one response for each broker.
 */
final class FetchStream {
    private static final int MAX_PARTITIONS = 100_000;

    /** Also how long a partition that has moved waits to join the poll at its new leader. */
    private static final int POLL_MS = 500;

    private static final class Cursor {
        final String topic;
        final PartitionId partition;
        long offset;
        long pausedUntilMs = Long.MIN_VALUE;

        Cursor(PartitionOffset start, PartitionId partition) {
            this.topic = start.getTopic();
            this.partition = partition;
            this.offset = start.getOffset();
        }

        PartitionBatches.Builder news() {
            return PartitionBatches.newBuilder().setTopic(topic).setPartition(partition.index());
        }
    }

    private final Call call;
    private final ServerCallStreamObserver<FetchBatchesResponse> replies;
    private final Leaders leaders;

    /** Those in no poll. One that was served goes to the back, so that a busy partition cannot starve the rest. */
    private final Set<Cursor> idle = new LinkedHashSet<>();

    private final Set<Integer> polledBrokers = new HashSet<>();
    private int maxBytes;
    private boolean isRetryScheduled;

    FetchStream(Call call, ServerCallStreamObserver<FetchBatchesResponse> replies, Leaders leaders) {
        this.call = call;
        this.replies = replies;
        this.leaders = leaders;
    }

    void start(FetchBatchesRequest request, TopicFinder topics) {
        CompletableFuture<List<Cursor>> found = Call.guarded(() -> cursorsOf(request, topics));
        replies.setOnReadyHandler(this::poll);
        call.follow(found, cursors -> {
            idle.addAll(cursors);
            poll();
        });
    }

    private CompletableFuture<List<Cursor>> cursorsOf(FetchBatchesRequest request, TopicFinder topics) {
        maxBytes = Requests.fetchBytes(request.getMaxBytes());
        List<PartitionOffset> starts = request.getPartitionsList();
        require(
                !starts.isEmpty() && starts.size() <= MAX_PARTITIONS,
                "Name from 1 to " + MAX_PARTITIONS + " partitions");
        long distinct = starts.stream()
                .map(start -> Map.entry(start.getTopic(), start.getPartition()))
                .distinct()
                .count();
        require(distinct == starts.size(), "A partition is named twice");
        return Call.all(starts.stream()
                .map(start -> topics.find(call, start.getTopic(), start.getPartition())
                        .thenApply(partition -> new Cursor(start, partition)))
                .toList());
    }

    private void poll() {
        if (call.isOver() || !replies.isReady()) {
            return;
        }
        var refused = FetchBatchesResponse.newBuilder();
        var polls = new HashMap<Integer, List<Cursor>>();
        for (Cursor cursor : List.copyOf(idle)) {
            Outcome<Integer> leader = leaders.leaderOf(cursor.partition);
            if (!leader.isOk() && !Statuses.awaitsLeader(leader.error())) {
                idle.remove(cursor);
                refused.addPartitions(cursor.news().setRefusal(Statuses.inStream(leader)));
            } else if (!leader.isOk() || call.loop().nowMs() < cursor.pausedUntilMs) {
                retrySoon();
            } else if (!polledBrokers.contains(leader.value())) {
                idle.remove(cursor);
                polls.computeIfAbsent(leader.value(), id -> new ArrayList<>()).add(cursor);
            }
        }
        polls.forEach(this::pollAt);
        send(refused);
    }

    private void pollAt(int brokerId, List<Cursor> cursors) {
        polledBrokers.add(brokerId);
        List<Position> positions = cursors.stream()
                .map(cursor -> new Position(cursor.partition, cursor.offset))
                .toList();
        call.follow(Call.guarded(() -> leaders.fetchAt(brokerId, call, positions, POLL_MS, maxBytes)), reads -> {
            polledBrokers.remove(brokerId);
            deliver(cursors, reads);
            poll();
        });
    }

    private void deliver(List<Cursor> cursors, List<Outcome<Read>> reads) {
        var reply = FetchBatchesResponse.newBuilder();
        var served = new ArrayList<Cursor>();
        for (int i = 0; i < cursors.size(); i++) {
            Cursor cursor = cursors.get(i);
            Outcome<Read> read = reads.get(i);
            if (Statuses.awaitsLeader(read.error())) {
                cursor.pausedUntilMs = call.loop().nowMs() + Call.RETRY_PAUSE_MS;
                idle.add(cursor);
            } else if (!read.isOk()) {
                reply.addPartitions(cursor.news().setRefusal(Statuses.inStream(read)));
            } else if (read.value().batches().isEmpty()) {
                idle.add(cursor);
            } else {
                reply.addPartitions(advance(cursor, read.value()));
                served.add(cursor);
            }
        }
        idle.addAll(served);
        send(reply);
    }

    private static PartitionBatches.Builder advance(Cursor cursor, Read read) {
        for (RecordBatch batch : RecordBatches.in(read.batches().asReadOnlyByteBuffer())) {
            cursor.offset = batch.nextOffset();
        }
        return cursor.news()
                .setBatches(read.batches())
                .setNextOffset(cursor.offset)
                .setHighWatermark(read.highWatermark())
                .setLogStartOffset(read.logStartOffset());
    }

    private void send(FetchBatchesResponse.Builder reply) {
        if (reply.getPartitionsCount() > 0 && !call.isOver()) {
            replies.onNext(reply.build());
            if (idle.isEmpty() && polledBrokers.isEmpty()) {
                call.complete();
            }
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
