package io.millrace.kafka.apis.admin;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.OngoingReassignment;
import io.millrace.core.admin.ReassignmentSpec;
import io.millrace.core.admin.ReplicaAdmin;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.AlterPartitionReassignmentsRequest;
import io.millrace.kafka.messages.AlterPartitionReassignmentsResponse;
import io.millrace.kafka.messages.AlterPartitionReassignmentsResponse.ReassignablePartitionResponse;
import io.millrace.kafka.messages.AlterPartitionReassignmentsResponse.ReassignableTopicResponse;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ListPartitionReassignmentsRequest;
import io.millrace.kafka.messages.ListPartitionReassignmentsRequest.ListPartitionReassignmentsTopics;
import io.millrace.kafka.messages.ListPartitionReassignmentsResponse;
import io.millrace.kafka.messages.ListPartitionReassignmentsResponse.OngoingPartitionReassignment;
import io.millrace.kafka.messages.ListPartitionReassignmentsResponse.OngoingTopicReassignment;
import io.millrace.kafka.messages.UnregisterBrokerRequest;
import io.millrace.kafka.messages.UnregisterBrokerResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.image.Partition;
import io.millrace.storage.TopicPartition;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Starts, cancels and lists partition reassignments (KIP-455), and unregisters brokers. */
public final class ReplicaHandlers {
    private final ReplicaAdmin admin;

    public ReplicaHandlers(ReplicaAdmin admin) {
        this.admin = admin;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.ALTER_PARTITION_REASSIGNMENTS, AlterPartitionReassignmentsRequest::read, this::reassign);
        table.serveWhenShardHasTime(
                ApiKey.LIST_PARTITION_REASSIGNMENTS, ListPartitionReassignmentsRequest::read, this::list);
        table.serve(ApiKey.UNREGISTER_BROKER, UnregisterBrokerRequest::read, this::unregister);
    }

    private CompletableFuture<KafkaResponse> unregister(UnregisterBrokerRequest request, RequestContext context) {
        return admin.unregister(context.permissions(), Outcome.ok(request.brokerId()), ApiHandler.NO_TIMEOUT)
                .thenApply(outcome -> KafkaResponse.of(new UnregisterBrokerResponse()
                        .errorCode(outcome.error().kafkaCode())
                        .errorMessage(KafkaErrors.message(outcome))));
    }

    /** A refusal of the whole plan goes into each partition, where clients look for it. Only a denial is top-level too. */
    private CompletableFuture<KafkaResponse> reassign(
            AlterPartitionReassignmentsRequest request, RequestContext context) {
        List<ReassignmentSpec> plan = request.topics().stream()
                .flatMap(topic -> topic.partitions().stream()
                        .map(each -> new ReassignmentSpec(
                                new TopicPartition(topic.name(), each.partitionIndex()), each.replicas())))
                .toList();
        return admin.reassign(
                        context.permissions(), plan, request.allowReplicationFactorChange(), true, request.timeoutMs())
                .thenApply(outcome -> {
                    Outcome<?> topLevel = outcome.error() == ErrorCode.CLUSTER_AUTHORIZATION_FAILED ? outcome : Done.OK;
                    return KafkaResponse.of(new AlterPartitionReassignmentsResponse()
                            .allowReplicationFactorChange(request.allowReplicationFactorChange())
                            .errorCode(topLevel.error().kafkaCode())
                            .errorMessage(KafkaErrors.message(topLevel))
                            .responses(ByTopic.items(
                                    plan.stream()
                                            .map(ReassignmentSpec::partition)
                                            .distinct(),
                                    TopicPartition::topic,
                                    (topic, partitions) -> results(topic, partitions, outcome))));
                });
    }

    private CompletableFuture<KafkaResponse> list(ListPartitionReassignmentsRequest request, RequestContext context) {
        return admin.listReassignments(context.permissions(), context.loop(), request.timeoutMs())
                .thenApply(outcome -> KafkaResponse.of(new ListPartitionReassignmentsResponse()
                        .errorCode(outcome.error().kafkaCode())
                        .errorMessage(KafkaErrors.message(outcome))
                        .topics(ongoing(request.topics(), outcome.orElse(List.of())))));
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

    /** @param wanted null for all */
    private static List<OngoingTopicReassignment> ongoing(
            @Nullable List<ListPartitionReassignmentsTopics> wanted, List<OngoingReassignment> all) {
        var byName = new LinkedHashMap<TopicPartition, Partition>();
        all.forEach(each -> byName.put(each.name(), each.partition()));
        Collection<TopicPartition> names = wanted == null
                ? byName.keySet()
                : wanted.stream()
                        .flatMap(topic ->
                                topic.partitionIndexes().stream().map(index -> new TopicPartition(topic.name(), index)))
                        .filter(byName::containsKey)
                        .distinct()
                        .toList();
        return ByTopic.names(
                names,
                (topic, indexes) -> new OngoingTopicReassignment()
                        .name(topic)
                        .partitions(indexes.stream()
                                .map(index ->
                                        ongoing(index, requireNonNull(byName.get(new TopicPartition(topic, index)))))
                                .toList()));
    }

    private static OngoingPartitionReassignment ongoing(int index, Partition partition) {
        return new OngoingPartitionReassignment()
                .partitionIndex(index)
                .replicas(partition.replicas())
                .addingReplicas(partition.adding())
                .removingReplicas(partition.removing());
    }
}
