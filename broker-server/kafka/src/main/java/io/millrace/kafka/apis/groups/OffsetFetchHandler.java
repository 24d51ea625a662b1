package io.millrace.kafka.apis.groups;

import static io.millrace.metadata.access.AclOperation.DESCRIBE;
import static java.util.Objects.requireNonNullElse;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.security.Permissions;
import io.millrace.kafka.messages.OffsetFetchRequest;
import io.millrace.kafka.messages.OffsetFetchRequest.OffsetFetchRequestGroup;
import io.millrace.kafka.messages.OffsetFetchRequest.OffsetFetchRequestTopic;
import io.millrace.kafka.messages.OffsetFetchRequest.OffsetFetchRequestTopics;
import io.millrace.kafka.messages.OffsetFetchResponse;
import io.millrace.kafka.messages.OffsetFetchResponse.OffsetFetchResponseGroup;
import io.millrace.kafka.messages.OffsetFetchResponse.OffsetFetchResponsePartition;
import io.millrace.kafka.messages.OffsetFetchResponse.OffsetFetchResponsePartitions;
import io.millrace.kafka.messages.OffsetFetchResponse.OffsetFetchResponseTopic;
import io.millrace.kafka.messages.OffsetFetchResponse.OffsetFetchResponseTopics;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.HandlerFutures;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.TopicRef;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Old versions ask for one group, in fields of their own. They are served as a list of one. */
public final class OffsetFetchHandler implements ApiHandler<OffsetFetchRequest> {
    private static final int FIRST_VERSION_WITH_GROUP_ERROR = 2;
    private static final int FIRST_VERSION_WITH_MANY_GROUPS = 8;
    private static final int FIRST_VERSION_WITH_TOPIC_IDS = 10;

    private final BrokerServer core;

