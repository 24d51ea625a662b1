package io.millrace.kafka.apis;

import com.google.common.base.CaseFormat;
import io.millrace.core.BrokerCore;
import io.millrace.core.RequestStats;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.security.Security;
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

    private record Api<Q>(ApiKey key, Decoder<Q> decoder, Handler<Q> handler, RequestStats.Api stats) {
        CompletableFuture<Reply> start(Call call) {
            call.countIn(stats);
            return handler.handle(decoder.read(call.body(key), call.version()), call);
        }
    }

    private final Map<Short, Api<?>> apis = new TreeMap<>();

    private final RequestStats stats;
    private final RequestScheduler scheduler;

    public ApiTable(BrokerCore core) {
        stats = core.stats().requests();
        scheduler = core.scheduler();
        serve(ApiKey.PRODUCE, ProduceRequest::read, new ProduceHandler(core));
        serve(ApiKey.FETCH, FetchRequest::read, new FetchHandler(core));
        serve(ApiKey.LIST_OFFSETS, ListOffsetsRequest::read, new ListOffsetsHandler(core));
        serve(ApiKey.METADATA, MetadataRequest::read, inTurn(new MetadataHandler(core), MetadataHandler::isBrief));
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
                inTurn(new ListConfigResourcesHandler(core)));
        serve(ApiKey.CREATE_PARTITIONS, CreatePartitionsRequest::read, new CreatePartitionsHandler(core));
        serve(ApiKey.DESCRIBE_QUORUM, DescribeQuorumRequest::read, new DescribeQuorumHandler(core));
        serve(ApiKey.ADD_RAFT_VOTER, AddRaftVoterRequest::read, new RaftVoterHandlers(core)::add);
        serve(ApiKey.REMOVE_RAFT_VOTER, RemoveRaftVoterRequest::read, new RaftVoterHandlers(core)::remove);
        serve(ApiKey.DESCRIBE_CLUSTER, DescribeClusterRequest::read, new DescribeClusterHandler(core));
        serve(
                ApiKey.DESCRIBE_TOPIC_PARTITIONS,
                DescribeTopicPartitionsRequest::read,
                inTurn(new DescribeTopicPartitionsHandler(core)));
        serveReplicas(core);
        serveGroups(core);
        serveTransactions(core);
        serveSecurity(core.security());
    }

    /** Throws {@link ProtocolException} for a request that is malformed or not served. */
    public CompletableFuture<Reply> dispatch(Call call) {
        Api<?> api = apis.get(call.apiKey());
        if (api == null) {
            throw new ProtocolException("API " + call.apiKey() + " is not served");
        }
        if (!call.signIn().admits(api.key(), call)) {
            return CompletableFuture.completedFuture(Reply.HANG_UP);
        }
        if (call.version() >= api.key().minVersion()
                && call.version() <= api.key().maxVersion()) {
            return api.start(call);
        }
        if (api.key() == ApiKey.API_VERSIONS) {
            return ApiVersionsHandler.refuseVersion(call);
        }
        throw new ProtocolException("version " + call.version() + " of " + api.key() + " is not served");
    }

    private void serveReplicas(BrokerCore core) {
        var moves = new ReassignmentHandlers(core.replicaAdmin());
        serve(ApiKey.ALTER_PARTITION_REASSIGNMENTS, AlterPartitionReassignmentsRequest::read, moves::alter);
        serve(ApiKey.LIST_PARTITION_REASSIGNMENTS, ListPartitionReassignmentsRequest::read, inTurn(moves::list));
        serve(ApiKey.ELECT_LEADERS, ElectLeadersRequest::read, new ElectLeadersHandler(core));
        serve(
                ApiKey.ALTER_REPLICA_LOG_DIRS,
                AlterReplicaLogDirsRequest::read,
                new AlterReplicaLogDirsHandler(core.storage()));
        serve(ApiKey.DESCRIBE_LOG_DIRS, DescribeLogDirsRequest::read, new DescribeLogDirsHandler(core.storage()));
        serve(
                ApiKey.UNREGISTER_BROKER,
                UnregisterBrokerRequest::read,
                new UnregisterBrokerHandler(core.replicaAdmin()));
    }

    private void serveGroups(BrokerCore core) {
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

    private void serveTransactions(BrokerCore core) {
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

    private void serveSecurity(Security security) {
        serve(ApiKey.SASL_HANDSHAKE, SaslHandshakeRequest::read, SignIn::handshake);
        serve(ApiKey.SASL_AUTHENTICATE, SaslAuthenticateRequest::read, SignIn::authenticate);
        var acls = new AclHandlers(security.acls());
        serve(ApiKey.DESCRIBE_ACLS, DescribeAclsRequest::read, inTurn(acls::describe));
        serve(ApiKey.CREATE_ACLS, CreateAclsRequest::read, acls::create);
        serve(ApiKey.DELETE_ACLS, DeleteAclsRequest::read, acls::delete);
        var credentials = new CredentialHandlers(security.credentials());
        serve(
                ApiKey.DESCRIBE_USER_SCRAM_CREDENTIALS,
                DescribeUserScramCredentialsRequest::read,
                inTurn(credentials::describe));
        serve(ApiKey.ALTER_USER_SCRAM_CREDENTIALS, AlterUserScramCredentialsRequest::read, credentials::alter);
        var quotas = new QuotaHandlers(security.quotaAdmin());
        serve(ApiKey.DESCRIBE_CLIENT_QUOTAS, DescribeClientQuotasRequest::read, inTurn(quotas::describe));
        serve(ApiKey.ALTER_CLIENT_QUOTAS, AlterClientQuotasRequest::read, quotas::alter);
    }

    /** For an API whose reply grows with the cluster. Its requests wait while the shard has no time for them. */
    private <Q> Handler<Q> inTurn(Handler<Q> handler) {
        return inTurn(handler, request -> false);
    }

    private <Q> Handler<Q> inTurn(Handler<Q> handler, Predicate<Q> isBrief) {
        return (request, call) -> {
            if (isBrief.test(request)) {
                return handler.handle(request, call);
            }
            var turn = new CompletableFuture<Q>();
            CompletableFuture<Reply> reply = turn.thenCompose(same -> handler.handle(same, call));
            scheduler.whenShardHasTime(call.loop(), () -> turn.complete(request));
            return reply;
        };
    }

    private <Q> void serve(ApiKey key, Decoder<Q> decoder, Handler<Q> handler) {
        String name = CaseFormat.UPPER_UNDERSCORE.to(CaseFormat.UPPER_CAMEL, key.name());
        apis.put(key.id(), new Api<>(key, decoder, handler, stats.of("kafka", name)));
    }

    private List<ApiKey> keys() {
        return apis.values().stream().map(Api::key).toList();
    }
}
