package io.millrace.core;

import io.millrace.common.Address;
import io.millrace.core.admin.ConfigAdmin;
import io.millrace.core.admin.FeatureAdmin;
import io.millrace.core.admin.InternalTopicCreator;
import io.millrace.core.admin.LogDirAdmin;
import io.millrace.core.admin.LogLevelAdmin;
import io.millrace.core.admin.QuorumAdmin;
import io.millrace.core.admin.RecordDeleter;
import io.millrace.core.admin.ReplicaAdmin;
import io.millrace.core.admin.TopicAdmin;
import io.millrace.core.admin.TopicDefaults;
import io.millrace.core.authorized.AuthorizedGroups;
import io.millrace.core.authorized.AuthorizedOffsets;
import io.millrace.core.authorized.AuthorizedQueries;
import io.millrace.core.authorized.AuthorizedRecords;
import io.millrace.core.authorized.AuthorizedStats;
import io.millrace.core.authorized.AuthorizedTransactions;
import io.millrace.core.authorized.NodeProbes;
import io.millrace.core.backup.BackupContext;
import io.millrace.core.coordinator.CoordinatorContext;
import io.millrace.core.coordinator.CoordinatorRegistry;
import io.millrace.core.fetch.FetchService;
import io.millrace.core.fetch.OffsetLookup;
import io.millrace.core.fetch.ReplicaSelector;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.core.health.ClusterHealth;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.link.JoiningGroups;
import io.millrace.core.link.LinkServices;
import io.millrace.core.link.copy.LinkCopiers;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.link.source.SourceClients;
import io.millrace.core.logdirs.LoadReporter;
import io.millrace.core.logdirs.LogDirBalancer;
import io.millrace.core.logdirs.LogDirUsage;
import io.millrace.core.logdirs.LogLifecycle;
import io.millrace.core.logging.RequestLog;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.DynamicConfig;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.MetadataPublisher;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.produce.ProduceService;
import io.millrace.core.produce.ProducerIdManager;
import io.millrace.core.produce.RejectedSequences;
import io.millrace.core.query.ClusterQueries;
import io.millrace.core.query.QuerySources;
import io.millrace.core.security.RequestQuotas;
import io.millrace.core.security.SecurityServices;
import io.millrace.core.settings.BalancerSettings;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.GroupSettings;
import io.millrace.core.settings.LogDirSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.RemoteSettings;
import io.millrace.core.stats.BrokerStats;
import io.millrace.core.transactions.TransactionCoordinator;
import io.millrace.metadata.image.BrokerRegistration;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.link.ControllerLink;
import io.millrace.metadata.link.ControllerLinkSettings;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.remote.RemoteStorage;
import io.millrace.replication.ReplicaManager;
import io.millrace.replication.ReplicationContext;
import io.millrace.replication.proto.FollowerMessage;
import io.millrace.replication.proto.LeaderMessage;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.directory.LogStore;
import java.io.IOException;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Wires one broker's subsystems together, and starts and stops them. It holds no logic of its own. Only the wiring
 * class of each front end should see it; other code takes the services that it uses. Thread-safe.
 */
public final class BrokerServer {

    private final NodeConfig config;

    private final Environment environment;
    private final BrokerStats stats;
    private final ClientMemory clientMemory;
    private final RequestScheduler scheduler;

    private final DynamicConfig dynamicConfig;
    private final RequestLog requestLog;
    private final MetadataPublisher metadata;
    private final ControllerClient controller;
    private final LogStore store;
    private final KnownVoters controllers;
    private final LogLifecycle logs;
    private final ControllerLink link;
    private final RemoteServices remote;
    private final ReplicaManager replicas;
    private final LinkServices links;
    private final ProduceService produce;
    private final FetchService fetchService;
    private final OffsetLookup offsets;
    private final RecordDeleter recordDeleter;
    private final RequestQuotas requestQuotas;
    private final TopicAdmin topics;
    private final ConfigAdmin configs;
    private final SecurityServices security;
    private final ReplicaAdmin replicaAdmin;
    private final LogDirUsage logDirUsage;
    private final LoadReporter loadReporter;
    private final ProducerIdManager producerIds;
    private final TransactionCoordinator transactions;
    private final GroupCoordinator groups;
    private final NodeProbes probes;
    private final PeerNetwork peers;
    private final RoutingServices routing;
    private final ClusterQueries queries;
    private final CoordinatorRegistry coordinators = new CoordinatorRegistry();

