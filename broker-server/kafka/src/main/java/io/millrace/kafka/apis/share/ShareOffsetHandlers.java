package io.millrace.kafka.apis.share;

import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.authorized.AuthorizedShareOffsets;
import io.millrace.core.authorized.AuthorizedShareOffsets.StartOffset;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.AlterShareGroupOffsetsRequest;
import io.millrace.kafka.messages.AlterShareGroupOffsetsResponse;
import io.millrace.kafka.messages.AlterShareGroupOffsetsResponse.AlterShareGroupOffsetsResponsePartition;
import io.millrace.kafka.messages.AlterShareGroupOffsetsResponse.AlterShareGroupOffsetsResponseTopic;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.DeleteShareGroupOffsetsRequest;
import io.millrace.kafka.messages.DeleteShareGroupOffsetsResponse;
import io.millrace.kafka.messages.DeleteShareGroupOffsetsResponse.DeleteShareGroupOffsetsResponseTopic;
import io.millrace.kafka.messages.DescribeShareGroupOffsetsRequest;
import io.millrace.kafka.messages.DescribeShareGroupOffsetsRequest.DescribeShareGroupOffsetsRequestGroup;
import io.millrace.kafka.messages.DescribeShareGroupOffsetsResponse;
import io.millrace.kafka.messages.DescribeShareGroupOffsetsResponse.DescribeShareGroupOffsetsResponseGroup;
import io.millrace.kafka.messages.DescribeShareGroupOffsetsResponse.DescribeShareGroupOffsetsResponsePartition;
import io.millrace.kafka.messages.DescribeShareGroupOffsetsResponse.DescribeShareGroupOffsetsResponseTopic;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Describes, resets and deletes the start offsets of share groups. */
public final class ShareOffsetHandlers {
    private final AuthorizedShareOffsets offsets;
    private final MetadataCache metadata;

    public ShareOffsetHandlers(AuthorizedShareOffsets offsets, MetadataCache metadata) {
        this.offsets = offsets;
        this.metadata = metadata;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.DESCRIBE_SHARE_GROUP_OFFSETS, DescribeShareGroupOffsetsRequest::read, this::describe);
        table.serve(ApiKey.ALTER_SHARE_GROUP_OFFSETS, AlterShareGroupOffsetsRequest::read, this::alter);
        table.serve(ApiKey.DELETE_SHARE_GROUP_OFFSETS, DeleteShareGroupOffsetsRequest::read, this::delete);
    }

    private CompletableFuture<KafkaResponse> describe(
            DescribeShareGroupOffsetsRequest request, RequestContext context) {
        // A group that is named again is left out, so that a small request cannot ask for a huge response.
        var groups = new LinkedHashMap<String, DescribeShareGroupOffsetsRequestGroup>();
        request.groups().forEach(group -> groups.putIfAbsent(group.groupId(), group));
        return Futures.map(groups.values(), group -> describe(group, context))
                .thenApply(described -> KafkaResponse.of(new DescribeShareGroupOffsetsResponse().groups(described)));
    }

    private CompletableFuture<DescribeShareGroupOffsetsResponseGroup> describe(
            DescribeShareGroupOffsetsRequestGroup group, RequestContext context) {
        var topics = group.topics();
        List<TopicPartition> wanted = topics == null
                ? null
                : topics.stream()
                        .flatMap(topic ->
                                topic.partitions().stream().map(index -> new TopicPartition(topic.topicName(), index)))
                        .distinct()
                        .toList();
        return offsets.describe(context.permissions(), group.groupId(), wanted, context.loop())
                .thenApply(outcome -> new DescribeShareGroupOffsetsResponseGroup()
                        .groupId(group.groupId())
                        .errorCode(outcome.error().kafkaCode())
                        .errorMessage(KafkaErrors.message(outcome))
                        .topics(ByTopic.items(
                                outcome.orElse(Map.of()).entrySet().stream(),
                                each -> each.getKey().topic(),
                                (name, partitions) -> new DescribeShareGroupOffsetsResponseTopic()
                                        .topicName(name)
                                        .topicId(idOf(name, partitions.get(0).getValue()))
                                        .partitions(partitions.stream()
                                                .map(each -> described(each.getKey(), each.getValue()))
                                                .toList()))));
    }

    private static DescribeShareGroupOffsetsResponsePartition described(
            TopicPartition name, Outcome<StartOffset> outcome) {
        StartOffset start = outcome.orElse(StartOffset.NONE);
        return new DescribeShareGroupOffsetsResponsePartition()
                .partitionIndex(name.partition())
                .startOffset(start.offset())
                .leaderEpoch(start.leaderEpoch())
                .lag(start.lag())
                .errorCode(outcome.error().kafkaCode())
                .errorMessage(KafkaErrors.message(outcome));
    }

    private CompletableFuture<KafkaResponse> alter(AlterShareGroupOffsetsRequest request, RequestContext context) {
        var wanted = new LinkedHashMap<TopicPartition, Long>();
        request.topics()
                .forEach(topic -> topic.partitions()
                        .forEach(each -> wanted.put(
                                new TopicPartition(topic.topicName(), each.partitionIndex()), each.startOffset())));
        return offsets.alter(context.permissions(), request.groupId(), wanted)
                .thenApply(outcome -> KafkaResponse.of(new AlterShareGroupOffsetsResponse()
                        .errorCode(outcome.error().kafkaCode())
                        .errorMessage(KafkaErrors.message(outcome))
                        .responses(ByTopic.items(
                                outcome.orElse(Map.of()).entrySet().stream(),
                                each -> each.getKey().topic(),
                                (name, partitions) -> new AlterShareGroupOffsetsResponseTopic()
                                        .topicName(name)
                                        .topicId(idOf(name, partitions.get(0).getValue()))
                                        .partitions(partitions.stream()
                                                .map(each -> new AlterShareGroupOffsetsResponsePartition()
                                                        .partitionIndex(
                                                                each.getKey().partition())
                                                        .errorCode(each.getValue()
                                                                .error()
                                                                .kafkaCode())
                                                        .errorMessage(KafkaErrors.message(each.getValue())))
                                                .toList())))));
    }

    private CompletableFuture<KafkaResponse> delete(DeleteShareGroupOffsetsRequest request, RequestContext context) {
        List<String> names = request.topics().stream()
                .map(topic -> topic.topicName())
                .distinct()
                .toList();
        return offsets.delete(context.permissions(), request.groupId(), names)
                .thenApply(outcome -> KafkaResponse.of(new DeleteShareGroupOffsetsResponse()
                        .errorCode(outcome.error().kafkaCode())
                        .errorMessage(KafkaErrors.message(outcome))
                        .responses(outcome.orElse(Map.of()).entrySet().stream()
                                .map(each -> new DeleteShareGroupOffsetsResponseTopic()
                                        .topicName(each.getKey())
                                        .topicId(each.getValue().map(Topic::id).orElse(Uuids.ZERO))
                                        .errorCode(each.getValue().error().kafkaCode())
                                        .errorMessage(KafkaErrors.message(each.getValue())))
                                .toList())));
    }

    /** A denial must not reveal that the topic exists. */
    private UUID idOf(String name, Outcome<?> ofPartition) {
        Topic topic = metadata.image().topic(name);
        return topic == null || ofPartition.error() == ErrorCode.TOPIC_AUTHORIZATION_FAILED ? Uuids.ZERO : topic.id();
    }
}
