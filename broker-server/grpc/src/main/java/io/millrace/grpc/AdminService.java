package io.millrace.grpc;

import static io.millrace.grpc.Statuses.require;
import static io.millrace.grpc.Statuses.valueOrThrow;
import static io.millrace.metadata.access.AclOperation.ALTER;
import static io.millrace.metadata.access.AclOperation.ALTER_CONFIGS;
import static io.millrace.metadata.access.AclOperation.DESCRIBE;
import static io.millrace.metadata.access.AclOperation.DESCRIBE_CONFIGS;
import static java.util.Map.entry;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.stub.StreamObserver;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.CreatedTopic;
import io.millrace.core.admin.DeletedTopic;
import io.millrace.core.admin.TopicSpec;
import io.millrace.core.call.CallContext;
import io.millrace.core.routing.v1.RequestFields;
import io.millrace.core.routing.v1.RoutedPartitions;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.v1.AddPartitionsRequest;
import io.millrace.v1.AddPartitionsResponse;
import io.millrace.v1.AddVoterRequest;
import io.millrace.v1.AddVoterResponse;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.AlterConfigsRequest;
import io.millrace.v1.AlterConfigsResponse;
import io.millrace.v1.CreateTopicRequest;
import io.millrace.v1.CreateTopicResponse;
import io.millrace.v1.DeleteRecordsRequest;
import io.millrace.v1.DeleteRecordsResponse;
import io.millrace.v1.DeleteTopicRequest;
import io.millrace.v1.DeleteTopicResponse;
import io.millrace.v1.DescribeClusterRequest;
import io.millrace.v1.DescribeClusterResponse;
import io.millrace.v1.DescribeConfigsRequest;
import io.millrace.v1.DescribeConfigsResponse;
import io.millrace.v1.DescribeQuorumRequest;
import io.millrace.v1.DescribeQuorumResponse;
import io.millrace.v1.DescribeTopicsRequest;
import io.millrace.v1.DescribeTopicsResponse;
import io.millrace.v1.ListConfiguredGroupsRequest;
import io.millrace.v1.ListConfiguredGroupsResponse;
import io.millrace.v1.ListTopicsRequest;
import io.millrace.v1.ListTopicsResponse;
import io.millrace.v1.RemoveVoterRequest;
import io.millrace.v1.RemoveVoterResponse;
import io.millrace.v1.ReplicaAssignment;
import io.millrace.v1.TopicDescription;
import java.util.Collection;
import java.util.List;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** millrace.v1.AdminService. */
final class AdminService extends AdminServiceGrpc.AdminServiceImplBase {
    private static final int MAX_NAMES = 100_000;

    private final BrokerServer core;
    private final GrpcCalls calls;

    private final RoutedPartitions partitions;
    private final String listenerName;

    AdminService(BrokerServer core, GrpcCalls calls, RoutedPartitions partitions, String listenerName) {

        this.core = core;
        this.calls = calls;

        this.partitions = partitions;
        this.listenerName = listenerName;
    }

    @Override
    public void createTopic(CreateTopicRequest request, StreamObserver<CreateTopicResponse> replies) {
        calls.answer(
                replies,
                call -> call.permissions()
                        .toCreateTopic(request.getName())
                        .then(() ->
                                core.topics().create(topicSpec(request), request.getValidateOnly(), call.timeoutMs()))
                        .thenApply(outcome -> {
                            CreatedTopic created = valueOrThrow(outcome);
                            return CreateTopicResponse.newBuilder()
                                    .setTopicId(request.getValidateOnly() ? "" : Uuids.format(created.id()))
                                    .setPartitionCount(created.partitions())
                                    .setReplicationFactor(created.replicationFactor())
                                    .build();
                        }));
    }

    @Override
    public void deleteTopic(DeleteTopicRequest request, StreamObserver<DeleteTopicResponse> replies) {
        calls.answer(replies, call -> {
            require(request.hasName() || request.hasTopicId(), "Set name or topic_id");
            var deletion = request.hasName()
                    ? call.permissions()
                            .toDeleteTopic(request.getName())
                            .then(() -> core.topics().delete(request.getName(), call.timeoutMs()))
                    : delete(RequestFields.topicId(request.getTopicId()), call);
            return deletion.thenApply(
                    outcome -> valueOrThrow(outcome.map(deleted -> DeleteTopicResponse.getDefaultInstance())));
        });
    }

    @Override
    public void listTopics(ListTopicsRequest request, StreamObserver<ListTopicsResponse> replies) {
        calls.answer(replies, call -> {
            var reply = ListTopicsResponse.newBuilder();
            visibleTopics(call).forEach(topic -> reply.addTopics(ClusterMessages.listing(topic)));
            return completedFuture(reply.build());
        });
    }

    @Override
    public void describeTopics(DescribeTopicsRequest request, StreamObserver<DescribeTopicsResponse> replies) {
        calls.answer(
                replies,
                call -> named(call, request).thenApply(found -> {
                    ClusterImage image = core.image();
                    var reply = DescribeTopicsResponse.newBuilder();
                    for (Topic topic : found) {
                        TopicDescription description = ClusterMessages.topic(topic, core.configOf(topic), image);
                        boolean showsConfigs =
                                call.permissions().may(DESCRIBE_CONFIGS, ResourceType.TOPIC, topic.name());
                        reply.addTopics(
                                showsConfigs
                                        ? description
                                        : description.toBuilder().clearConfigs().build());
                    }
                    return reply.build();
                }));
    }

