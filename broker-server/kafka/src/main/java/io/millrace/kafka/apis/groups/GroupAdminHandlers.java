package io.millrace.kafka.apis.groups;

import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedGroups;
import io.millrace.core.groups.classic.ClassicGroupDescription;
import io.millrace.core.groups.consumer.ConsumerGroupDescription;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ConsumerGroupDescribeRequest;
import io.millrace.kafka.messages.ConsumerGroupDescribeResponse;
import io.millrace.kafka.messages.DeleteGroupsRequest;
import io.millrace.kafka.messages.DeleteGroupsResponse;
import io.millrace.kafka.messages.DeleteGroupsResponse.DeletableGroupResult;
import io.millrace.kafka.messages.DescribeGroupsRequest;
import io.millrace.kafka.messages.DescribeGroupsResponse;
import io.millrace.kafka.messages.DescribeGroupsResponse.DescribedGroupMember;
import io.millrace.kafka.messages.ListGroupsRequest;
import io.millrace.kafka.messages.ListGroupsResponse;
import io.millrace.kafka.messages.ListGroupsResponse.ListedGroup;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/** Lists, describes and deletes groups. Classic groups and consumer groups (KIP-848) are described by separate APIs. */
public final class GroupAdminHandlers {
    private static final int FIRST_DESCRIBE_THAT_FAILS_FOR_UNKNOWN = 6;
    private static final byte CLASSIC_MEMBER = 0;
    private static final byte CONSUMER_PROTOCOL_MEMBER = 1;

    private final AuthorizedGroups groups;
    private final MetadataCache metadata;

