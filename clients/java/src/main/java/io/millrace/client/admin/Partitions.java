package io.millrace.client.admin;

import static io.millrace.client.internal.ClientFutures.offLoop;

import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.Boundary;
import io.millrace.v1.DeleteRecordsRequest;
import io.millrace.v1.DeleteRecordsResponse;
import io.millrace.v1.GetOffsetRequest;
import io.millrace.v1.RecordServiceGrpc;
import io.millrace.v1.TierBoundary;
import java.time.Instant;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;

/** Looks up partitions' offsets, and deletes their oldest records. */
public final class Partitions {
    private final ClusterClient link;

    Partitions(ClusterClient link) {
        this.link = link;
    }

    /** The log start offset. */
    public CompletableFuture<Long> earliestOffset(TopicPartition partition) {
        return offLoop(
                ask(about(partition).setBoundary(Boundary.BOUNDARY_EARLIEST)).thenApply(OptionalLong::orElseThrow));
    }

    /** The high watermark: the offset after the last record that {@code read_uncommitted} consumers can see. */
    public CompletableFuture<Long> latestOffset(TopicPartition partition) {
        return offLoop(
                ask(about(partition).setBoundary(Boundary.BOUNDARY_LATEST)).thenApply(OptionalLong::orElseThrow));
    }

    /** The first offset that is read from the leader's disk, and not from the object store. */
    public CompletableFuture<Long> earliestLocalOffset(TopicPartition partition) {
        return offLoop(ask(about(partition).setTierBoundary(TierBoundary.TIER_BOUNDARY_EARLIEST_LOCAL))
                .thenApply(OptionalLong::orElseThrow));
    }

    /** The last offset of a tiered partition in the object store. Empty if there is none. */
    public CompletableFuture<OptionalLong> latestTieredOffset(TopicPartition partition) {
        return offLoop(ask(about(partition).setTierBoundary(TierBoundary.TIER_BOUNDARY_LATEST_TIERED)));
    }

    /** The offset after {@link #latestTieredOffset}. */
    public CompletableFuture<OptionalLong> earliestPendingUploadOffset(TopicPartition partition) {
        return offLoop(ask(about(partition).setTierBoundary(TierBoundary.TIER_BOUNDARY_EARLIEST_PENDING_UPLOAD)));
    }

    /** The offset of the first record whose timestamp is this or later. Empty if there is none. */
    public CompletableFuture<OptionalLong> offsetAt(TopicPartition partition, Instant time) {
        return offLoop(ask(about(partition).setTimestampMs(time.toEpochMilli())));
    }

    /** The offset of the record with the greatest timestamp. Empty if there are no records. */
    public CompletableFuture<OptionalLong> offsetOfMaxTimestamp(TopicPartition partition) {
        return offLoop(ask(about(partition).setMaxTimestamp(true)));
    }

    /**
     * Deletes the records before an offset, where -1 stands for the high watermark. Returns the new log start offset.
     */
    public CompletableFuture<Long> deleteRecords(TopicPartition partition, long beforeOffset) {
        var request = DeleteRecordsRequest.newBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .setBeforeOffset(beforeOffset)
                .build();
        // A retry with -1 would also delete the records that were written in between.
        var method = AdminServiceGrpc.getDeleteRecordsMethod();
        return offLoop((beforeOffset < 0 ? link.callAtMostOnce(method, request) : link.call(method, request))
                .thenApply(DeleteRecordsResponse::getLogStartOffset));
    }

    private static GetOffsetRequest.Builder about(TopicPartition partition) {
        return GetOffsetRequest.newBuilder().setTopic(partition.topic()).setPartition(partition.partition());
    }

    private CompletableFuture<OptionalLong> ask(GetOffsetRequest.Builder request) {
        return link.call(RecordServiceGrpc.getGetOffsetMethod(), request.build())
                .thenApply(reply -> reply.hasOffset() ? OptionalLong.of(reply.getOffset()) : OptionalLong.empty());
    }
}
