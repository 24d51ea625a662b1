package io.millrace.client.admin;

import static io.millrace.client.internal.ClientFutures.offLoop;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.AddPartitionsRequest;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.CreateTopicResponse;
import io.millrace.v1.DeleteTopicRequest;
import io.millrace.v1.DescribeTopicsRequest;
import io.millrace.v1.DescribeTopicsResponse;
import io.millrace.v1.ListTopicsRequest;
import io.millrace.v1.ListTopicsResponse;
import io.millrace.v1.ReplicaAssignment;
import io.millrace.v1.TopicDescription;
import io.millrace.v1.TopicListing;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Creates, describes, grows and deletes topics. */
public final class Topics {
    private final ClusterClient link;

    Topics(ClusterClient link) {
        this.link = link;
    }

    /** Fails with TOPIC_ALREADY_EXISTS if the name is taken. */
    public CompletableFuture<CreateTopicResponse> create(NewTopic topic) {
        return offLoop(link.callAtMostOnce(AdminServiceGrpc.getCreateTopicMethod(), topic.request()));
    }

    /** Sorted by name. */
    public CompletableFuture<List<TopicListing>> list() {
        return offLoop(link.call(AdminServiceGrpc.getListTopicsMethod(), ListTopicsRequest.getDefaultInstance())
                .thenApply(ListTopicsResponse::getTopicsList));
    }

    /** Fails with UNKNOWN_TOPIC_OR_PARTITION if there is no such topic. */
    public CompletableFuture<TopicDescription> describe(String name) {
        return offLoop(describeOrAll(List.of(name)).thenApply(topics -> topics.get(0)));
    }

    /** Sorted by name. Fails if one of them does not exist. */
    public CompletableFuture<List<TopicDescription>> describe(Collection<String> names) {
        return names.isEmpty() ? completedFuture(List.of()) : offLoop(describeOrAll(names));
    }

    public CompletableFuture<List<TopicDescription>> describeAll() {
        return offLoop(describeOrAll(List.of()));
    }

    /** Grows a topic to this many partitions. Keys may then map to other partitions than before. */
    public CompletableFuture<Void> grow(String name, int partitionCount) {
        return grow(name, partitionCount, List.of());
    }

    /** Grows a topic, with the replicas of each new partition given in order. */
    public CompletableFuture<Void> grow(String name, int partitionCount, List<List<Integer>> brokerIds) {
        var request = AddPartitionsRequest.newBuilder()
                .setName(name)
                .setPartitionCount(partitionCount)
                .addAllAssignments(assignments(brokerIds));
        return offLoop(link.callAtMostOnce(AdminServiceGrpc.getAddPartitionsMethod(), request.build())
                .thenAccept(reply -> {}));
    }

    /** Deletes a topic and all its records. */
    public CompletableFuture<Void> delete(String name) {
        var request = DeleteTopicRequest.newBuilder().setName(name).build();
        return offLoop(link.callAtMostOnce(AdminServiceGrpc.getDeleteTopicMethod(), request)
                .thenAccept(reply -> {}));
    }

    /** Cannot delete a newer topic of the same name, so it is retried safely through a failover. */
    public CompletableFuture<Void> deleteById(String topicId) {
        var request = DeleteTopicRequest.newBuilder().setTopicId(topicId).build();
        return offLoop(
                link.call(AdminServiceGrpc.getDeleteTopicMethod(), request).thenAccept(reply -> {}));
    }

    static List<ReplicaAssignment> assignments(List<List<Integer>> brokerIds) {
        return brokerIds.stream()
                .map(ids -> ReplicaAssignment.newBuilder().addAllBrokerIds(ids).build())
                .toList();
    }

    private CompletableFuture<List<TopicDescription>> describeOrAll(Collection<String> names) {
        var request = DescribeTopicsRequest.newBuilder().addAllNames(names).build();
        return link.call(AdminServiceGrpc.getDescribeTopicsMethod(), request)
                .thenApply(DescribeTopicsResponse::getTopicsList);
    }
}
