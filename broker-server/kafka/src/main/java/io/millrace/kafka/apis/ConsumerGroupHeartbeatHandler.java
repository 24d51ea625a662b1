package io.millrace.kafka.apis;

import static java.util.Objects.requireNonNullElse;

import io.millrace.core.groups.ConsumerHeartbeat;
import io.millrace.core.groups.Groups;
import io.millrace.core.groups.Membership;
import io.millrace.core.groups.Standing;
import io.millrace.kafka.messages.ConsumerGroupHeartbeatRequest;
import io.millrace.kafka.messages.ConsumerGroupHeartbeatResponse;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.Uuids;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

final class ConsumerGroupHeartbeatHandler implements Handler<ConsumerGroupHeartbeatRequest> {
    private static final int FIRST_VERSION_WITH_OWN_MEMBER_ID = 1;

    private final Groups groups;

    ConsumerGroupHeartbeatHandler(Groups groups) {
        this.groups = groups;
    }

    @Override
    public CompletableFuture<Reply> handle(ConsumerGroupHeartbeatRequest request, Call call) {
        boolean needsId = call.version() < FIRST_VERSION_WITH_OWN_MEMBER_ID
                && request.memberId().isEmpty()
                && request.memberEpoch() == ConsumerHeartbeat.JOINING;
        String memberId = needsId ? Uuids.format(Uuids.random()) : request.memberId();
        List<String> topics = request.subscribedTopicNames();
        var beat = new ConsumerHeartbeat(
                new Membership(memberId, request.instanceId(), request.memberEpoch()),
                call.client(),
                request.rackId(),
                request.rebalanceTimeoutMs(),
                topics == null ? null : Set.copyOf(topics),
                request.subscribedTopicRegex(),
                request.serverAssignor(),
                owned(request.topicPartitions()),
                call.rights().limitedCaller());
        return call.rights()
                .toJoin(request.groupId(), requireNonNullElse(topics, List.of()))
                .then(() -> groups.heartbeat(request.groupId(), beat))
                .thenApply(outcome -> Reply.of(response(outcome)));
    }

    private static @Nullable Set<PartitionId> owned(
            @Nullable List<ConsumerGroupHeartbeatRequest.TopicPartitions> topics) {
        return topics == null
                ? null
                : topics.stream()
                        .flatMap(topic ->
                                topic.partitions().stream().map(index -> new PartitionId(topic.topicId(), index)))
                        .collect(Collectors.toSet());
    }

    private static ConsumerGroupHeartbeatResponse response(Outcome<Standing> outcome) {
        var response = new ConsumerGroupHeartbeatResponse()
                .errorCode(outcome.error().kafkaCode())
                .errorMessage(Errors.message(outcome));
        if (!outcome.isOk()) {
            return response;
        }
        Standing standing = outcome.value();
        Set<PartitionId> assignment = standing.assignment();
        return response.memberId(standing.memberId())
                .memberEpoch(standing.epoch())
                .heartbeatIntervalMs(standing.heartbeatIntervalMs())
                .assignment(
                        assignment == null
                                ? null
                                : new ConsumerGroupHeartbeatResponse.Assignment()
                                        .topicPartitions(ByTopic.ids(
                                                assignment,
                                                (id, indexes) -> new ConsumerGroupHeartbeatResponse.TopicPartitions()
                                                        .topicId(id)
                                                        .partitions(indexes))));
    }
}
