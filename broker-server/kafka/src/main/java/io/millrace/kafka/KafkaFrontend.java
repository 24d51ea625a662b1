package io.millrace.kafka;

import io.millrace.core.BrokerServer;
import io.millrace.core.ShareServices;
import io.millrace.core.authorized.AuthorizedGroups;
import io.millrace.core.authorized.AuthorizedOffsets;
import io.millrace.core.authorized.AuthorizedRecords;
import io.millrace.core.authorized.AuthorizedTransactions;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.logging.RequestLog;
import io.millrace.core.metadata.AdvertisedApi;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.security.ConnectionSession;
import io.millrace.core.security.SecurityServices;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.apis.admin.ConfigHandlers;
import io.millrace.kafka.apis.admin.CreatePartitionsHandler;
import io.millrace.kafka.apis.admin.CreateTopicsHandler;
import io.millrace.kafka.apis.admin.DeleteTopicsHandler;
import io.millrace.kafka.apis.admin.DescribeConfigsHandler;
import io.millrace.kafka.apis.admin.DescribeQuorumHandler;
import io.millrace.kafka.apis.admin.ElectLeadersHandler;
import io.millrace.kafka.apis.admin.LogDirHandlers;
import io.millrace.kafka.apis.admin.RaftVoterHandlers;
import io.millrace.kafka.apis.admin.ReplicaHandlers;
import io.millrace.kafka.apis.admin.UpdateFeaturesHandler;
import io.millrace.kafka.apis.groups.ClassicGroupHandlers;
import io.millrace.kafka.apis.groups.ConsumerGroupHeartbeatHandler;
import io.millrace.kafka.apis.groups.GroupAdminHandlers;
import io.millrace.kafka.apis.groups.OffsetCommitHandlers;
import io.millrace.kafka.apis.groups.OffsetDeleteHandler;
import io.millrace.kafka.apis.groups.OffsetFetchHandler;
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
import io.millrace.kafka.apis.security.DelegationTokenHandlers;
import io.millrace.kafka.apis.security.QuotaHandlers;
import io.millrace.kafka.apis.share.ShareAcknowledgeHandler;
import io.millrace.kafka.apis.share.ShareFetchHandler;
import io.millrace.kafka.apis.share.ShareGroupHandlers;
import io.millrace.kafka.apis.share.ShareOffsetHandlers;
import io.millrace.kafka.apis.transactions.AddPartitionsToTxnHandler;
import io.millrace.kafka.apis.transactions.ProducerAdminHandlers;
import io.millrace.kafka.apis.transactions.TransactionAdminHandlers;
import io.millrace.kafka.apis.transactions.TransactionHandlers;
import io.millrace.runtime.net.NettyLoop;
import io.netty.channel.ChannelPipeline;
import java.util.List;
import java.util.function.Consumer;

/** Serves the Kafka protocol on the connections that the node hands over, and wires each handler to core's services. */
public final class KafkaFrontend {
    private final MetadataCache metadata;
    private final ConfigCache config;
    private final ClientMemory memory;
    private final Consumer<Throwable> onFatal;
    private final ApiTable apis;
    private final RequestLog requestLog;
    private volatile boolean hasBeenReady;

    public KafkaFrontend(BrokerServer server, Consumer<Throwable> onFatal) {
        this.metadata = server.metadata();
        this.config = server.configCache();
        this.memory = server.clientMemory();
        this.onFatal = onFatal;
        this.requestLog = server.requestLog();
        this.apis = apiTable(server);
    }

