package io.millrace.kafka.apis.share;

import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedGroups;
import io.millrace.core.groups.consumer.HeartbeatResult;
import io.millrace.core.groups.share.ShareGroupDescription;
import io.millrace.core.groups.share.ShareHeartbeat;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ShareGroupDescribeRequest;
import io.millrace.kafka.messages.ShareGroupDescribeResponse;
import io.millrace.kafka.messages.ShareGroupHeartbeatRequest;
import io.millrace.kafka.messages.ShareGroupHeartbeatResponse;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** The members of share groups. */
public final class ShareGroupHandlers {
    private final AuthorizedGroups groups;
    private final MetadataCache metadata;

    public ShareGroupHandlers(AuthorizedGroups groups, MetadataCache metadata) {
        this.groups = groups;
        this.metadata = metadata;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.SHARE_GROUP_HEARTBEAT, ShareGroupHeartbeatRequest::read, this::heartbeat);
        table.serve(ApiKey.SHARE_GROUP_DESCRIBE, ShareGroupDescribeRequest::read, this::describe);
    }

    private CompletableFuture<KafkaResponse> heartbeat(ShareGroupHeartbeatRequest request, RequestContext context) {
        List<String> topics = request.subscribedTopicNames();
        var heartbeat = new ShareHeartbeat(
                request.memberId(),
                request.memberEpoch(),
                context.client(),
                request.rackId(),
                topics == null ? null : Set.copyOf(topics));
        return groups.heartbeat(context.permissions(), request.groupId(), heartbeat)
                .thenApply(outcome -> KafkaResponse.of(response(outcome)));
    }

    private static ShareGroupHeartbeatResponse response(Outcome<HeartbeatResult> outcome) {
        var response = new ShareGroupHeartbeatResponse()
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
                                : new ShareGroupHeartbeatResponse.Assignment()
                                        .topicPartitions(ByTopic.ids(
                                                assignment,
                                                (id, indexes) -> new ShareGroupHeartbeatResponse.TopicPartitions()
                                                        .topicId(id)
                                                        .partitions(indexes))));
    }

    private CompletableFuture<KafkaResponse> describe(ShareGroupDescribeRequest request, RequestContext context) {
        return Futures.map(
                        request.groupIds().stream().distinct().toList(),
                        id -> groups.describeShare(context.permissions(), id)
                                .thenApply(outcome -> described(outcome)
                                        .groupId(id)
                                        .authorizedOperations(
                                                request.includeAuthorizedOperations()
                                                        ? groups.authorizedOperations(context.permissions(), id)
                                                        : Integer.MIN_VALUE)))
                .thenApply(results -> KafkaResponse.of(new ShareGroupDescribeResponse().groups(results)));
    }

    private ShareGroupDescribeResponse.DescribedGroup described(Outcome<ShareGroupDescription> outcome) {
        var result = new ShareGroupDescribeResponse.DescribedGroup()
                .errorCode(outcome.error().kafkaCode())
                .errorMessage(KafkaErrors.message(outcome));
        if (!outcome.isOk()) {
            return result;
        }
        ShareGroupDescription group = outcome.value();
        return result.groupState(group.summary().state().label())
                .groupEpoch(group.epoch())
                .assignmentEpoch(group.epoch())
                .assignorName(ShareGroupDescription.ASSIGNOR)
                .members(group.members().stream().map(this::described).toList());
    }

    private ShareGroupDescribeResponse.Member described(ShareGroupDescription.Member member) {
        return new ShareGroupDescribeResponse.Member()
                .memberId(member.id())
                .rackId(member.rack())
                .memberEpoch(member.epoch())
                .clientId(member.client().id())
                .clientHost(member.client().host())
                .subscribedTopicNames(member.topics())
                .assignment(new ShareGroupDescribeResponse.Assignment()
                        .topicPartitions(ByTopic.known(
                                member.assigned(),
                                metadata.image(),
                                (topic, indexes) -> new ShareGroupDescribeResponse.TopicPartitions()
                                        .topicId(topic.id())
                                        .topicName(topic.name())
                                        .partitions(indexes))));
    }
}
