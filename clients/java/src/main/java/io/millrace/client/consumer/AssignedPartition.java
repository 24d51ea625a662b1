package io.millrace.client.consumer;

import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.v1.PartitionOffset;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The position and fetch state of one assigned partition. Belongs to the polling thread. */
final class AssignedPartition {
    final TopicPartition partition;

    /** Distinguishes the topic from a deleted one of the same name. Empty until it is known. */
    String topicId;

    /** How to find the position. Null once the position is known. */
    @Nullable
    ResetStrategy resetStrategy;

    @Nullable
    CompletableFuture<Optional<OffsetAndMetadata>> lookup;

    /** The next offset to return, and the leader epoch of the record before it. */
    long offset;

    int lastEpoch;

    /** Whether a group assigned the partition. If so, the coordinator handles a topic that is recreated. */
    final boolean isFromGroup;

    boolean isPaused;

    /** The fetched data that has not been returned yet, and the stream that fetches what follows it. */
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
