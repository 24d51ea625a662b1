package io.millrace.kafka.apis.admin;

import static io.millrace.metadata.access.AclOperation.ALTER;
import static io.millrace.metadata.access.AclOperation.DESCRIBE;
import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.admin.ReassignmentSpec;
import io.millrace.core.admin.ReplicaAdmin;
import io.millrace.kafka.messages.AlterPartitionReassignmentsRequest;
import io.millrace.kafka.messages.AlterPartitionReassignmentsResponse;
import io.millrace.kafka.messages.AlterPartitionReassignmentsResponse.ReassignablePartitionResponse;
import io.millrace.kafka.messages.AlterPartitionReassignmentsResponse.ReassignableTopicResponse;
import io.millrace.kafka.messages.ListPartitionReassignmentsRequest;
import io.millrace.kafka.messages.ListPartitionReassignmentsRequest.ListPartitionReassignmentsTopics;
import io.millrace.kafka.messages.ListPartitionReassignmentsResponse;
import io.millrace.kafka.messages.ListPartitionReassignmentsResponse.OngoingPartitionReassignment;
import io.millrace.kafka.messages.ListPartitionReassignmentsResponse.OngoingTopicReassignment;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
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
public final class ReassignmentHandlers {
    private final ReplicaAdmin admin;

    public ReassignmentHandlers(ReplicaAdmin admin) {
        this.admin = admin;
    }

    /** A plan that is refused whole fails in each of its partitions, which is where clients look for the reason. */
    public CompletableFuture<KafkaResponse> alter(AlterPartitionReassignmentsRequest request, RequestContext context) {
        List<ReassignmentSpec> plan = request.topics().stream()
                .flatMap(topic -> topic.partitions().stream()
                        .map(each -> new ReassignmentSpec(
                                new TopicPartition(topic.name(), each.partitionIndex()), each.replicas())))
                .toList();
        Outcome<Done> allowed = context.permissions().onCluster(ALTER);
        return allowed.then(
                        () -> admin.reassign(plan, request.allowReplicationFactorChange(), true, request.timeoutMs()))
                .thenApply(outcome -> KafkaResponse.of(new AlterPartitionReassignmentsResponse()
                        .allowReplicationFactorChange(request.allowReplicationFactorChange())
                        .errorCode(allowed.error().kafkaCode())
                        .errorMessage(KafkaErrors.message(allowed))
                        .responses(ByTopic.items(
                                plan.stream().map(ReassignmentSpec::partition).distinct(),
                                TopicPartition::topic,
                                (topic, partitions) -> results(topic, partitions, outcome)))));
    }

    public CompletableFuture<KafkaResponse> list(ListPartitionReassignmentsRequest request, RequestContext context) {
        return context.permissions()
                .onCluster(DESCRIBE)
                .then(() -> admin.currentImage(request.timeoutMs()))
                .thenApplyAsync(
                        image -> KafkaResponse.of(new ListPartitionReassignmentsResponse()
                                .errorCode(image.error().kafkaCode())
                                .errorMessage(KafkaErrors.message(image))
                                .topics(
                                        image.isOk()
                                                ? ongoing(request.topics(), image.value()).stream()
                                                        .filter(topic -> context.permissions()
                                                                .seesTopic(topic.name()))
                                                        .toList()
                                                : List.of())),
                        context.loop());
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
                                    .errorMessage(KafkaErrors.message(result));
                        })
                        .toList());
    }

    private static List<OngoingTopicReassignment> ongoing(
            @Nullable List<ListPartitionReassignmentsTopics> wanted, ClusterImage image) {
        return ByTopic.known(
                wanted == null ? image.reassigning() : movingAmong(wanted, image),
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
                .filter(image.reassigning()::contains)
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