    /** Opens the log directories, which the caller has locked. Nothing runs until {@link #start}. */
    public BrokerServer(NodeConfig config, String clusterId, KnownVoters controllers, Environment environment)
            throws IOException {
        this.config = config;

        this.environment = environment;
        this.stats = new BrokerStats(config.nodeId(), environment.threadStats(), environment.linkLoop()::nowMs);
        this.clientMemory = ClientMemory.of(config);
        int sparedIoThreads = Math.max(1, config.get(BrokerSettings.NUM_IO_THREADS) / 2);
        this.scheduler = new RequestScheduler(
                environment.linkLoop()::nowMs,
                environment.io(),
                Math.min(sparedIoThreads, environment.shards().size()));
        this.dynamicConfig = new DynamicConfig(config);
        this.requestLog = new RequestLog(config);
        dynamicConfig.watch(requestLog::configure);
        this.metadata =
                new MetadataPublisher(config.nodeId(), clusterId, this::hasControllerContact, environment.onFatal());
        this.controllers = controllers;
        this.store = LogStore.open(
                environment.disk(),
                config.logDirs(),
                environment.unusableDirectories(),
                environment.maxOpenSegments(),
                environment.clock());
        store.setCordoned(LogDirSettings.cordoned(config));
        dynamicConfig.watch(node -> store.setCordoned(LogDirSettings.cordoned(node)));
        this.logs = new LogLifecycle(config, store, environment.linkLoop(), environment.io(), environment.onFatal());
        var linkSettings = new ControllerLinkSettings(
                clusterId,
                controllers,
                config.get(BrokerSettings.BROKER_HEARTBEAT_INTERVAL_MS),
                config.get(BrokerSettings.BROKER_SESSION_TIMEOUT_MS),
                config.isInFile(BrokerSettings.BROKER_SESSION_TIMEOUT_MS));
        this.link = new ControllerLink(linkSettings, environment.linkLoop(), environment.controllerDialer(), metadata);
        this.controller = new ControllerClient(link, metadata);
        RemoteStorage remoteStorage = RemoteServices.storageOf(config, clusterId, environment);
        var context = new ReplicationContext(
                clusterId,
                config.nodeId(),
                config.get(BrokerSettings.REPLICA_LAG_TIME_MAX_MS),
                dynamicConfig::forReplicas,
                dynamicConfig::cleanerLimits,
                () -> dynamicConfig.node().get(BalancerSettings.THROTTLE),
                () -> LogDirSettings.moveBytesPerSecond(dynamicConfig.node()),
                environment.clock(),
                store,
                remoteStorage,
                environment.io(),
                environment.logDirPools(),
                link::send,
                environment.onFatal());
        this.replicas = new ReplicaManager(context, environment.shards(), environment.leaderDialers());

        this.fetchService = new FetchService(
                replicas,
                config.get(BrokerSettings.FETCH_MAX_BYTES),
                () -> dynamicConfig.node().get(RemoteSettings.FETCH_MAX_WAIT_MS),
                clientMemory,
                stats);
        this.offsets = new OffsetLookup(
                replicas,
                metadata::image,
                sparedIoThreads,
                remoteStorage,
                () -> dynamicConfig.node().get(RemoteSettings.LIST_OFFSETS_TIMEOUT_MS));
        this.recordDeleter = new RecordDeleter(replicas, dynamicConfig);
        var defaults = new TopicDefaults(config, controller, metadata::image, environment.linkLoop());
        this.requestQuotas = new RequestQuotas(
                config, () -> metadata.image().access(), stats.throttles(), environment.linkLoop()::nowMs);
        this.topics = new TopicAdmin(
                dynamicConfig::node, defaults, controller, metadata::image, environment.newIds(), requestQuotas);
        this.configs = new ConfigAdmin(
                dynamicConfig::node, metadata::image, defaults, controller, environment.linkLoop(), environment.io());
        this.security = new SecurityServices(config, controller, metadata::image, environment.io());
        this.replicaAdmin = new ReplicaAdmin(controller, environment.linkLoop());
        this.logDirUsage = new LogDirUsage(dynamicConfig, environment.disk(), environment.io(), store, replicas);

        this.producerIds = new ProducerIdManager(controller, metadata::image);
        this.peers = new PeerNetwork(metadata, environment.peerTransport(), clientMemory);
        var coordinatorContext = new CoordinatorContext(
                config.nodeId(),
                replicas,
                metadata::image,
                environment.clock(),
                scheduler,
                config.get(GroupSettings.COMMIT_TIMEOUT_MS),
                new InternalTopicCreator(topics, defaults)::create,
                () -> controller.provenImage(config.get(GroupSettings.COMMIT_TIMEOUT_MS)));
        this.transactions = coordinators.register(new TransactionCoordinator(
                config, coordinatorContext, peers, producerIds::next, coordinators::onMarker));
        Function<Loop, LinkContext> linkContexts = loop ->
                new LinkContext(metadata, controller, peers, new SourceClients(environment.sources(), loop), loop);
        LinkContext linkContext = linkContexts.apply(environment.shards().get(0));
        var rejectedSequences = new RejectedSequences();
        var copiers = new LinkCopiers(replicas, linkContexts, rejectedSequences);
        this.groups = coordinators.register(new GroupCoordinator(
                config, coordinatorContext, transactions.participant(), new JoiningGroups(linkContext)));
        var logDirBalancer =
                new LogDirBalancer(dynamicConfig, metadata::image, replicas, environment.linkLoop()::nowMs);
        this.loadReporter = new LoadReporter(
                logDirUsage,
                controller,
                logDirBalancer,
                environment.linkLoop(),
                InternalTopicCreator.factors(coordinators.topics()));
        this.produce = new ProduceService(
                replicas,
                dynamicConfig,
                transactions.participant(),
                copiers,
                rejectedSequences,
                environment.clock(),
                scheduler,
                stats);

        this.routing = RoutingServices.of(this, controller, replicas, environment);
        var sources = new QuerySources(
                metadata,
                offsets,
                fetchService,
                groups,
                shares().service(),
                stats,
                logDirUsage::integrity,
                logDirUsage::nodeResources,
                () -> remote().monitor().status());
        this.queries = new ClusterQueries(sources, peers, environment.shards().get(0), environment.io());
        this.probes = NodeProbes.ofBroker(metadata, controller, logDirUsage);

        var backupContext = new BackupContext(
                remoteStorage,
                metadata,
                controller,
                peers,
                replicas,
                dynamicConfig::node,
                environment.clock(),
                environment.shards().get(0));
        this.remote = RemoteServices.of(this, backupContext, metadata, defaults, environment);
        this.links = LinkServices.of(
                linkContext,
                new LinkServices.Dependencies(
                        environment.sources(),
                        copiers,
                        replicas,
                        fetchService,
                        groups,
                        dynamicConfig,
                        defaults::awaitBrokers,
                        environment.clock(),
                        environment.newIds(),
                        environment.io()));
        metadata.addListener(this::applyToReplicas);
        metadata.addListener(coordinators::onImage);
        metadata.addListener((image, change) -> copiers.onImage(image));
        metadata.watch(links.onImage());
        metadata.addListener(stats.topics()::onImage);
        metadata.addListener((image, change) -> stats.leadership().onChange(metadata.image(), change));
        metadata.addListener((image, change) -> loadReporter.onImage(metadata.image(), image));
        metadata.addListener((image, change) -> logDirBalancer.onImage(image));
        dynamicConfig.watch(node -> loadReporter.endPause());
        metadata.whenRegistered(logs::onRegistered);
        metadata.whenRegistered(producerIds::prefetch);
        metadata.whenStarted(loadReporter::run);
    }