    public GroupAdminHandlers(AuthorizedGroups groups, MetadataCache metadata) {
        this.groups = groups;
        this.metadata = metadata;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.LIST_GROUPS, ListGroupsRequest::read, this::list);
        table.serve(ApiKey.DESCRIBE_GROUPS, DescribeGroupsRequest::read, this::describeClassic);
        table.serve(ApiKey.CONSUMER_GROUP_DESCRIBE, ConsumerGroupDescribeRequest::read, this::describeConsumers);
        table.serve(ApiKey.DELETE_GROUPS, DeleteGroupsRequest::read, this::delete);
    }

    private CompletableFuture<KafkaResponse> list(ListGroupsRequest request, RequestContext context) {
        return groups.list(context.permissions())
                .thenApply(outcome -> KafkaResponse.of(new ListGroupsResponse()
                        .errorCode(KafkaErrors.code(outcome.error(), context))
                        .groups(outcome.orElse(List.of()).stream()
                                .map(group -> new ListedGroup()
                                        .groupId(group.id())
                                        .protocolType(group.protocolType())
                                        .groupState(group.state().label())
                                        .groupType(group.type().name()))
                                .filter(group -> passes(request.statesFilter(), group.groupState())
                                        && passes(request.typesFilter(), group.groupType()))
                                .toList())));
    }

    private CompletableFuture<KafkaResponse> delete(DeleteGroupsRequest request, RequestContext context) {
        return Futures.map(
                        request.groupsNames().stream().distinct().toList(),
                        id -> groups.delete(context.permissions(), id)
                                .thenApply(outcome -> new DeletableGroupResult()
                                        .groupId(id)
                                        .errorCode(KafkaErrors.code(outcome.error(), context))
                                        .errorMessage(KafkaErrors.message(outcome))))
                .thenApply(results -> KafkaResponse.of(new DeleteGroupsResponse().results(results)));
    }

    private CompletableFuture<KafkaResponse> describeClassic(DescribeGroupsRequest request, RequestContext context) {
        return Futures.map(
                        request.groups().stream().distinct().toList(),
                        id -> groups.describeClassic(context.permissions(), id)
                                .thenApply(outcome -> classic(outcome, context)
                                        .groupId(id)
                                        .authorizedOperations(
                                                operations(request.includeAuthorizedOperations(), id, context))))
                .thenApply(results -> KafkaResponse.of(new DescribeGroupsResponse().groups(results)));
    }

    private CompletableFuture<KafkaResponse> describeConsumers(
            ConsumerGroupDescribeRequest request, RequestContext context) {
        return Futures.map(
                        request.groupIds().stream().distinct().toList(),
                        id -> groups.describeConsumer(context.permissions(), id)
                                .thenApply(outcome -> consumers(outcome, context)
                                        .groupId(id)
                                        .authorizedOperations(
                                                operations(request.includeAuthorizedOperations(), id, context))))
                .thenApply(results -> KafkaResponse.of(new ConsumerGroupDescribeResponse().groups(results)));
    }

    private static DescribeGroupsResponse.DescribedGroup classic(
            Outcome<ClassicGroupDescription> outcome, RequestContext context) {
        var result = new DescribeGroupsResponse.DescribedGroup();
        if (!outcome.isOk()) {
            boolean isUnknown = outcome.error() == ErrorCode.GROUP_ID_NOT_FOUND;
            result.groupState(isUnknown ? "Dead" : "");
            return isUnknown && context.version() < FIRST_DESCRIBE_THAT_FAILS_FOR_UNKNOWN
                    ? result
                    : result.errorCode(outcome.error().kafkaCode()).errorMessage(KafkaErrors.message(outcome));
        }
        ClassicGroupDescription group = outcome.value();
        return result.groupState(group.summary().state().label())
                .protocolType(group.summary().protocolType())
                .protocolData(group.protocol())
                .members(group.members().stream()
                        .map(member -> new DescribedGroupMember()
                                .memberId(member.memberId())
                                .groupInstanceId(member.instanceId())
                                .clientId(member.client().id())
                                .clientHost(member.client().host())
                                .memberMetadata(member.metadata().toByteArray())
                                .memberAssignment(member.assignment().toByteArray()))
                        .toList());
    }

    private ConsumerGroupDescribeResponse.DescribedGroup consumers(
            Outcome<ConsumerGroupDescription> outcome, RequestContext context) {
        var result = new ConsumerGroupDescribeResponse.DescribedGroup()
                .errorCode(KafkaErrors.code(outcome.error(), context))
                .errorMessage(KafkaErrors.message(outcome));
        if (!outcome.isOk()) {
            return result;
        }
        ConsumerGroupDescription group = outcome.value();
        return result.groupState(group.summary().state().label())
                .groupEpoch(group.epoch())
                .assignmentEpoch(group.epoch())
                .assignorName(group.assignor())
                .members(group.members().stream().map(this::consumer).toList());
    }

    private ConsumerGroupDescribeResponse.Member consumer(ConsumerGroupDescription.Member member) {
        return new ConsumerGroupDescribeResponse.Member()
                .memberId(member.identity().memberId())
                .instanceId(member.identity().instanceId())
                .memberEpoch(member.identity().generation())
                .rackId(member.rack())
                .clientId(member.client().id())
                .clientHost(member.client().host())
                .subscribedTopicNames(
                        member.subscription().topics().stream().sorted().toList())
                .subscribedTopicRegex(member.subscription().pattern())
                .assignment(assignment(member.assigned()))
                .targetAssignment(assignment(member.target()))
                .memberType(member.usesClassicProtocol() ? CLASSIC_MEMBER : CONSUMER_PROTOCOL_MEMBER);
    }

    private ConsumerGroupDescribeResponse.Assignment assignment(Set<PartitionId> partitions) {
        return new ConsumerGroupDescribeResponse.Assignment()
                .topicPartitions(ByTopic.known(
                        partitions,
                        metadata.image(),
                        (topic, indexes) -> new ConsumerGroupDescribeResponse.TopicPartitions()
                                .topicId(topic.id())
                                .topicName(topic.name())
                                .partitions(indexes)));
    }

    private int operations(boolean wanted, String id, RequestContext context) {
        return wanted ? groups.authorizedOperations(context.permissions(), id) : Integer.MIN_VALUE;
    }

    private static boolean passes(List<String> filter, String value) {
        return filter.isEmpty() || filter.stream().anyMatch(each -> each.strip().equalsIgnoreCase(value));
    }
}
