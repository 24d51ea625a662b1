package io.millrace.client.consumer;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClusterClient;
import io.millrace.client.internal.OffsetMessages;
import io.millrace.client.internal.TopicLookup;
import io.millrace.v1.Boundary;
import io.millrace.v1.FetchOffsetsRequest;
import io.millrace.v1.GetOffsetRequest;
import io.millrace.v1.GetOffsetResponse;
import io.millrace.v1.GroupServiceGrpc;
import io.millrace.v1.RecordServiceGrpc;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** Asks the cluster about offsets. Thread-safe. */
final class OffsetFetcher {
    private final ClusterClient link;
    private final ConsumerSettings settings;

    OffsetFetcher(ClusterClient link, ConsumerSettings settings) {
        this.link = link;
        this.settings = settings;
    }

    CompletableFuture<Integer> partitionCount(String topic) {
        return TopicLookup.partitionCount(
                link, topic, settings.mayCreateTopics(), link.settings().apiTimeoutMs());
    }

    /** Waits while an open transaction has pending offsets for one of the partitions. */
    CompletableFuture<Map<TopicPartition, OffsetAndMetadata>> committed(Collection<TopicPartition> partitions) {
        if (partitions.isEmpty()) {
            return completedFuture(Map.of());
        }
        var request =
                FetchOffsetsRequest.newBuilder().setGroupId(settings.groupId()).setRequireStable(true);
        partitions.forEach(partition -> request.addPartitions(OffsetMessages.nameOf(partition)));
        return link.call(GroupServiceGrpc.getFetchOffsetsMethod(), request.build())
                .thenApply(OffsetMessages::committed);
    }

    CompletableFuture<Long> boundary(TopicPartition partition, Boundary boundary) {
        return ask(query(partition).setBoundary(boundary)).thenApply(GetOffsetResponse::getOffset);
    }

    CompletableFuture<Optional<OffsetAndTimestamp>> firstFrom(TopicPartition partition, long timestampMs) {
        return ask(query(partition).setTimestampMs(Math.max(0, timestampMs)))
                .thenApply(found -> found.hasOffset()
                        ? Optional.of(new OffsetAndTimestamp(found.getOffset(), found.getTimestampMs()))
                        : Optional.empty());
    }

    /** The end offset is fetched first: fetched after the search, it could skip a record written in between. */
    CompletableFuture<Long> firstFromOrEnd(TopicPartition partition, long timestampMs) {
        return boundary(partition, Boundary.BOUNDARY_LATEST)
                .thenCompose(end -> firstFrom(partition, timestampMs)
                        .thenApply(
                                found -> found.map(OffsetAndTimestamp::offset).orElse(end)));
    }

    private GetOffsetRequest.Builder query(TopicPartition partition) {
        return GetOffsetRequest.newBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .setIsolation(settings.isolation());
    }

    private CompletableFuture<GetOffsetResponse> ask(GetOffsetRequest.Builder query) {
        return link.call(RecordServiceGrpc.getGetOffsetMethod(), query.build());
    }
}
