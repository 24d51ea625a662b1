package io.millrace.cli.console;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.Deadline;
import io.millrace.cli.common.CommandFailure;
import io.millrace.client.connection.CallFailedException;
import io.millrace.client.connection.Connection;
import io.millrace.client.connection.Replies;
import io.millrace.records.AbortedBatches;
import io.millrace.v1.Boundary;
import io.millrace.v1.FetchBatchesRequest;
import io.millrace.v1.FetchBatchesResponse;
import io.millrace.v1.GetOffsetRequest;
import io.millrace.v1.IsolationLevel;
import io.millrace.v1.PartitionBatches;
import io.millrace.v1.PartitionOffset;
import io.millrace.v1.RecordServiceGrpc;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads partitions over one stream, which it opens again, where it left off, when its broker fails. */
final class TopicReader implements AutoCloseable {
    /** How often it looks for new partitions. The same call finds out a broker that has frozen. */
    private static final int REFRESH_SECONDS = 2;

    record Source(String topic, int partition) {
        @Override
        public String toString() {
            return topic + "-" + partition;
        }
    }

    /** Whole batches, of whose records those before {@code firstOffset} are not wanted, nor the aborted. */
    record Chunk(int partition, long firstOffset, ByteBuffer batches, AbortedBatches aborted) {}

    private final Connection connection;
    private final Supplier<List<Source>> sources;
    private final @Nullable Boundary reset;
    private final IsolationLevel isolation;
    private final Map<Source, Long> offsets = new LinkedHashMap<>();
    private @Nullable Replies<FetchBatchesResponse> stream;
    private Deadline nextRefresh = Deadline.after(REFRESH_SECONDS, SECONDS);

    /** @param reset where to go when an offset is outside the log; null fails the command */
    TopicReader(
            Connection connection, Supplier<List<Source>> sources, @Nullable Boundary reset, IsolationLevel isolation) {
        this.connection = connection;
        this.sources = sources;
        this.reset = reset;
        this.isolation = isolation;
    }

    void startAt(Boundary boundary) {
        sources.get().forEach(source -> offsets.put(source, offsetAt(source, boundary)));
    }

    void startAt(long offset) {
        sources.get().forEach(source -> offsets.put(source, offset));
    }

    /** Returns what arrives next, or nothing if the time passes first. */
    List<Chunk> poll(long timeoutMs) throws InterruptedException {
        if (nextRefresh.isExpired()) {
            refresh();
        }
        long waitMs = Math.min(timeoutMs, SECONDS.toMillis(REFRESH_SECONDS));
        if (offsets.isEmpty()) {
            Thread.sleep(waitMs);
            return List.of();
        }
        FetchBatchesResponse reply = nextReply(waitMs);
        return reply == null ? List.of() : chunksOf(reply);
    }

    @Override
    public void close() {
        if (stream != null) {
            stream.close();
            stream = null;
        }
    }

    private void refresh() {
        List<Source> present = sources.get();
        if (offsets.keySet().retainAll(Set.copyOf(present))) {
            close();
        }
        for (Source source : present) {
            if (!offsets.containsKey(source)) {
                // All that a new partition holds was written after this reader started.
                offsets.put(source, offsetAt(source, Boundary.BOUNDARY_EARLIEST));
                close();
            }
        }
        nextRefresh = Deadline.after(REFRESH_SECONDS, SECONDS);
    }

    private @Nullable FetchBatchesResponse nextReply(long waitMs) throws InterruptedException {
        if (stream == null) {
            stream = connection.stream(RecordServiceGrpc.getFetchBatchesMethod(), request());
        }
        try {
            return stream.poll(waitMs);
        } catch (CallFailedException failure) {
            if (!failure.isPassing()) {
                throw failure;
            }
            close();
            connection.moveOn();
            return null;
        }
    }

    private FetchBatchesRequest request() {
        var request = FetchBatchesRequest.newBuilder().setIsolation(isolation);
        offsets.forEach((source, offset) -> request.addPartitions(PartitionOffset.newBuilder()
                .setTopic(source.topic())
                .setPartition(source.partition())
                .setOffset(offset)));
        return request.build();
    }

    private List<Chunk> chunksOf(FetchBatchesResponse reply) {
        var chunks = new ArrayList<Chunk>();
        for (PartitionBatches news : reply.getPartitionsList()) {
            var source = new Source(news.getTopic(), news.getPartition());
            if (news.hasRefusal()) {
                recover(source, news.getRefusal().getName(), news.getRefusal().getMessage());
            } else {
                long firstOffset = offsets.getOrDefault(source, 0L);
                offsets.put(source, news.getNextOffset());
                var aborted = new AbortedBatches();
                news.getAbortedList().forEach(each -> aborted.add(each.getProducerId(), each.getFirstOffset()));
                chunks.add(new Chunk(
                        source.partition(), firstOffset, news.getBatches().asReadOnlyByteBuffer(), aborted));
            }
        }
        return chunks;
    }

    private void recover(Source source, String error, String reason) {
        if (reset == null || !error.equals("OFFSET_OUT_OF_RANGE")) {
            throw new CommandFailure("Cannot read " + source + ": " + reason);
        }
        long offset = offsetAt(source, reset);
        System.err.println("Warning: reading " + source + " from offset " + offset + " instead: " + reason);
        offsets.put(source, offset);
        close();
    }

    private long offsetAt(Source source, Boundary boundary) {
        var request = GetOffsetRequest.newBuilder()
                .setTopic(source.topic())
                .setPartition(source.partition())
                .setBoundary(boundary)
                .setIsolation(isolation);
        return connection
                .call(RecordServiceGrpc.getGetOffsetMethod(), request.build())
                .getOffset();
    }
}