    @Override
    public void addPartitions(AddPartitionsRequest request, StreamObserver<AddPartitionsResponse> replies) {
        var assignments = request.getAssignmentsCount() == 0 ? null : brokerIds(request.getAssignmentsList());
        calls.answer(
                replies,
                call -> call.permissions()
                        .onTopic(ALTER, request.getName())
                        .then(() -> core.topics()
                                .addPartitions(
                                        request.getName(),
                                        request.getPartitionCount(),
                                        assignments,
                                        request.getValidateOnly(),
                                        call.timeoutMs()))
                        .thenApply(outcome ->
                                valueOrThrow(outcome.map(total -> AddPartitionsResponse.getDefaultInstance()))));
    }

    @Override
    public void deleteRecords(DeleteRecordsRequest request, StreamObserver<DeleteRecordsResponse> replies) {
        calls.answer(replies, call -> partitions.deleteRecords(call, request));
    }

    @Override
    public void describeConfigs(DescribeConfigsRequest request, StreamObserver<DescribeConfigsResponse> replies) {
        calls.answer(replies, call -> {
            var reply = DescribeConfigsResponse.newBuilder();
            var resource = ConfigMessages.resource(request.getResource());
            Statuses.demand(call.permissions().onConfigs(DESCRIBE_CONFIGS, resource));
            valueOrThrow(core.configs().describe(resource, request.getNamesList()))
                    .forEach(entry -> reply.addConfigs(ConfigMessages.description(entry)));
            return completedFuture(reply.build());
        });
    }

    @Override
    public void alterConfigs(AlterConfigsRequest request, StreamObserver<AlterConfigsResponse> replies) {
        calls.answer(
                replies,
                call -> call.permissions()
                        .onConfigs(ALTER_CONFIGS, ConfigMessages.resource(request.getResource()))
                        .then(() -> core.configs().alter(ConfigMessages.alteration(request), call.timeoutMs()))
                        .thenApply(outcome ->
                                valueOrThrow(outcome.map(configs -> AlterConfigsResponse.getDefaultInstance()))));
    }

    @Override
    public void listConfiguredGroups(
            ListConfiguredGroupsRequest request, StreamObserver<ListConfiguredGroupsResponse> replies) {
        calls.answer(replies, call -> {
            var reply = ListConfiguredGroupsResponse.newBuilder();
            core.image().configuredGroups().stream()
                    .filter(call.permissions()::sees)
                    .forEach(group -> reply.addGroupIds(group.name()));
            return completedFuture(reply.build());
        });
    }

    @Override
    public void describeCluster(DescribeClusterRequest request, StreamObserver<DescribeClusterResponse> replies) {
        calls.answer(replies, call -> completedFuture(ClusterMessages.cluster(core, core.image(), listenerName)));
    }

    @Override
    public void describeQuorum(DescribeQuorumRequest request, StreamObserver<DescribeQuorumResponse> replies) {
        calls.answer(
                DESCRIBE,
                replies,
                call -> core.describeQuorum(call.timeoutMs())
                        .thenApply(status -> ClusterMessages.quorum(
                                valueOrThrow(status),
                                core.config()
                                        .get(BrokerSettings.CONTROLLER_LISTENER_NAMES)
                                        .get(0))));
    }

    @Override
    public void addVoter(AddVoterRequest request, StreamObserver<AddVoterResponse> replies) {
        calls.answer(ALTER, replies, call -> VoterMessages.add(core.quorum(), request, call.timeoutMs()));
    }

    @Override
    public void removeVoter(RemoveVoterRequest request, StreamObserver<RemoveVoterResponse> replies) {
        calls.answer(ALTER, replies, call -> VoterMessages.remove(core.quorum(), request, call.timeoutMs()));
    }

    private CompletableFuture<Outcome<DeletedTopic>> delete(UUID id, CallContext call) {
        return call.permissions()
                .toDeleteTopic(id, core.image())
                .then(() -> core.topics().delete(id, call.timeoutMs()));
    }

    private List<Topic> visibleTopics(CallContext call) {
        return core.image().topics().stream()
                .filter(topic -> call.permissions().seesTopic(topic.name()))
                .toList();
    }

    private CompletableFuture<? extends Collection<Topic>> named(CallContext call, DescribeTopicsRequest request) {
        if (request.getNamesCount() == 0) {
            return completedFuture(visibleTopics(call));
        }
        require(request.getNamesCount() <= MAX_NAMES, "Name at most " + MAX_NAMES + " topics");
        return Futures.all(new TreeSet<>(request.getNamesList())
                .stream()
                        .map(name -> partitions.describeTopic(call, name, request.getAutoCreate()))
                        .toList());
    }

    /** The core reads -1 as "the default", which here is said by leaving the field out. */
    private static TopicSpec topicSpec(CreateTopicRequest request) {
        if (request.hasPartitionCount() && request.getPartitionCount() < 1) {
            throw Statuses.status(ErrorCode.INVALID_PARTITIONS, "The number of partitions must be greater than 0.");
        }
        if (request.hasReplicationFactor() && request.getReplicationFactor() < 1) {
            throw Statuses.status(
                    ErrorCode.INVALID_REPLICATION_FACTOR, "The replication factor must be greater than 0.");
        }
        return new TopicSpec(
                request.getName(),
                request.hasPartitionCount() ? request.getPartitionCount() : TopicSpec.DEFAULT,
                request.hasReplicationFactor() ? request.getReplicationFactor() : TopicSpec.DEFAULT,
                brokerIds(request.getAssignmentsList()),
                request.getConfigsMap());
    }

    private static List<List<Integer>> brokerIds(List<ReplicaAssignment> assignments) {
        return assignments.stream().map(ReplicaAssignment::getBrokerIdsList).toList();
    }
}