    public OffsetFetchHandler(BrokerServer core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(OffsetFetchRequest request, RequestContext context) {
        if (context.version() < FIRST_VERSION_WITH_MANY_GROUPS) {
            return fetch(asGroup(request), request.requireStable(), context)
                    .thenApply(only -> KafkaResponse.of(asSingle(only)));
        }
        // All offsets of a group are given once, however often they are asked for.
        var whole = new HashSet<String>();
        List<OffsetFetchRequestGroup> asked = request.groups().stream()
                .filter(group -> group.topics() != null || whole.add(group.groupId()))
                .toList();
        return HandlerFutures.map(asked, group -> fetch(group, request.requireStable(), context))
                .thenApply(groups -> KafkaResponse.of(new OffsetFetchResponse().groups(groups)));
    }

    private CompletableFuture<OffsetFetchResponseGroup> fetch(
            OffsetFetchRequestGroup group, boolean requireStable, RequestContext context) {
        ClusterImage image = core.image();
        List<OffsetFetchRequestTopics> asked = group.topics();
        var reader = new MemberIdentity(requireNonNullElse(group.memberId(), ""), null, group.memberEpoch());
        // Each topic is judged once, or an ACL that came meanwhile would make an offset that was not looked up seem
        // absent.
        var names = new IdentityHashMap<OffsetFetchRequestTopics, Outcome<String>>();
        Function<OffsetFetchRequestTopics, Outcome<String>> nameOf =
                topic -> names.computeIfAbsent(topic, key -> nameOf(topic, image, context));
        return context.permissions()
                .onGroup(DESCRIBE, group.groupId())
                .then(() -> core.groups()
                        .fetch(
                                group.groupId(),
                                reader,
                                asked == null ? null : partitionsIn(asked, nameOf),
                                requireStable))
                .thenApply(outcome -> {
                    var result = new OffsetFetchResponseGroup()
                            .groupId(group.groupId())
                            .errorCode(outcome.error().kafkaCode());
                    // Version 1 has nowhere else for the error, and a bare -1 would make a consumer start over.
                    if (!outcome.isOk() && context.version() >= FIRST_VERSION_WITH_GROUP_ERROR) {
                        return result;
                    }
                    List<OffsetFetchRequestTopics> topics =
                            asked != null ? asked : everything(outcome.value(), image, context.permissions());
                    return result.topics(topics.stream()
                            .map(topic -> answer(topic, nameOf.apply(topic), outcome))
                            .toList());
                });
    }

    private static List<TopicPartition> partitionsIn(
            List<OffsetFetchRequestTopics> topics, Function<OffsetFetchRequestTopics, Outcome<String>> nameOf) {
        var partitions = new ArrayList<TopicPartition>();
        for (OffsetFetchRequestTopics topic : topics) {
            Outcome<String> name = nameOf.apply(topic);
            if (name.isOk()) {
                topic.partitionIndexes().forEach(index -> partitions.add(new TopicPartition(name.value(), index)));
            }
        }
        return partitions;
    }

    private static List<OffsetFetchRequestTopics> everything(
            Map<TopicPartition, ?> found, ClusterImage image, Permissions permissions) {
        return ByTopic.names(
                        found.keySet(),
                        (name, indexes) -> Optional.ofNullable(image.topic(name))
                                .filter(topic -> permissions.seesTopic(name))
                                .map(topic -> new OffsetFetchRequestTopics()
                                        .name(name)
                                        .topicId(topic.id())
                                        .partitionIndexes(indexes)))
                .stream()
                .flatMap(Optional::stream)
                .toList();
    }

    /** A name that no topic has merely has no offsets. */
    private static Outcome<String> nameOf(OffsetFetchRequestTopics topic, ClusterImage image, RequestContext context) {
        return context.version() < FIRST_VERSION_WITH_TOPIC_IDS
                ? context.permissions().onTopic(DESCRIBE, topic.name()).and(Outcome.ok(topic.name()))
                : new TopicRef("", topic.topicId(), true)
                        .find(image, DESCRIBE, context)
                        .map(Topic::name);
    }

    private static OffsetFetchResponseTopics answer(
            OffsetFetchRequestTopics topic,
            Outcome<String> name,
            Outcome<Map<TopicPartition, Outcome<CommittedOffset>>> outcome) {
        var partitions = new ArrayList<OffsetFetchResponsePartitions>();
        for (int index : topic.partitionIndexes()) {
            Outcome<CommittedOffset> found = name.flatMap(known -> outcome.flatMap(offsets -> offsets.getOrDefault(
                    new TopicPartition(known, index), Outcome.refused(ErrorCode.NONE, "Nothing was committed."))));
            var partition = new OffsetFetchResponsePartitions()
                    .partitionIndex(index)
                    .errorCode(found.error().kafkaCode());
            partitions.add(
                    found.isOk()
                            ? partition
                                    .committedOffset(found.value().offset())
                                    .committedLeaderEpoch(found.value().leaderEpoch())
                                    .metadata(found.value().metadata())
                            : partition.committedOffset(-1).metadata(""));
        }
        return new OffsetFetchResponseTopics()
                .name(topic.name())
                .topicId(topic.topicId())
                .partitions(partitions);
    }

    private static OffsetFetchRequestGroup asGroup(OffsetFetchRequest request) {
        List<OffsetFetchRequestTopic> topics = request.topics();
        return new OffsetFetchRequestGroup()
                .groupId(request.groupId())
                .topics(
                        topics == null
                                ? null
                                : topics.stream()
                                        .map(topic -> new OffsetFetchRequestTopics()
                                                .name(topic.name())
                                                .partitionIndexes(topic.partitionIndexes()))
                                        .toList());
    }

    private static OffsetFetchResponse asSingle(OffsetFetchResponseGroup group) {
        return new OffsetFetchResponse()
                .errorCode(group.errorCode())
                .topics(group.topics().stream()
                        .map(topic -> new OffsetFetchResponseTopic()
                                .name(topic.name())
                                .partitions(topic.partitions().stream()
                                        .map(each -> new OffsetFetchResponsePartition()
                                                .partitionIndex(each.partitionIndex())
                                                .committedOffset(each.committedOffset())
                                                .committedLeaderEpoch(each.committedLeaderEpoch())
                                                .metadata(each.metadata())
                                                .errorCode(each.errorCode()))
                                        .toList()))
                        .toList());
    }
}
