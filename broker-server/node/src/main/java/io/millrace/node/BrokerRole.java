package io.millrace.node;

import io.millrace.common.Address;
import io.millrace.common.Uuids;
import io.millrace.core.BrokerServer;
import io.millrace.core.Environment;
import io.millrace.core.admin.DiagnosticsAdmin;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.security.ListenerAuthenticator;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.CleanerSettings;
import io.millrace.core.settings.ConnectionSettings;
import io.millrace.core.settings.ListenerConfig;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.types.Endpoint;
import io.millrace.core.stats.ThreadStats;
import io.millrace.grpc.peer.GrpcPeerTransport;
import io.millrace.kafka.source.KafkaSourceConnector;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.metadata.proto.ControllerServiceGrpc;
import io.millrace.node.diagnostics.DiagnosticsCollector;
import io.millrace.node.listener.ConnectionQuota;
import io.millrace.node.listener.EventLoops;
import io.millrace.node.listener.Frontends;
import io.millrace.node.listener.HttpOnlyListener;
import io.millrace.node.listener.ListenerSecurityRegistry;
import io.millrace.node.listener.MultiProtocolListener;
import io.millrace.node.startup.ResourceStack;
import io.millrace.node.startup.StartupException;
import io.millrace.node.storage.NodeStorage;
import io.millrace.remote.store.ObjectStores;
import io.millrace.replication.proto.LeaderMessage;
import io.millrace.replication.proto.ReplicationServiceGrpc;
import io.millrace.runtime.Loop;
import io.millrace.runtime.net.Connector;
import io.millrace.runtime.net.GrpcPipes;
import io.millrace.runtime.net.NettyLoop;
import io.millrace.runtime.net.OffHeapMarshaller;
import io.millrace.storage.io.AppendMethod;
import io.millrace.storage.io.LocalDisk;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.time.InstantSource;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The broker role of a node: a {@link BrokerServer} on real threads, disks and sockets. */
final class BrokerRole {
    private static final Logger LOG = LoggerFactory.getLogger(BrokerRole.class);
    /** A quarter of Linux's default {@code vm.max_map_count}. */
    private static final int MAX_OPEN_SEGMENTS = 16_384;

    private final BrokerServer core;
    private volatile CompletableFuture<Void> shardStuck = new CompletableFuture<>();
    private final Map<String, Address> endpoints = new LinkedHashMap<>();

    /** Opens the logs and binds the listeners. Whatever must be closed again goes into {@code resources}. */
    BrokerRole(
            NodeConfig config,
            ListenerSecurityRegistry securityRegistry,
            NodeStorage storage,
            KnownVoters controllers,
            EventLoops linkThread,
            DiagnosticsCollector diagnostics,
            ResourceStack resources,
            CompletableFuture<Throwable> failure) {
        var shards = new EventLoops(config.shardCount(), "millrace-shard");
        resources.add(shards::stop);
        var acceptor = new EventLoops(1, "millrace-acceptor");
        resources.add(acceptor::stop);
        var io = new IoPools(config.get(BrokerSettings.NUM_IO_THREADS), config.get(CleanerSettings.THREADS));
        resources.add(io::shutdown);
        var objectStores = resources.add(new NodeObjectStores(config));
        var peerTransport = resources.add(new GrpcPeerTransport(
                storage.clusterId(), shards, securityRegistry.interBroker().outgoing()));
        try {
            core = new BrokerServer(
                    config,
                    storage.clusterId(),
                    controllers,
                    environment(
                            config,
                            securityRegistry,
                            storage,
                            shards,
                            linkThread,
                            io,
                            objectStores,
                            peerTransport,
                            resources,
                            failure::complete));
        } catch (IOException e) {
            throw new StartupException("Cannot open log.dirs", e);
        }
        resources.add(() -> closeServer(failure));
        LoopWatchdog.start(
                shards.each().stream()
                        .map(shard -> new NettyLoop(shard, failure::complete))
                        .toList(),
                new NettyLoop(acceptor.next(), failure::complete),
                this::onStuckShards);
        core.configCache()
                .watch(changed ->
                        io.resize(changed.get(BrokerSettings.NUM_IO_THREADS), changed.get(CleanerSettings.THREADS)));
        core.configCache().watch(objectStores::resize);
        var frontends = new Frontends(
                core, shards, acceptor, peerTransport, new DiagnosticsAdmin(diagnostics), failure::complete);
        diagnostics.addRole(core.metadata()::image, this::describeState);
        diagnostics.setMetrics(frontends.http().metrics());
        for (ListenerConfig listener : config.brokerListeners()) {
            ListenerAuthenticator authenticator =
                    core.security().authenticatorFor(securityRegistry.of(listener.name()));
            int port = resources
                    .add(MultiProtocolListener.bind(listener, authenticator, acceptor, shards, frontends, config))
                    .port();
            Endpoint advertised = listener.advertised();
            endpoints.put(
                    listener.name(), new Address(advertised.host(), advertised.port() == 0 ? port : advertised.port()));
        }
        ListenerConfig http = config.httpListener();
        if (http != null) {
            resources.add(new HttpOnlyListener(
                    http,
                    core.security().authenticatorFor(securityRegistry.of(http.name())),
                    frontends.http(),
                    frontends.connectionLimits()));
        }
    }

