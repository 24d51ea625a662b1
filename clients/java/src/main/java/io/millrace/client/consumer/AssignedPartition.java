package io.millrace.client.consumer;

import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.v1.PartitionOffset;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where one partition is being read. Belongs to the polling thread. */
final class AssignedPartition {
    final TopicPartition partition;

    /** Tells a topic from an earlier one of the same name. Empty until it is known. */
    String topicId;

    /** Set while the position is not known. */
    @Nullable
    ResetStrategy resetStrategy;

    @Nullable
    CompletableFuture<Optional<OffsetAndMetadata>> lookup;

    /** The next offset to return, and the leader epoch of the record before it. */
    long offset;

    int lastEpoch;

    /** If so, the group deals with a topic that is made anew. */
    final boolean isFromGroup;

    boolean isPaused;

    /** What has been fetched from the position on, and the stream that brings what follows. */
    @Nullable
    CompletedFetch completedFetch;

    @Nullable
    ConsumerFetchStream fetchStream;

    AssignedPartition(TopicPartition partition, String topicId) {
        this.partition = partition;
        this.topicId = topicId;
        this.isFromGroup = !topicId.isEmpty();
    }

    OffsetAndMetadata position() {
        return new OffsetAndMetadata(offset, lastEpoch, "");
    }

    PartitionOffset nextToFetch() {
        int epoch = completedFetch == null ? lastEpoch : completedFetch.lastEpoch;
        var next = PartitionOffset.newBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .setOffset(completedFetch == null ? offset : completedFetch.nextOffset);
        return (epoch < 0 ? next : next.setLastLeaderEpoch(epoch)).build();
    }

    void dropCompletedFetch() {
        if (completedFetch != null) {
            completedFetch.close();
            completedFetch = null;
        }
    }
}
