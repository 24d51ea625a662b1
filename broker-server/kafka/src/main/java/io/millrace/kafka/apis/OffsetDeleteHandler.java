package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.DELETE;
import static io.millrace.metadata.access.Operation.READ;

import io.millrace.core.groups.Groups;
import io.millrace.kafka.messages.OffsetDeleteRequest;
import io.millrace.kafka.messages.OffsetDeleteResponse;
import io.millrace.kafka.messages.OffsetDeleteResponse.OffsetDeleteResponsePartition;
import io.millrace.kafka.messages.OffsetDeleteResponse.OffsetDeleteResponseTopic;
import io.millrace.metadata.ErrorCode;
import io.millrace.storage.TopicPartition;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Collectors;

final class OffsetDeleteHandler implements Handler<OffsetDeleteRequest> {
    private final Groups groups;

    OffsetDeleteHandler(Groups groups) {
        this.groups = groups;
    }

    @Override
    public CompletableFuture<Reply> handle(OffsetDeleteRequest request, Call call) {
        var partitions = new LinkedHashSet<TopicPartition>();
        request.topics()
                .forEach(topic -> topic.partitions()
                        .forEach(each -> partitions.add(new TopicPartition(topic.name(), each.partitionIndex()))));
        Set<TopicPartition> readable = partitions.stream()
                .filter(each -> call.rights().onTopic(READ, each.topic()).isOk())
                .collect(Collectors.toSet());
        return call.rights()
                .onGroup(DELETE, request.groupId())
                .then(() -> groups.deleteOffsets(request.groupId(), readable))
                .thenApply(outcome -> Reply.of(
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
