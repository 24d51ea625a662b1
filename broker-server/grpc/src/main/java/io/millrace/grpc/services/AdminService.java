package io.millrace.grpc.services;

import static io.millrace.core.call.RefusedException.require;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.stub.StreamObserver;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.admin.ConfigAdmin;
import io.millrace.core.admin.LogLevelAdmin;
import io.millrace.core.admin.QuorumAdmin;
import io.millrace.core.admin.TopicAdmin;
import io.millrace.core.admin.TopicSpec;
import io.millrace.core.authorized.VisibleMetadata;
import io.millrace.core.call.CallContext;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.routing.v1.RequestFields;
import io.millrace.core.routing.v1.RoutedPartitions;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.metadata.image.ConfigResource;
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
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;

/** millrace.v1.AdminService: topics, configs, the cluster and its metadata quorum. */
public final class AdminService extends AdminServiceGrpc.AdminServiceImplBase {
    private static final int MAX_NAMES = 100_000;

    private final GrpcCalls calls;
    private final MetadataCache metadata;
    private final ConfigCache config;
    private final TopicAdmin topics;
    private final ConfigAdmin configs;
    private final LogLevelAdmin logLevels;
    private final QuorumAdmin quorum;
    private final RoutedPartitions partitions;
    private final String listenerName;

    public AdminService(
            GrpcCalls calls,
            MetadataCache metadata,
            ConfigCache config,
            TopicAdmin topics,
            ConfigAdmin configs,
            LogLevelAdmin logLevels,
            QuorumAdmin quorum,
            RoutedPartitions partitions,
            String listenerName) {
        this.calls = calls;
        this.metadata = metadata;
        this.config = config;
        this.topics = topics;
        this.configs = configs;
        this.logLevels = logLevels;
        this.quorum = quorum;
        this.partitions = partitions;
        this.listenerName = listenerName;
    }

    @Override
    public void createTopic(CreateTopicRequest request, StreamObserver<CreateTopicResponse> responses) {
        calls.answer(
                responses,
                call -> topics.create(
                        call.permissions(),
                        topicSpec(request),
                        checkCounts(request),
                        request.getValidateOnly(),
                        call.timeoutMs()),
                created -> CreateTopicResponse.newBuilder()
                        .setTopicId(request.getValidateOnly() ? "" : Uuids.format(created.id()))
                        .setPartitionCount(created.partitions())
                        .setReplicationFactor(created.replicationFactor())
                        .build());
    }

    @Override
    public void deleteTopic(DeleteTopicRequest request, StreamObserver<DeleteTopicResponse> responses) {
        calls.answer(
                responses,
                call -> {
                    require(request.hasName() || request.hasTopicId(), "Set name or topic_id");
                    return request.hasName()
                            ? topics.delete(call.permissions(), request.getName(), call.timeoutMs())
                            : topics.delete(
                                    call.permissions(), RequestFields.topicId(request.getTopicId()), call.timeoutMs());
                },
                done -> DeleteTopicResponse.getDefaultInstance());
    }

    @Override
    public void listTopics(ListTopicsRequest request, StreamObserver<ListTopicsResponse> responses) {
        calls.answer(
                responses,
                call -> completedFuture(ListTopicsResponse.newBuilder()
                        .addAllTopics(VisibleMetadata.of(metadata, call.permissions())
                                .topics()
                                .map(ClusterMessages::listing)
                                .toList())
                        .build()));
    }

    @Override
    public void describeTopics(DescribeTopicsRequest request, StreamObserver<DescribeTopicsResponse> responses) {
        calls.answer(
                responses,
                call -> named(call, request).thenApply(found -> {
                    var visible = VisibleMetadata.of(metadata, call.permissions());
                    var response = DescribeTopicsResponse.newBuilder();
                    for (Topic topic : found) {
                        List<ConfigEntry> entries = requireNonNullElse(visible.configsOf(topic, config), List.of());
                        response.addTopics(
                                ClusterMessages.topic(topic, config.effectiveFor(topic), entries, visible.image()));
                    }
                    return response.build();
                }));
    }

    @Override
    public void addPartitions(AddPartitionsRequest request, StreamObserver<AddPartitionsResponse> responses) {
        var assignments = request.getAssignmentsCount() == 0 ? null : brokerIds(request.getAssignmentsList());
        calls.answer(
                responses,
                call -> topics.addPartitions(
                        call.permissions(),
                        request.getName(),
                        request.getPartitionCount(),
                        assignments,
                        request.getValidateOnly(),
                        call.timeoutMs()),
                done -> AddPartitionsResponse.getDefaultInstance());
    }

