package io.millrace.kafka.apis.groups;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedOffsets;
import io.millrace.core.authorized.AuthorizedOffsets.PartitionOffset;
import io.millrace.core.authorized.AuthorizedOffsets.TopicOffsets;
import io.millrace.core.authorized.AuthorizedOffsets.TopicPartitions;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.metadata.TopicRef;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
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
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** OffsetFetch. Versions before 8 ask for one group, in fields of their own, and are served as a list of one. */
public final class OffsetFetchHandler implements ApiHandler<OffsetFetchRequest> {
    private static final int FIRST_VERSION_WITH_GROUP_ERROR = 2;
    private static final int FIRST_VERSION_WITH_MANY_GROUPS = 8;
    private static final int FIRST_VERSION_WITH_TOPIC_IDS = 10;

    private final AuthorizedOffsets offsets;

    public OffsetFetchHandler(AuthorizedOffsets offsets) {
        this.offsets = offsets;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.OFFSET_FETCH, OffsetFetchRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(OffsetFetchRequest request, RequestContext context) {
        if (context.version() < FIRST_VERSION_WITH_MANY_GROUPS) {
            return fetch(asGroup(request), request.requireStable(), context)
                    .thenApply(only -> KafkaResponse.of(asSingle(only)));
        }
        // A group whose offsets are all asked for is answered only once, which bounds the response.
        var whole = new HashSet<String>();
        List<OffsetFetchRequestGroup> asked = request.groups().stream()
                .filter(group -> group.topics() != null || whole.add(group.groupId()))
                .toList();
        return Futures.map(asked, group -> fetch(group, request.requireStable(), context))
                .thenApply(groups -> KafkaResponse.of(new OffsetFetchResponse().groups(groups)));
    }

    private CompletableFuture<OffsetFetchResponseGroup> fetch(
            OffsetFetchRequestGroup group, boolean requireStable, RequestContext context) {
        List<OffsetFetchRequestTopics> asked = group.topics();
        boolean isById = context.version() >= FIRST_VERSION_WITH_TOPIC_IDS;
        List<TopicPartitions> wanted = asked == null
                ? null
                : asked.stream()
                        .map(topic -> new TopicPartitions(
                                new TopicRef(topic.name(), topic.topicId(), isById), topic.partitionIndexes()))
                        .toList();
        var reader = new MemberIdentity(requireNonNullElse(group.memberId(), ""), null, group.memberEpoch());
        return offsets.fetch(context.permissions(), group.groupId(), reader, wanted, requireStable)
                .thenApply(fetched -> {
                    var result = new OffsetFetchResponseGroup()
                            .groupId(group.groupId())
                            .errorCode(fetched.error().kafkaCode());
                    // Version 1 has an error only in each partition, and a bare offset of -1 would make a consumer
                    // reset its position.
                    return fetched.error() != ErrorCode.NONE && context.version() >= FIRST_VERSION_WITH_GROUP_ERROR
                            ? result
                            : result.topics(fetched.topics().stream()
                                    .map(OffsetFetchHandler::topic)
                                    .toList());
                });
    }

    private static OffsetFetchResponseTopics topic(TopicOffsets offsets) {
        return new OffsetFetchResponseTopics()
                .name(offsets.topic().name())
                .topicId(offsets.topic().id())
                .partitions(offsets.partitions().stream()
                        .map(OffsetFetchHandler::partition)
                        .toList());
    }

    private static OffsetFetchResponsePartitions partition(PartitionOffset offset) {
        Outcome<CommittedOffset> found = offset.committed();
        var result = new OffsetFetchResponsePartitions()
                .partitionIndex(offset.partition())
                .errorCode(found.error().kafkaCode());
        return found.isOk()
                ? result.committedOffset(found.value().offset())
                        .committedLeaderEpoch(found.value().leaderEpoch())
                        .metadata(found.value().metadata())
                : result.committedOffset(-1).metadata("");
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
