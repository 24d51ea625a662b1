package io.millrace.kafka.apis.groups;

import static io.millrace.metadata.access.AclOperation.DELETE;
import static io.millrace.metadata.access.AclOperation.DESCRIBE;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.groups.classic.ClassicGroupDescription;
import io.millrace.core.groups.consumer.ConsumerGroupDescription;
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
import io.millrace.kafka.request.HandlerFutures;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Lists, describes and deletes groups. Each protocol's groups have a describing call of their own. */
public final class GroupAdminHandlers {
    private static final int FIRST_DESCRIBE_THAT_FAILS_FOR_UNKNOWN = 6;
    private static final byte CLASSIC_MEMBER = 0;
    private static final byte CONSUMER_PROTOCOL_MEMBER = 1;

    private final BrokerServer core;

    public GroupAdminHandlers(BrokerServer core) {
        this.core = core;
    }

    public CompletableFuture<KafkaResponse> list(ListGroupsRequest request, RequestContext context) {
        return core.groups()
                .list()
                .thenApply(outcome -> KafkaResponse.of(new ListGroupsResponse()
                        .errorCode(KafkaErrors.code(outcome.error(), context))
                        .groups(outcome.orElse(List.of()).stream()
                                .filter(group -> context.permissions().seesGroup(group.id()))
                                .map(group -> new ListedGroup()
                                        .groupId(group.id())
                                        .protocolType(group.protocolType())
                                        .groupState(group.state().label())
                                        .groupType(group.type().name()))
                                .filter(group -> passes(request.statesFilter(), group.groupState())
                                        && passes(request.typesFilter(), group.groupType()))
                                .toList())));
    }

    public CompletableFuture<KafkaResponse> delete(DeleteGroupsRequest request, RequestContext context) {
        return HandlerFutures.map(
                        request.groupsNames().stream().distinct().toList(),
                        id -> context.permissions()
                                .onGroup(DELETE, id)
                                .then(() -> core.groups().delete(id))
                                .thenApply(outcome -> new DeletableGroupResult()
                                        .groupId(id)
                                        .errorCode(KafkaErrors.code(outcome.error(), context))
                                        .errorMessage(KafkaErrors.message(outcome))))
                .thenApply(results -> KafkaResponse.of(new DeleteGroupsResponse().results(results)));
    }

    public CompletableFuture<KafkaResponse> describeClassic(DescribeGroupsRequest request, RequestContext context) {
        return HandlerFutures.map(
                        request.groups().stream().distinct().toList(),
                        id -> describe(id, ClassicGroupDescription.class, context)
                                .thenApply(outcome -> classic(outcome, context)
                                        .groupId(id)
                                        .authorizedOperations(
                                                operations(request.includeAuthorizedOperations(), id, context))))
                .thenApply(groups -> KafkaResponse.of(new DescribeGroupsResponse().groups(groups)));
    }

    public CompletableFuture<KafkaResponse> describeConsumers(
            ConsumerGroupDescribeRequest request, RequestContext context) {
        return HandlerFutures.map(
                        request.groupIds().stream().distinct().toList(),
                        id -> describe(id, ConsumerGroupDescription.class, context)
                                .thenApply(outcome -> consumers(
                                                outcome.flatMap(group -> checkTopics(group, context)), context)
                                        .groupId(id)
                                        .authorizedOperations(
                                                operations(request.includeAuthorizedOperations(), id, context))))
                .thenApply(groups -> KafkaResponse.of(new ConsumerGroupDescribeResponse().groups(groups)));
    }

    private Outcome<ConsumerGroupDescription> checkTopics(ConsumerGroupDescription group, RequestContext context) {
        Stream<PartitionId> partitions = group.members().stream()
                .flatMap(member -> Stream.concat(member.assigned().stream(), member.target().stream()));
        boolean seesAll = partitions
                .map(PartitionId::topicId)
                .distinct()
                .flatMap(id -> Stream.ofNullable(core.image().topic(id)))
                .allMatch(topic -> context.permissions().seesTopic(topic.name()));
        return seesAll
                ? Outcome.ok(group)
                : Outcome.refused(
                        ErrorCode.TOPIC_AUTHORIZATION_FAILED,
                        "The group reads a topic that the caller may not describe.");
    }

    private <D> CompletableFuture<Outcome<D>> describe(String id, Class<D> kind, RequestContext context) {
        return context.permissions()
                .onGroup(DESCRIBE, id)
                .then(() -> core.groups().describe(id))
                .thenApply(outcome -> outcome.flatMap(group -> kind.isInstance(group)
                        ? Outcome.ok(kind.cast(group))
                        : Outcome.refused(ErrorCode.GROUP_ID_NOT_FOUND, "The group is of the other protocol.")));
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
                        core.image(),
                        (topic, indexes) -> new ConsumerGroupDescribeResponse.TopicPartitions()
                                .topicId(topic.id())
                                .topicName(topic.name())
                                .partitions(indexes)));
    }

    private static int operations(boolean wanted, String id, RequestContext context) {
        return wanted ? context.permissions().operationsOn(ResourceType.GROUP, id) : Integer.MIN_VALUE;
    }

    private static boolean passes(List<String> filter, String value) {
        return filter.isEmpty() || filter.stream().anyMatch(each -> each.strip().equalsIgnoreCase(value));
    }
}
