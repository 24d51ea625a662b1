package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.READ;

import io.millrace.core.BrokerCore;
import io.millrace.core.groups.Membership;
import io.millrace.kafka.messages.OffsetCommitRequest;
import io.millrace.kafka.messages.OffsetCommitRequest.OffsetCommitRequestTopic;
import io.millrace.kafka.messages.OffsetCommitResponse;
import io.millrace.kafka.messages.OffsetCommitResponse.OffsetCommitResponsePartition;
import io.millrace.kafka.messages.OffsetCommitResponse.OffsetCommitResponseTopic;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;

final class OffsetCommitHandler implements Handler<OffsetCommitRequest> {
    private static final int FIRST_VERSION_WITH_TOPIC_IDS = 10;

    private final BrokerCore core;

    OffsetCommitHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(OffsetCommitRequest request, Call call) {
        var changes = new OffsetChanges(core.image(), call);
        for (OffsetCommitRequestTopic topic : request.topics()) {
            topic.partitions()
                    .forEach(each -> changes.add(
                            ref(topic, call),
                            each.partitionIndex(),
                            each.committedOffset(),
                            each.committedLeaderEpoch(),
                            each.committedMetadata()));
        }
        var committer =
                new Membership(request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch());
        return call.rights()
                .onGroup(READ, request.groupId())
                .then(() -> core.groups().commit(request.groupId(), committer, changes.commits()))
                .thenApply(outcome -> Reply.of(new OffsetCommitResponse()
                        .topics(request.topics().stream()
                                .map(topic ->
                                        result(topic, index -> changes.errorCode(ref(topic, call), index, outcome)))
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

    private static TopicRef ref(OffsetCommitRequestTopic topic, Call call) {
        return new TopicRef(topic.name(), topic.topicId(), call.version() >= FIRST_VERSION_WITH_TOPIC_IDS);
    }
}
