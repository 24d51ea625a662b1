package io.millrace.kafka.apis.groups;

import static io.millrace.metadata.access.AclOperation.DELETE;
import static io.millrace.metadata.access.AclOperation.READ;

import io.millrace.common.ErrorCode;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.kafka.messages.OffsetDeleteRequest;
import io.millrace.kafka.messages.OffsetDeleteResponse;
import io.millrace.kafka.messages.OffsetDeleteResponse.OffsetDeleteResponsePartition;
import io.millrace.kafka.messages.OffsetDeleteResponse.OffsetDeleteResponseTopic;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.storage.TopicPartition;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;

public final class OffsetDeleteHandler implements ApiHandler<OffsetDeleteRequest> {
    private final GroupCoordinator groups;

    public OffsetDeleteHandler(GroupCoordinator groups) {
        this.groups = groups;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(OffsetDeleteRequest request, RequestContext context) {
        var partitions = new LinkedHashSet<TopicPartition>();
        request.topics()
                .forEach(topic -> topic.partitions()
                        .forEach(each -> partitions.add(new TopicPartition(topic.name(), each.partitionIndex()))));
        Set<TopicPartition> readable = partitions.stream()
                .filter(each ->
                        context.permissions().onTopic(READ, each.topic()).isOk())
                .collect(Collectors.toSet());
        return context.permissions()
                .onGroup(DELETE, request.groupId())
                .then(() -> groups.deleteOffsets(request.groupId(), readable))
                .thenApply(outcome -> KafkaResponse.of(
                        outcome.isOk()
                                ? new OffsetDeleteResponse()
                                        .topics(ByTopic.names(
                                                partitions,
                                                (topic, indexes) -> result(
                                                        topic,
                                                        indexes,
                                                        name -> readable.contains(name)
                                                                ? outcome.value()
                                                                        .getOrDefault(name, ErrorCode.NONE)
                                                                : ErrorCode.TOPIC_AUTHORIZATION_FAILED)))
                                : new OffsetDeleteResponse()
                                        .errorCode(outcome.error().kafkaCode())));
    }

    private static OffsetDeleteResponseTopic result(
            String topic, List<Integer> indexes, Function<TopicPartition, ErrorCode> errors) {
        return new OffsetDeleteResponseTopic()
                .name(topic)
                .partitions(indexes.stream()
                        .map(index -> new OffsetDeleteResponsePartition()
                                .partitionIndex(index)
                                .errorCode(errors.apply(new TopicPartition(topic, index))
                                        .kafkaCode()))
                        .toList());
    }
}
