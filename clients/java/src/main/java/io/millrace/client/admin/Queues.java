package io.millrace.client.admin;

import static io.millrace.client.internal.ClientFutures.offLoop;

import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClientProperties;
import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.DeleteQueueOffsetsRequest;
import io.millrace.v1.DescribeQueueRequest;
import io.millrace.v1.DescribeQueueResponse;
import io.millrace.v1.QueuePartition;
import io.millrace.v1.QueueServiceGrpc;
import io.millrace.v1.RedriveDeadLettersRequest;
import io.millrace.v1.RedriveDeadLettersResponse;
import io.millrace.v1.ResetQueueOffsetsRequest;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Manages the offsets and dead letters of share groups. {@link Groups} lists, describes and deletes the groups. */
public final class Queues {
    private final ClusterClient link;

    Queues(ClusterClient link) {
        this.link = link;
    }

    /** How far the group has come in each partition that it has read, sorted. */
    public CompletableFuture<List<QueuePartition>> describe(String groupId) {
        var request = DescribeQueueRequest.newBuilder().setGroupId(groupId).build();
        return offLoop(link.call(QueueServiceGrpc.getDescribeQueueMethod(), request)
                .thenApply(DescribeQueueResponse::getPartitionsList));
    }

    /**
     * Makes the group start from these offsets and forget what it has settled there, and creates it if need be. Fails
     * with NON_EMPTY_GROUP while it has members.
     */
    public CompletableFuture<Void> resetOffsets(String groupId, Map<TopicPartition, Long> offsets) {
        if (offsets.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        var request = ResetQueueOffsetsRequest.newBuilder().setGroupId(groupId);
        offsets.forEach((partition, offset) -> request.addOffsetsBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .setOffset(offset));
        return offLoop(link.call(QueueServiceGrpc.getResetQueueOffsetsMethod(), request.build())
                .thenAccept(reply -> {}));
    }

    /** Makes the group forget these topics. Fails with NON_EMPTY_GROUP while it has members. */
    public CompletableFuture<Void> deleteOffsets(String groupId, Collection<String> topics) {
        if (topics.isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        var request = DeleteQueueOffsetsRequest.newBuilder()
                .setGroupId(groupId)
                .addAllTopics(topics)
                .build();
        return offLoop(link.call(QueueServiceGrpc.getDeleteQueueOffsetsMethod(), request)
                .thenAccept(reply -> {}));
    }

    /**
     * Gives the group its dead letters again, from where the last redrive stopped. A call that fails may be repeated.
     *
     * @param maxRecords {@link Long#MAX_VALUE} for all that are there when the call begins
     * @param timeout in place of {@code default.api.timeout.ms}, since the work grows with the number of dead letters
     */
    public CompletableFuture<RedriveDeadLettersResponse> redrive(String groupId, long maxRecords, Duration timeout) {
        return redrive(groupId, maxRecords, timeout, false);
    }

    /** Counts what {@link #redrive} would do, and changes nothing. */
    public CompletableFuture<RedriveDeadLettersResponse> planRedrive(
            String groupId, long maxRecords, Duration timeout) {
        return redrive(groupId, maxRecords, timeout, true);
    }

    private CompletableFuture<RedriveDeadLettersResponse> redrive(
            String groupId, long maxRecords, Duration timeout, boolean isDryRun) {
        ClientProperties.require(maxRecords > 0, "maxRecords must be above 0");
        var request = RedriveDeadLettersRequest.newBuilder()
                .setGroupId(groupId)
                .setMaxRecords(maxRecords)
                .setDryRun(isDryRun)
                .build();
        // A second attempt would go on where the first stopped, and so exceed maxRecords.
        return offLoop(
                link.callAtMostOnce(QueueServiceGrpc.getRedriveDeadLettersMethod(), request, timeout.toMillis()));
    }
}