    /** Every API that a broker serves. */
    public static ApiTable apiTable(BrokerServer server) {
        MetadataCache metadata = server.metadata();
        ConfigCache config = server.configCache();
        SecurityServices security = server.security();
        AuthorizedRecords records = server.authorizedRecords();
        AuthorizedGroups groups = server.authorizedGroups();
        AuthorizedOffsets offsets = server.authorizedOffsets();
        AuthorizedTransactions transactions = server.authorizedTransactions();
        var table = new ApiTable(metadata, server.stats().requests(), server.scheduler(), server.requestQuotas());

        new ProduceHandler(records, metadata, security.quotas()).addTo(table);
        new FetchHandler(records, metadata, security.quotas(), config).addTo(table);
        new ListOffsetsHandler(records).addTo(table);
        new OffsetForLeaderEpochHandler(records).addTo(table);
        new DeleteRecordsHandler(records).addTo(table);

        new MetadataHandler(metadata, server.topics()).addTo(table);
        new DescribeClusterHandler(metadata).addTo(table);
        new DescribeTopicPartitionsHandler(metadata, config).addTo(table);
        new FindCoordinatorHandler(metadata, groups, transactions).addTo(table);

        new CreateTopicsHandler(server.topics()).addTo(table);
        new CreatePartitionsHandler(server.topics()).addTo(table);
        new DeleteTopicsHandler(server.topics()).addTo(table);
        new DescribeConfigsHandler(server.configs(), server.logLevels(), server.scheduler()).addTo(table);
        new ConfigHandlers(server.configs(), server.logLevels()).addTo(table);
        new ReplicaHandlers(server.replicaAdmin()).addTo(table);
        new ElectLeadersHandler(server.replicaAdmin(), metadata).addTo(table);
        new LogDirHandlers(server.logDirAdmin()).addTo(table);
        new DescribeQuorumHandler(server.quorum(), config).addTo(table);
        new RaftVoterHandlers(server.quorum(), metadata, config).addTo(table);
        new UpdateFeaturesHandler(server.features()).addTo(table);

        new ClassicGroupHandlers(groups).addTo(table);
        new ConsumerGroupHeartbeatHandler(groups).addTo(table);
        new GroupAdminHandlers(groups, metadata).addTo(table);
        new OffsetCommitHandlers(offsets).addTo(table);
        new OffsetFetchHandler(offsets).addTo(table);
        new OffsetDeleteHandler(offsets).addTo(table);

        ShareServices shares = server.shares();
        new ShareGroupHandlers(groups, metadata).addTo(table);
        new ShareFetchHandler(shares.fetches(), metadata, security.quotas()).addTo(table);
        new ShareAcknowledgeHandler(shares.fetches(), metadata).addTo(table);
        new ShareOffsetHandlers(shares.offsets(), metadata).addTo(table);

        new TransactionHandlers(transactions).addTo(table);
        new AddPartitionsToTxnHandler(transactions).addTo(table);
        new TransactionAdminHandlers(transactions, metadata).addTo(table);
        new ProducerAdminHandlers(transactions).addTo(table);

        new AclHandlers(security.acls()).addTo(table);
        new CredentialHandlers(security.credentials()).addTo(table);
        DelegationTokenHandlers.addTo(table);
        new QuotaHandlers(security.quotaAdmin()).addTo(table);
        return table;
    }

    public List<AdvertisedApi> advertisedApis() {
        return apis.advertised();
    }

    /** Call it on the channel's event loop. */
    public void attach(ChannelPipeline pipeline, ConnectionSession session) {
        if (!hasBeenReady && !metadata.isReady()) {
            // A response from an empty image would tell the client that its topics are gone. It will try another
            // broker.
            pipeline.close();
            return;
        }
        hasBeenReady = true;
        var settings = new KafkaConnection.Settings(
                session,
                config.node().get(BrokerSettings.SOCKET_REQUEST_MAX_BYTES),
                config.node().get(BrokerSettings.CONNECTIONS_MAX_IDLE_MS),
                requestLog);
        pipeline.addLast(new KafkaConnection(
                pipeline.channel(),
                new NettyLoop(pipeline.channel().eventLoop(), onFatal),
                apis,
                settings,
                memory,
                onFatal));
    }
}
