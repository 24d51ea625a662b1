package io.millrace.kafka.apis;

import com.google.common.base.CaseFormat;
import io.millrace.core.BrokerServer;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.security.SecurityServices;
import io.millrace.core.stats.RequestStats;
import io.millrace.kafka.apis.admin.AlterConfigsHandler;
import io.millrace.kafka.apis.admin.AlterReplicaLogDirsHandler;
import io.millrace.kafka.apis.admin.CreatePartitionsHandler;
import io.millrace.kafka.apis.admin.CreateTopicsHandler;
import io.millrace.kafka.apis.admin.DeleteTopicsHandler;
import io.millrace.kafka.apis.admin.DescribeConfigsHandler;
import io.millrace.kafka.apis.admin.DescribeLogDirsHandler;
import io.millrace.kafka.apis.admin.DescribeQuorumHandler;
import io.millrace.kafka.apis.admin.ElectLeadersHandler;
import io.millrace.kafka.apis.admin.IncrementalAlterConfigsHandler;
import io.millrace.kafka.apis.admin.ListConfigResourcesHandler;
import io.millrace.kafka.apis.admin.RaftVoterHandlers;
import io.millrace.kafka.apis.admin.ReassignmentHandlers;
import io.millrace.kafka.apis.admin.UnregisterBrokerHandler;
import io.millrace.kafka.apis.groups.ClassicGroupHandlers;
import io.millrace.kafka.apis.groups.ConsumerGroupHeartbeatHandler;
import io.millrace.kafka.apis.groups.GroupAdminHandlers;
import io.millrace.kafka.apis.groups.OffsetCommitHandler;
import io.millrace.kafka.apis.groups.OffsetDeleteHandler;
import io.millrace.kafka.apis.groups.OffsetFetchHandler;
import io.millrace.kafka.apis.groups.TxnOffsetCommitHandler;
import io.millrace.kafka.apis.metadata.DescribeClusterHandler;
import io.millrace.kafka.apis.metadata.DescribeTopicPartitionsHandler;
import io.millrace.kafka.apis.metadata.FindCoordinatorHandler;
import io.millrace.kafka.apis.metadata.MetadataHandler;
import io.millrace.kafka.apis.records.DeleteRecordsHandler;
import io.millrace.kafka.apis.records.FetchHandler;
import io.millrace.kafka.apis.records.ListOffsetsHandler;
import io.millrace.kafka.apis.records.OffsetForLeaderEpochHandler;
import io.millrace.kafka.apis.records.ProduceHandler;
import io.millrace.kafka.apis.security.AclHandlers;
import io.millrace.kafka.apis.security.CredentialHandlers;
import io.millrace.kafka.apis.security.QuotaHandlers;
import io.millrace.kafka.apis.transactions.AddOffsetsToTxnHandler;
import io.millrace.kafka.apis.transactions.AddPartitionsToTxnHandler;
import io.millrace.kafka.apis.transactions.EndTxnHandler;
import io.millrace.kafka.apis.transactions.InitProducerIdHandler;
import io.millrace.kafka.apis.transactions.ProducerAdminHandlers;
import io.millrace.kafka.apis.transactions.TransactionAdminHandlers;
import io.millrace.kafka.messages.AddOffsetsToTxnRequest;
import io.millrace.kafka.messages.AddPartitionsToTxnRequest;
import io.millrace.kafka.messages.AddRaftVoterRequest;
import io.millrace.kafka.messages.AlterClientQuotasRequest;
import io.millrace.kafka.messages.AlterConfigsRequest;
import io.millrace.kafka.messages.AlterPartitionReassignmentsRequest;
import io.millrace.kafka.messages.AlterReplicaLogDirsRequest;
import io.millrace.kafka.messages.AlterUserScramCredentialsRequest;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ApiVersionsRequest;
import io.millrace.kafka.messages.ConsumerGroupDescribeRequest;
import io.millrace.kafka.messages.ConsumerGroupHeartbeatRequest;
import io.millrace.kafka.messages.CreateAclsRequest;
import io.millrace.kafka.messages.CreatePartitionsRequest;
import io.millrace.kafka.messages.CreateTopicsRequest;
import io.millrace.kafka.messages.DeleteAclsRequest;
import io.millrace.kafka.messages.DeleteGroupsRequest;
import io.millrace.kafka.messages.DeleteRecordsRequest;
import io.millrace.kafka.messages.DeleteTopicsRequest;
import io.millrace.kafka.messages.DescribeAclsRequest;
import io.millrace.kafka.messages.DescribeClientQuotasRequest;
import io.millrace.kafka.messages.DescribeClusterRequest;
import io.millrace.kafka.messages.DescribeConfigsRequest;
import io.millrace.kafka.messages.DescribeGroupsRequest;
import io.millrace.kafka.messages.DescribeLogDirsRequest;
import io.millrace.kafka.messages.DescribeProducersRequest;
import io.millrace.kafka.messages.DescribeQuorumRequest;
import io.millrace.kafka.messages.DescribeTopicPartitionsRequest;
import io.millrace.kafka.messages.DescribeTransactionsRequest;
import io.millrace.kafka.messages.DescribeUserScramCredentialsRequest;
import io.millrace.kafka.messages.ElectLeadersRequest;
import io.millrace.kafka.messages.EndTxnRequest;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FindCoordinatorRequest;
import io.millrace.kafka.messages.HeartbeatRequest;
import io.millrace.kafka.messages.IncrementalAlterConfigsRequest;
import io.millrace.kafka.messages.InitProducerIdRequest;
import io.millrace.kafka.messages.JoinGroupRequest;
import io.millrace.kafka.messages.LeaveGroupRequest;
import io.millrace.kafka.messages.ListConfigResourcesRequest;
import io.millrace.kafka.messages.ListGroupsRequest;
import io.millrace.kafka.messages.ListOffsetsRequest;
import io.millrace.kafka.messages.ListPartitionReassignmentsRequest;
import io.millrace.kafka.messages.ListTransactionsRequest;
import io.millrace.kafka.messages.MetadataRequest;
import io.millrace.kafka.messages.OffsetCommitRequest;
import io.millrace.kafka.messages.OffsetDeleteRequest;
import io.millrace.kafka.messages.OffsetFetchRequest;
import io.millrace.kafka.messages.OffsetForLeaderEpochRequest;
import io.millrace.kafka.messages.ProduceRequest;
import io.millrace.kafka.messages.RemoveRaftVoterRequest;
import io.millrace.kafka.messages.SaslAuthenticateRequest;
import io.millrace.kafka.messages.SaslHandshakeRequest;
import io.millrace.kafka.messages.SyncGroupRequest;
import io.millrace.kafka.messages.TxnOffsetCommitRequest;
import io.millrace.kafka.messages.UnregisterBrokerRequest;
import io.millrace.kafka.messages.WriteTxnMarkersRequest;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.SaslState;
import io.millrace.kafka.wire.ProtocolException;
import io.millrace.kafka.wire.WireReader;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** The APIs that are served. ApiVersions is answered from this table, so only what works is advertised. */
public final class ApiTable {
    private interface Decoder<Q> {
        Q read(WireReader in, int version);
    }