    CompletableFuture<Void> start(Set<UUID> directoryIds) {
        return core.start(directoryIds, Map.copyOf(endpoints));
    }

    BrokerServer core() {
        return core;
    }

    Map<String, Address> endpoints() {
        return Collections.unmodifiableMap(endpoints);
    }

    /** Without a quorum no other leader can be elected, so the wait is bounded. Stopping anyway loses nothing. */
    void controlledShutdown() {
        long timeoutMs = 2L * core.configCache().node().get(BrokerSettings.BROKER_SESSION_TIMEOUT_MS);
        if (core.configCache().node().get(BrokerSettings.CONTROLLED_SHUTDOWN_ENABLE)
                && !core.controlledShutdown()
                        .thenApply(done -> true)
                        .completeOnTimeout(false, timeoutMs, TimeUnit.MILLISECONDS)
                        .join()) {
            LOG.warn("Controlled shutdown did not complete within {} ms, so this broker stops without it", timeoutMs);
        }
    }

    private String describeState() {
        MetadataCache metadata = core.metadata();
        return "Broker: started=" + metadata.hasStarted() + " ready=" + metadata.isReady() + " staleMetadata="
                + metadata.isStale() + " stuckShards=" + metadata.stuckShards();
    }

    private void onStuckShards(int count) {
        core.setStuckShards(count);
        if (count > 0) {
            shardStuck.completeExceptionally(
                    new IllegalStateException("A shard is stuck, so the logs were not closed"));
        } else {
            shardStuck = new CompletableFuture<>();
        }
    }

    /** A stuck shard never closes its logs, so they are left as after a crash. */
    private void closeServer(CompletableFuture<Throwable> failure) {
        try {
            CompletableFuture.anyOf(failure.isDone() ? core.abandon() : core.close(), shardStuck)
                    .join();
        } catch (CompletionException e) {
            failure.complete(e.getCause());
        }
    }

    private static Environment environment(
            NodeConfig config,
            ListenerSecurityRegistry securityRegistry,
            NodeStorage storage,
            EventLoops shards,
            EventLoops linkThread,
            IoPools io,
            ObjectStores objectStores,
            GrpcPeerTransport peerTransport,
            ResourceStack resources,
            Consumer<Throwable> onFatal) {
        List<EventLoop> loops = shards.each();
        List<Connector> connectors = loops.stream()
                .map(loop -> resources.add(new Connector(
                        loop,
                        securityRegistry.interBroker().outgoing(),
                        ConnectionSettings.socketOption(config, ConnectionSettings.REPLICA_RECEIVE_BUFFER_BYTES))))
                .toList();
        var threadStats = new ThreadStats(shards.threads(), io::queuedTasks);
        return new Environment(
                loops.stream().<Loop>map(loop -> new NettyLoop(loop, onFatal)).toList(),
                new NettyLoop(linkThread.next(), onFatal),
                io.general(),
                io,
                objectStores,
                threadStats,
                new LocalDisk(
                        AppendMethod.valueOf(
                                config.get(BrokerSettings.LOG_APPEND_METHOD).toUpperCase(Locale.ROOT)),
                        threadStats::timeFsync),
                storage.unusableDirectories(),
                maxOpenSegments(),
                InstantSource.system(),
                Uuids::random,
                GrpcPipes.dialer(
                        ControllerServiceGrpc.getLinkMethod(),
                        resources.add(new Connector(
                                linkThread, securityRegistry.ofControllers().outgoing()))),
                (shard, leaderShard) -> GrpcPipes.dialer(
                        OffHeapMarshaller.forResponses(
                                ReplicationServiceGrpc.getStandingFetchMethod(),
                                LeaderMessage.parser(),
                                loops.get(shard)),
                        connectors.get(shard),
                        leaderShard),
                peerTransport,
                new KafkaSourceConnector(loops, io.general()),
                onFatal);
    }

    /** With leases, 1.5 times as many can be open: half of the file descriptors. The rest are for connections. */
    private static int maxOpenSegments() {
        return (int) Math.min(MAX_OPEN_SEGMENTS, ConnectionQuota.fileLimit() / 3);
    }
}
