package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.ALTER;
import static io.millrace.metadata.access.Operation.DESCRIBE;
import static java.util.Objects.requireNonNull;

import io.millrace.core.Reassignment;
import io.millrace.core.ReplicaAdmin;
import io.millrace.core.coordinator.Done;
import io.millrace.kafka.messages.AlterPartitionReassignmentsRequest;
import io.millrace.kafka.messages.AlterPartitionReassignmentsResponse;
import io.millrace.kafka.messages.AlterPartitionReassignmentsResponse.ReassignablePartitionResponse;
import io.millrace.kafka.messages.AlterPartitionReassignmentsResponse.ReassignableTopicResponse;
import io.millrace.kafka.messages.ListPartitionReassignmentsRequest;
import io.millrace.kafka.messages.ListPartitionReassignmentsRequest.ListPartitionReassignmentsTopics;
import io.millrace.kafka.messages.ListPartitionReassignmentsResponse;
import io.millrace.kafka.messages.ListPartitionReassignmentsResponse.OngoingPartitionReassignment;
import io.millrace.kafka.messages.ListPartitionReassignmentsResponse.OngoingTopicReassignment;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts, cancels and lists the moves of partitions. */
final class ReassignmentHandlers {
    private final ReplicaAdmin admin;

    ReassignmentHandlers(ReplicaAdmin admin) {
        this.admin = admin;
    }

    /** A plan that is refused whole fails in each of its partitions, which is where clients look for the reason. */
    CompletableFuture<Reply> alter(AlterPartitionReassignmentsRequest request, Call call) {
        List<Reassignment> plan = request.topics().stream()
                .flatMap(topic -> topic.partitions().stream()
                        .map(each -> new Reassignment(
                                new TopicPartition(topic.name(), each.partitionIndex()), each.replicas())))
                .toList();
        Outcome<Done> allowed = call.rights().onCluster(ALTER);
        return allowed.then(
                        () -> admin.reassign(plan, request.allowReplicationFactorChange(), true, request.timeoutMs()))
                .thenApply(outcome -> Reply.of(new AlterPartitionReassignmentsResponse()
                        .allowReplicationFactorChange(request.allowReplicationFactorChange())
                        .errorCode(allowed.error().kafkaCode())
                        .errorMessage(Errors.message(allowed))
                        .responses(ByTopic.items(
                                plan.stream().map(Reassignment::partition).distinct(),
                                TopicPartition::topic,
                                (topic, partitions) -> results(topic, partitions, outcome)))));
    }

    CompletableFuture<Reply> list(ListPartitionReassignmentsRequest request, Call call) {
        return call.rights()
                .onCluster(DESCRIBE)
                .then(() -> admin.currentImage(request.timeoutMs()))
                .thenApplyAsync(
                        image -> Reply.of(new ListPartitionReassignmentsResponse()
                                .errorCode(image.error().kafkaCode())
                                .errorMessage(Errors.message(image))
                                .topics(
                                        image.isOk()
                                                ? ongoing(request.topics(), image.value()).stream()
                                                        .filter(topic ->
                                                                call.rights().seesTopic(topic.name()))
                                                        .toList()
                                                : List.of())),
                        call.loop());
    }

    private static ReassignableTopicResponse results(
            String topic, List<TopicPartition> partitions, Outcome<Map<TopicPartition, Outcome<Done>>> outcome) {
        return new ReassignableTopicResponse()
                .name(topic)
                .partitions(partitions.stream()
                        .map(name -> {
                            Outcome<Done> result = outcome.flatMap(results -> requireNonNull(results.get(name)));
                            return new ReassignablePartitionResponse()
                                    .partitionIndex(name.partition())
                                    .errorCode(result.error().kafkaCode())
                                    .errorMessage(Errors.message(result));
                        })
                        .toList());
    }

    private static List<OngoingTopicReassignment> ongoing(
            @Nullable List<ListPartitionReassignmentsTopics> wanted, ClusterImage image) {
        return ByTopic.known(
                wanted == null ? image.moving() : movingAmong(wanted, image),
                image,
                (topic, indexes) -> new OngoingTopicReassignment()
                        .name(topic.name())
                        .partitions(indexes.stream()
                                .map(index -> ongoing(topic, index))
                                .toList()));
    }

    private static Collection<PartitionId> movingAmong(
            List<ListPartitionReassignmentsTopics> wanted, ClusterImage image) {
        return wanted.stream()
                .flatMap(each -> Stream.ofNullable(image.topic(each.name()))
                        .flatMap(topic ->
                                each.partitionIndexes().stream().map(index -> new PartitionId(topic.id(), index))))
                .filter(image.moving()::contains)
                .distinct()
                .toList();
    }

    private static OngoingPartitionReassignment ongoing(Topic topic, int index) {
        Partition partition = topic.partitions().get(index);
        return new OngoingPartitionReassignment()
                .partitionIndex(index)
                .replicas(partition.replicas())
                .addingReplicas(partition.adding())
                .removingReplicas(partition.removing());
    }
}