    private record Api<Q>(ApiKey key, Decoder<Q> decoder, ApiHandler<Q> handler, RequestStats.Api stats) {
        CompletableFuture<KafkaResponse> start(RequestContext context) {
            context.countIn(stats);
            return handler.handle(decoder.read(context.body(key), context.version()), context);
        }
    }

    private final Map<Short, Api<?>> apis = new TreeMap<>();

    private final RequestStats stats;
    private final RequestScheduler scheduler;

    public ApiTable(BrokerServer core) {
        stats = core.stats().requests();
        scheduler = core.scheduler();
        serve(ApiKey.PRODUCE, ProduceRequest::read, new ProduceHandler(core));
        serve(ApiKey.FETCH, FetchRequest::read, new FetchHandler(core));
        serve(ApiKey.LIST_OFFSETS, ListOffsetsRequest::read, new ListOffsetsHandler(core));
        serve(
                ApiKey.METADATA,
                MetadataRequest::read,
                whenShardHasTime(new MetadataHandler(core), MetadataHandler::isBrief));
        serve(ApiKey.FIND_COORDINATOR, FindCoordinatorRequest::read, new FindCoordinatorHandler(core));
        serve(ApiKey.API_VERSIONS, ApiVersionsRequest::read, new ApiVersionsHandler(core, this::keys));
        serve(ApiKey.CREATE_TOPICS, CreateTopicsRequest::read, new CreateTopicsHandler(core));
        serve(ApiKey.DELETE_TOPICS, DeleteTopicsRequest::read, new DeleteTopicsHandler(core));
        serve(ApiKey.DELETE_RECORDS, DeleteRecordsRequest::read, new DeleteRecordsHandler(core));
        serve(ApiKey.INIT_PRODUCER_ID, InitProducerIdRequest::read, new InitProducerIdHandler(core));
        serve(ApiKey.OFFSET_FOR_LEADER_EPOCH, OffsetForLeaderEpochRequest::read, new OffsetForLeaderEpochHandler(core));
        serve(ApiKey.DESCRIBE_CONFIGS, DescribeConfigsRequest::read, new DescribeConfigsHandler(core));
        serve(ApiKey.ALTER_CONFIGS, AlterConfigsRequest::read, new AlterConfigsHandler(core));
        serve(
                ApiKey.INCREMENTAL_ALTER_CONFIGS,
                IncrementalAlterConfigsRequest::read,
                new IncrementalAlterConfigsHandler(core));
        serve(
                ApiKey.LIST_CONFIG_RESOURCES,
                ListConfigResourcesRequest::read,
                whenShardHasTime(new ListConfigResourcesHandler(core)));
        serve(ApiKey.CREATE_PARTITIONS, CreatePartitionsRequest::read, new CreatePartitionsHandler(core));
        serve(ApiKey.DESCRIBE_QUORUM, DescribeQuorumRequest::read, new DescribeQuorumHandler(core));
        serve(ApiKey.ADD_RAFT_VOTER, AddRaftVoterRequest::read, new RaftVoterHandlers(core)::add);
        serve(ApiKey.REMOVE_RAFT_VOTER, RemoveRaftVoterRequest::read, new RaftVoterHandlers(core)::remove);
        serve(ApiKey.DESCRIBE_CLUSTER, DescribeClusterRequest::read, new DescribeClusterHandler(core));
        serve(
                ApiKey.DESCRIBE_TOPIC_PARTITIONS,
                DescribeTopicPartitionsRequest::read,
                whenShardHasTime(new DescribeTopicPartitionsHandler(core)));
        serveReplicas(core);
        serveGroups(core);
        serveTransactions(core);
        serveSecurity(core.security());
    }

