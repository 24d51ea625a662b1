package io.millrace.kafka.apis.groups;

import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.authorized.AuthorizedGroups;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.consumer.ConsumerHeartbeat;
import io.millrace.core.groups.consumer.HeartbeatResult;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ConsumerGroupHeartbeatRequest;
import io.millrace.kafka.messages.ConsumerGroupHeartbeatResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

public final class ConsumerGroupHeartbeatHandler implements ApiHandler<ConsumerGroupHeartbeatRequest> {
    private static final int FIRST_VERSION_WITH_OWN_MEMBER_ID = 1;

    private final AuthorizedGroups groups;

    public ConsumerGroupHeartbeatHandler(AuthorizedGroups groups) {
        this.groups = groups;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.CONSUMER_GROUP_HEARTBEAT, ConsumerGroupHeartbeatRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(ConsumerGroupHeartbeatRequest request, RequestContext context) {
        boolean needsId = context.version() < FIRST_VERSION_WITH_OWN_MEMBER_ID
                && request.memberId().isEmpty()
                && request.memberEpoch() == ConsumerHeartbeat.JOINING;
        String memberId = needsId ? Uuids.format(Uuids.random()) : request.memberId();
        List<String> topics = request.subscribedTopicNames();
        var heartbeat = new ConsumerHeartbeat(
                new MemberIdentity(memberId, request.instanceId(), request.memberEpoch()),
                context.client(),
                request.rackId(),
                request.rebalanceTimeoutMs(),
                topics == null ? null : Set.copyOf(topics),
                request.subscribedTopicRegex(),
                request.serverAssignor(),
                owned(request.topicPartitions()),
                null);
        return groups.heartbeat(context.permissions(), request.groupId(), heartbeat)
                .thenApply(outcome -> KafkaResponse.of(response(outcome)));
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

    private static ConsumerGroupHeartbeatResponse response(Outcome<HeartbeatResult> outcome) {
        var response = new ConsumerGroupHeartbeatResponse()
                .errorCode(outcome.error().kafkaCode())
                .errorMessage(KafkaErrors.message(outcome));
        if (!outcome.isOk()) {
            return response;
        }
        HeartbeatResult result = outcome.value();
        Set<PartitionId> assignment = result.assignment();
        return response.memberId(result.memberId())
                .memberEpoch(result.epoch())
                .heartbeatIntervalMs(result.heartbeatIntervalMs())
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
