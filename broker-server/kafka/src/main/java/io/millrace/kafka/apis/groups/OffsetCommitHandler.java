package io.millrace.kafka.apis.groups;

import static io.millrace.metadata.access.AclOperation.READ;

import io.millrace.core.BrokerServer;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.kafka.messages.OffsetCommitRequest;
import io.millrace.kafka.messages.OffsetCommitRequest.OffsetCommitRequestTopic;
import io.millrace.kafka.messages.OffsetCommitResponse;
import io.millrace.kafka.messages.OffsetCommitResponse.OffsetCommitResponsePartition;
import io.millrace.kafka.messages.OffsetCommitResponse.OffsetCommitResponseTopic;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.TopicRef;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;

public final class OffsetCommitHandler implements ApiHandler<OffsetCommitRequest> {
    private static final int FIRST_VERSION_WITH_TOPIC_IDS = 10;

    private final BrokerServer core;

    public OffsetCommitHandler(BrokerServer core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(OffsetCommitRequest request, RequestContext context) {
        var changes = new OffsetChanges(core.image(), context);
        for (OffsetCommitRequestTopic topic : request.topics()) {
            topic.partitions()
                    .forEach(each -> changes.add(
                            ref(topic, context),
                            each.partitionIndex(),
                            each.committedOffset(),
                            each.committedLeaderEpoch(),
                            each.committedMetadata()));
        }
        var committer =
                new MemberIdentity(request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch());
        return context.permissions()
                .onGroup(READ, request.groupId())
                .then(() -> core.groups().commit(request.groupId(), committer, changes.commits()))
                .thenApply(outcome -> KafkaResponse.of(new OffsetCommitResponse()
                        .topics(request.topics().stream()
                                .map(topic ->
                                        result(topic, index -> changes.errorCode(ref(topic, context), index, outcome)))
                                .toList())));
    }

    private static OffsetCommitResponseTopic result(OffsetCommitRequestTopic topic, IntFunction<Short> errorCodes) {
        return new OffsetCommitResponseTopic()
                .name(topic.name())
                .topicId(topic.topicId())
                .partitions(topic.partitions().stream()
                        .map(each -> new OffsetCommitResponsePartition()
                                .partitionIndex(each.partitionIndex())
                                .errorCode(errorCodes.apply(each.partitionIndex())))
                        .toList());
    }

    private static TopicRef ref(OffsetCommitRequestTopic topic, RequestContext context) {
        return new TopicRef(topic.name(), topic.topicId(), context.version() >= FIRST_VERSION_WITH_TOPIC_IDS);
    }
}