    /** Throws {@link ProtocolException} for a request that is malformed or not served. */
    public CompletableFuture<KafkaResponse> dispatch(RequestContext context) {
        Api<?> api = apis.get(context.apiKey());
        if (api == null) {
            throw new ProtocolException("API " + context.apiKey() + " is not served");
        }
        if (!context.sasl().admits(api.key(), context)) {
            return CompletableFuture.completedFuture(KafkaResponse.CLOSE_CONNECTION);
        }
        if (context.version() >= api.key().minVersion()
                && context.version() <= api.key().maxVersion()) {
            return api.start(context);
        }
        if (api.key() == ApiKey.API_VERSIONS) {
            return ApiVersionsHandler.refuseVersion(context);
        }
        throw new ProtocolException("version " + context.version() + " of " + api.key() + " is not served");
    }

    private void serveReplicas(BrokerServer core) {
        var moves = new ReassignmentHandlers(core.replicaAdmin());
        serve(ApiKey.ALTER_PARTITION_REASSIGNMENTS, AlterPartitionReassignmentsRequest::read, moves::alter);
        serve(
                ApiKey.LIST_PARTITION_REASSIGNMENTS,
                ListPartitionReassignmentsRequest::read,
                whenShardHasTime(moves::list));
        serve(ApiKey.ELECT_LEADERS, ElectLeadersRequest::read, new ElectLeadersHandler(core));
        serve(
                ApiKey.ALTER_REPLICA_LOG_DIRS,
                AlterReplicaLogDirsRequest::read,
                new AlterReplicaLogDirsHandler(core.logDirUsage()));
        serve(ApiKey.DESCRIBE_LOG_DIRS, DescribeLogDirsRequest::read, new DescribeLogDirsHandler(core.logDirUsage()));
        serve(
                ApiKey.UNREGISTER_BROKER,
                UnregisterBrokerRequest::read,
                new UnregisterBrokerHandler(core.replicaAdmin()));
    }

    private void serveGroups(BrokerServer core) {
        var classic = new ClassicGroupHandlers(core.groups());
        serve(ApiKey.JOIN_GROUP, JoinGroupRequest::read, classic::join);
        serve(ApiKey.SYNC_GROUP, SyncGroupRequest::read, classic::sync);
        serve(ApiKey.HEARTBEAT, HeartbeatRequest::read, classic::heartbeat);
        serve(ApiKey.LEAVE_GROUP, LeaveGroupRequest::read, classic::leave);
        serve(
                ApiKey.CONSUMER_GROUP_HEARTBEAT,
                ConsumerGroupHeartbeatRequest::read,
                new ConsumerGroupHeartbeatHandler(core.groups()));
        serve(ApiKey.OFFSET_COMMIT, OffsetCommitRequest::read, new OffsetCommitHandler(core));
        serve(ApiKey.OFFSET_FETCH, OffsetFetchRequest::read, new OffsetFetchHandler(core));
        serve(ApiKey.OFFSET_DELETE, OffsetDeleteRequest::read, new OffsetDeleteHandler(core.groups()));
        var admin = new GroupAdminHandlers(core);
        serve(ApiKey.LIST_GROUPS, ListGroupsRequest::read, admin::list);
        serve(ApiKey.DESCRIBE_GROUPS, DescribeGroupsRequest::read, admin::describeClassic);
        serve(ApiKey.CONSUMER_GROUP_DESCRIBE, ConsumerGroupDescribeRequest::read, admin::describeConsumers);
        serve(ApiKey.DELETE_GROUPS, DeleteGroupsRequest::read, admin::delete);
    }