    /**
     * Recovers the logs and then registers with the controller. Completes when the controller has unfenced this broker.
     *
     * @param endpoints the advertised address of each listener; all of them must be bound already
     */
    public CompletableFuture<Void> start(Set<UUID> directoryIds, Map<String, Address> endpoints) {

        var registration = new BrokerRegistration(
                config.nodeId(),
                environment.newIds().get(),
                directoryIds,
                config.rack(),
                endpoints,
                config.interBrokerListenerName(),
                environment.shards().size(),
                config.minIsrInFile(),
                config.topicConfig(Map.of()).flushMessages() == 1,
                (int) (Runtime.getRuntime().maxMemory() / BrokerRegistration.HEAP_BYTES_PER_REPLICA));
        logs.watchDirectories(replicas::onDirectoryFailed);
        logs.recover().whenComplete((disk, failure) -> {
            if (failure == null) {
                link.start(registration, disk);
            } else {
                environment.onFatal().accept(failure);
            }
        });
        return metadata.started();
    }

    /** Completes once other brokers lead this broker's partitions. It does not complete while the quorum is down. */
    public CompletableFuture<Void> controlledShutdown() {
        return metadata.isRegistered() ? link.controlledShutdown() : CompletableFuture.completedFuture(null);
    }

    /** Stops serving and flushes all logs, so that the next start finds a clean shutdown. */
    public CompletableFuture<Void> close() {
        remote.close();
        links.closer().run();
        loadReporter.close();
        link.close();
        // If this process never registered, the broker epoch of the previous clean shutdown is still the right one.
        RegisteredBroker self = metadata.image().broker(config.nodeId());
        return logs.close(replicas.stop(), self == null ? store.cleanShutdownEpoch() : self.epoch());
    }

