package io.millrace.kafka.apis.metadata;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.VisibleMetadata;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.DescribeTopicPartitionsRequest;
import io.millrace.kafka.messages.DescribeTopicPartitionsRequest.TopicRequest;
import io.millrace.kafka.messages.DescribeTopicPartitionsResponse;
import io.millrace.kafka.messages.DescribeTopicPartitionsResponse.Cursor;
import io.millrace.kafka.messages.DescribeTopicPartitionsResponse.DescribeTopicPartitionsResponsePartition;
import io.millrace.kafka.messages.DescribeTopicPartitionsResponse.DescribeTopicPartitionsResponseTopic;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.ListenerView;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** DescribeTopicPartitions (KIP-966): describes topics in order of name, a page at a time. */
public final class DescribeTopicPartitionsHandler implements ApiHandler<DescribeTopicPartitionsRequest> {
    private final MetadataCache metadata;
    private final ConfigCache config;

    public DescribeTopicPartitionsHandler(MetadataCache metadata, ConfigCache config) {
        this.metadata = metadata;
        this.config = config;
    }

    public void addTo(ApiTable table) {
        table.serveWhenShardHasTime(ApiKey.DESCRIBE_TOPIC_PARTITIONS, DescribeTopicPartitionsRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(DescribeTopicPartitionsRequest request, RequestContext context) {
        var visible = VisibleMetadata.of(metadata, context.permissions());
        var cluster = new ListenerView(visible.image(), context.listenerName());
        var names =
                new TreeSet<>(request.topics().stream().map(TopicRequest::name).toList());
        DescribeTopicPartitionsRequest.Cursor cursor = request.cursor();
        if (cursor != null
                && (cursor.partitionIndex() < 0 || !(names.isEmpty() || names.contains(cursor.topicName())))) {
            return KafkaResponse.now(new DescribeTopicPartitionsResponse()
                    .topics(names.stream()
                            .map(name -> failure(name, ErrorCode.INVALID_REQUEST))
                            .toList()));
        }
        if (names.isEmpty()) {
            visible.topics().map(Topic::name).forEach(names::add);
        }
        int maxLimit = config.node().get(BrokerSettings.MAX_REQUEST_PARTITION_SIZE_LIMIT);
        int limit = Math.max(1, Math.min(request.responsePartitionLimit(), maxLimit));
        Cursor start = cursor == null ? new Cursor() : cursor(cursor.topicName(), cursor.partitionIndex());
        return KafkaResponse.now(page(names, start, limit, cluster, visible));
    }

    private static DescribeTopicPartitionsResponse page(
            NavigableSet<String> names, Cursor start, int limit, ListenerView cluster, VisibleMetadata visible) {
        var topics = new ArrayList<DescribeTopicPartitionsResponseTopic>();
        var response = new DescribeTopicPartitionsResponse().topics(topics);
        int room = limit;
        for (String name : names.tailSet(start.topicName(), true)) {
            if (room == 0) {
                return response.nextCursor(cursor(name, 0));
            }
            Outcome<Topic> found = visible.describe(TopicRef.named(name));
            if (!found.isOk()) {
                topics.add(failure(name, found.error()));
                continue;
            }
            int count = found.value().partitionCount();
            int first = name.equals(start.topicName()) ? Math.min(start.partitionIndex(), count) : 0;
            int end = first + Math.min(room, count - first);
            topics.add(describe(found.value(), first, end, cluster)
                    .topicAuthorizedOperations(visible.authorizedOperations(name)));
            room -= end - first;
            if (end < count) {
                return response.nextCursor(cursor(name, end));
            }
        }
        return response;
    }

    private static DescribeTopicPartitionsResponseTopic describe(
            Topic topic, int first, int end, ListenerView cluster) {
        return new DescribeTopicPartitionsResponseTopic()
                .name(topic.name())
                .topicId(topic.id())
                .isInternal(TopicNames.isInternal(topic.name()))
                .partitions(IntStream.range(first, end)
                        .mapToObj(index ->
                                describe(topic.partitions().get(index), cluster).partitionIndex(index))
                        .toList());
    }

    private static DescribeTopicPartitionsResponsePartition describe(Partition partition, ListenerView cluster) {
        List<Integer> awaited = partition.hasLeader()
                ? List.of()
                : partition.lastKnownElr().stream()
                        .filter(id -> !partition.elr().contains(id))
                        .toList();
        return new DescribeTopicPartitionsResponsePartition()
                .leaderId(cluster.leaderId(partition))
                .leaderEpoch(partition.leaderEpoch())
                .replicaNodes(partition.replicas())
                .isrNodes(partition.isr())
                .eligibleLeaderReplicas(partition.elr())
                .lastKnownElr(awaited)
                .offlineReplicas(cluster.offlineReplicas(partition));
    }

    private static DescribeTopicPartitionsResponseTopic failure(String name, ErrorCode error) {
        return new DescribeTopicPartitionsResponseTopic().name(name).errorCode(error.kafkaCode());
    }

    private static Cursor cursor(String topic, int partition) {
        return new Cursor().topicName(topic).partitionIndex(partition);
    }
}