    private void serveTransactions(BrokerServer core) {
        serve(ApiKey.ADD_PARTITIONS_TO_TXN, AddPartitionsToTxnRequest::read, new AddPartitionsToTxnHandler(core));
        serve(ApiKey.ADD_OFFSETS_TO_TXN, AddOffsetsToTxnRequest::read, new AddOffsetsToTxnHandler(core));
        serve(ApiKey.TXN_OFFSET_COMMIT, TxnOffsetCommitRequest::read, new TxnOffsetCommitHandler(core));
        serve(ApiKey.END_TXN, EndTxnRequest::read, new EndTxnHandler(core.transactions()));
        var admin = new TransactionAdminHandlers(core);
        serve(ApiKey.LIST_TRANSACTIONS, ListTransactionsRequest::read, admin::list);
        serve(ApiKey.DESCRIBE_TRANSACTIONS, DescribeTransactionsRequest::read, admin::describe);
        var producers = new ProducerAdminHandlers(core);
        serve(ApiKey.DESCRIBE_PRODUCERS, DescribeProducersRequest::read, producers::describe);
        serve(ApiKey.WRITE_TXN_MARKERS, WriteTxnMarkersRequest::read, producers::writeMarkers);
    }

    private void serveSecurity(SecurityServices security) {
        serve(ApiKey.SASL_HANDSHAKE, SaslHandshakeRequest::read, SaslState::handshake);
        serve(ApiKey.SASL_AUTHENTICATE, SaslAuthenticateRequest::read, SaslState::authenticate);
        var acls = new AclHandlers(security.acls());
        serve(ApiKey.DESCRIBE_ACLS, DescribeAclsRequest::read, whenShardHasTime(acls::describe));
        serve(ApiKey.CREATE_ACLS, CreateAclsRequest::read, acls::create);
        serve(ApiKey.DELETE_ACLS, DeleteAclsRequest::read, acls::delete);
        var credentials = new CredentialHandlers(security.credentials());
        serve(
                ApiKey.DESCRIBE_USER_SCRAM_CREDENTIALS,
                DescribeUserScramCredentialsRequest::read,
                whenShardHasTime(credentials::describe));
        serve(ApiKey.ALTER_USER_SCRAM_CREDENTIALS, AlterUserScramCredentialsRequest::read, credentials::alter);
        var quotas = new QuotaHandlers(security.quotaAdmin());
        serve(ApiKey.DESCRIBE_CLIENT_QUOTAS, DescribeClientQuotasRequest::read, whenShardHasTime(quotas::describe));
        serve(ApiKey.ALTER_CLIENT_QUOTAS, AlterClientQuotasRequest::read, quotas::alter);
    }

    /** For an API whose reply grows with the cluster. Its requests wait while the shard has no time for them. */
    private <Q> ApiHandler<Q> whenShardHasTime(ApiHandler<Q> handler) {
        return whenShardHasTime(handler, request -> false);
    }

    private <Q> ApiHandler<Q> whenShardHasTime(ApiHandler<Q> handler, Predicate<Q> isBrief) {
        return (request, context) -> {
            if (isBrief.test(request)) {
                return handler.handle(request, context);
            }
            var turn = new CompletableFuture<Q>();
            CompletableFuture<KafkaResponse> kafkaResponse = turn.thenCompose(same -> handler.handle(same, context));
            scheduler.whenShardHasTime(context.loop(), () -> turn.complete(request));
            return kafkaResponse;
        };
    }

    private <Q> void serve(ApiKey key, Decoder<Q> decoder, ApiHandler<Q> handler) {
        String name = CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.UPPER_CAMEL, key.name());
        apis.put(key.id(), new Api<>(key, decoder, handler, stats.of("kafka", name)));
    }

    private List<ApiKey> keys() {
        return apis.values().stream().map(Api::key).toList();
    }
}