    @Override
    public void deleteRecords(DeleteRecordsRequest request, StreamObserver<DeleteRecordsResponse> responses) {
        calls.answer(responses, call -> partitions.deleteRecords(call, request));
    }

    @Override
    public void describeConfigs(DescribeConfigsRequest request, StreamObserver<DescribeConfigsResponse> responses) {
        calls.answer(
                responses,
                call -> request.getResource().hasBrokerLoggerId()
                        ? logLevels
                                .describe(
                                        call.permissions(),
                                        String.valueOf(request.getResource().getBrokerLoggerId()))
                                .thenApply(
                                        outcome -> outcome.map(all -> ConfigEntry.named(all, request.getNamesList())))
                        : completedFuture(configs.describe(
                                call.permissions(),
                                ConfigMessages.resource(request.getResource()),
                                request.getNamesList())),
                entries -> DescribeConfigsResponse.newBuilder()
                        .addAllConfigs(entries.stream()
                                .map(ConfigMessages::description)
                                .toList())
                        .build());
    }

    @Override
    public void alterConfigs(AlterConfigsRequest request, StreamObserver<AlterConfigsResponse> responses) {
        if (request.getResource().hasBrokerLoggerId()) {
            String brokerId = String.valueOf(request.getResource().getBrokerLoggerId());
            calls.answer(
                    responses,
                    call -> logLevels.alter(
                            call.permissions(),
                            brokerId,
                            ConfigMessages.edits(request),
                            request.getReplace(),
                            request.getValidateOnly()),
                    done -> AlterConfigsResponse.getDefaultInstance());
            return;
        }
        calls.answer(
                responses,
                call -> configs.alter(call.permissions(), ConfigMessages.alteration(request), call.timeoutMs()),
                done -> AlterConfigsResponse.getDefaultInstance());
    }

    @Override
    public void listConfiguredGroups(
            ListConfiguredGroupsRequest request, StreamObserver<ListConfiguredGroupsResponse> responses) {
        calls.answer(
                responses,
                call -> completedFuture(ListConfiguredGroupsResponse.newBuilder()
                        .addAllGroupIds(configs.listGroups(call.permissions()).stream()
                                .map(ConfigResource::name)
                                .toList())
                        .build()));
    }

    @Override
    public void describeCluster(DescribeClusterRequest request, StreamObserver<DescribeClusterResponse> responses) {
        calls.answer(
                responses, call -> completedFuture(ClusterMessages.cluster(metadata, metadata.image(), listenerName)));
    }

    @Override
    public void describeQuorum(DescribeQuorumRequest request, StreamObserver<DescribeQuorumResponse> responses) {
        String controllerListener =
                config.node().get(BrokerSettings.CONTROLLER_LISTENER_NAMES).get(0);
        calls.answer(
                responses,
                call -> quorum.describe(call.permissions(), call.timeoutMs()),
                status -> ClusterMessages.quorum(status, controllerListener));
    }

    @Override
    public void addVoter(AddVoterRequest request, StreamObserver<AddVoterResponse> responses) {
        calls.answer(
                responses,
                call -> quorum.addVoter(call.permissions(), VoterMessages.newVoter(request), call.timeoutMs()),
                done -> AddVoterResponse.getDefaultInstance());
    }

    @Override
    public void removeVoter(RemoveVoterRequest request, StreamObserver<RemoveVoterResponse> responses) {
        calls.answer(
                responses,
                call -> quorum.removeVoter(call.permissions(), VoterMessages.key(request), call.timeoutMs()),
                done -> RemoveVoterResponse.getDefaultInstance());
    }

    private CompletableFuture<List<Topic>> named(CallContext call, DescribeTopicsRequest request) {
        if (request.getNamesCount() == 0) {
            return completedFuture(
                    VisibleMetadata.of(metadata, call.permissions()).topics().toList());
        }
        require(request.getNamesCount() <= MAX_NAMES, "Name at most " + MAX_NAMES + " topics");
        return Futures.map(
                new TreeSet<>(request.getNamesList()),
                name -> partitions.describeTopic(call, name, request.getAutoCreate()));
    }

    /** Core reads -1 as the default. This API leaves the field out instead, so -1 is an error like any count below 1. */
    private static Outcome<Done> checkCounts(CreateTopicRequest request) {
        if (request.hasPartitionCount() && request.getPartitionCount() < 1) {
            return Outcome.refused(ErrorCode.INVALID_PARTITIONS, "The number of partitions must be greater than 0.");
        }
        if (request.hasReplicationFactor() && request.getReplicationFactor() < 1) {
            return Outcome.refused(
                    ErrorCode.INVALID_REPLICATION_FACTOR, "The replication factor must be greater than 0.");
        }
        return Done.OK;
    }

    private static TopicSpec topicSpec(CreateTopicRequest request) {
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
