package io.millrace.kafka.apis.groups;

import io.millrace.common.ErrorCode;
import io.millrace.core.authorized.AuthorizedOffsets;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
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
import java.util.Map;
import java.util.concurrent.CompletableFuture;

public final class OffsetDeleteHandler implements ApiHandler<OffsetDeleteRequest> {
    private final AuthorizedOffsets offsets;

    public OffsetDeleteHandler(AuthorizedOffsets offsets) {
        this.offsets = offsets;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.OFFSET_DELETE, OffsetDeleteRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(OffsetDeleteRequest request, RequestContext context) {
        var partitions = new LinkedHashSet<TopicPartition>();
        request.topics()
                .forEach(topic -> topic.partitions()
                        .forEach(each -> partitions.add(new TopicPartition(topic.name(), each.partitionIndex()))));
        return offsets.delete(context.permissions(), request.groupId(), partitions)
                .thenApply(outcome -> KafkaResponse.of(
                        outcome.isOk()
                                ? new OffsetDeleteResponse()
                                        .topics(ByTopic.names(
                                                partitions,
                                                (topic, indexes) -> result(topic, indexes, outcome.value())))
                                : new OffsetDeleteResponse()
                                        .errorCode(outcome.error().kafkaCode())));
    }

    private static OffsetDeleteResponseTopic result(
            String topic, List<Integer> indexes, Map<TopicPartition, ErrorCode> errors) {
        return new OffsetDeleteResponseTopic()
                .name(topic)
                .partitions(indexes.stream()
                        .map(index -> new OffsetDeleteResponsePartition()
                                .partitionIndex(index)
                                .errorCode(errors.getOrDefault(new TopicPartition(topic, index), ErrorCode.NONE)
                                        .kafkaCode()))
                        .toList());
    }
}