    /** Stops after a fatal error. The logs on disk may be wrong, so no clean shutdown is recorded. */
    public CompletableFuture<Void> abandon() {
        remote.close();
        links.closer().run();
        loadReporter.close();
        link.close();
        return logs.close(replicas.stop(), -1);
    }

    /** While any shard is stuck, the broker asks to be fenced, so that other brokers lead its partitions. */
    public void setStuckShards(int count) {
        metadata.setStuckShards(count);
        link.setWantFence(count > 0);
    }

    public MetadataCache metadata() {
        return metadata;
    }

    public ConfigCache configCache() {
        return dynamicConfig;
    }

    public BrokerStats stats() {
        return stats;
    }

    public ClientMemory clientMemory() {
        return clientMemory;
    }

    public RequestScheduler scheduler() {
        return scheduler;
    }

    public ProduceService produce() {
        return produce;
    }

    public FetchService fetchService() {
        return fetchService;
    }

    public OffsetLookup offsets() {
        return offsets;
    }

    public RecordDeleter recordDeleter() {
        return recordDeleter;
    }

    public RequestQuotas requestQuotas() {
        return requestQuotas;
    }

    public TopicAdmin topics() {
        return topics;
    }

    public ConfigAdmin configs() {
        return configs;
    }

    public SecurityServices security() {
        return security;
    }

    public ReplicaAdmin replicaAdmin() {
        return replicaAdmin;
    }

    public LogDirUsage logDirUsage() {
        return logDirUsage;
    }

    public RemoteServices remote() {
        return remote;
    }

    public LinkServices links() {
        return links;
    }

    public PeerNetwork peers() {
        return peers;
    }

    public RoutingServices routing() {
        return routing;
    }

    public ShareServices shares() {
        return routing.shares();
    }

    public GroupCoordinator groups() {
        return groups;
    }

    public TransactionCoordinator transactions() {
        return transactions;
    }

    public ProducerIdManager producerIds() {
        return producerIds;
    }

    public QuorumAdmin quorum() {
        return new QuorumAdmin(controller);
    }

    public FeatureAdmin features() {
        return new FeatureAdmin(controller, metadata);
    }

    public RequestLog requestLog() {
        return requestLog;
    }

    public LogLevelAdmin logLevels() {
        return new LogLevelAdmin(config.nodeId(), environment.io());
    }

    public LogDirAdmin logDirAdmin() {
        return new LogDirAdmin(dynamicConfig, logDirUsage, replicas);
    }

    public ClusterHealth health() {
        return new ClusterHealth(
                metadata,
                dynamicConfig,
                controller,
                replicaAdmin,
                logDirUsage,
                coordinators,
                remote.monitor()::status,
                authorizedQueries()::localShareProblems,
                environment.clock());
    }

    public NodeProbes probes() {
        return probes;
    }

    public AuthorizedRecords authorizedRecords() {
        return new AuthorizedRecords(
                metadata, produce, fetchService, new ReplicaSelector(config), offsets, recordDeleter, stats.clients());
    }

    public AuthorizedStats authorizedStats() {
        return new AuthorizedStats(metadata, stats, replicas);
    }

    public AuthorizedGroups authorizedGroups() {
        return new AuthorizedGroups(metadata, groups);
    }

    public AuthorizedOffsets authorizedOffsets() {
        return new AuthorizedOffsets(metadata, groups);
    }

    public AuthorizedTransactions authorizedTransactions() {
        return new AuthorizedTransactions(metadata, producerIds, transactions, groups);
    }

    public AuthorizedQueries authorizedQueries() {
        return new AuthorizedQueries(metadata, queries, probes, security.quotas(), environment.linkLoop()::nowMs);
    }

    public ControllerClient controller() {
        return controller;
    }

    /** Serves a follower broker's replication stream. */
    public Pipe<FollowerMessage> acceptFollower(Pipe<LeaderMessage> out) {
        return replicas.accept(out);
    }

    private boolean hasControllerContact() {
        return link.hasRecentContact();
    }

    private boolean isAssigned(ClusterImage image, TopicPartition name, UUID topicId) {
        Partition partition = image.partition(new PartitionId(topicId, name.partition()));
        return partition != null
                && partition.replicas().contains(dynamicConfig.node().nodeId());
    }

    private void applyToReplicas(ClusterImage image, @Nullable MetadataChange change) {
        Collection<Topic> reconfigured = dynamicConfig.apply(image, change);
        if (change == null && controllers.isRecoveredQuorum()) {
            store.setAsideOnDelete((name, topicId) -> !isAssigned(image, name, topicId))
                    .thenRun(controllers::markReconciled);
        }
        replicas.onImage(image, change);
        if (metadata.isRegistered() && !reconfigured.isEmpty()) {
            replicas.reconfigure(reconfigured);
        }
    }
}
