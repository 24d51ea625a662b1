package io.millrace.node;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Address;
import io.millrace.core.security.Authorizer;
import io.millrace.core.security.ListenerAuthenticator;
import io.millrace.core.security.ListenerSecurity;
import io.millrace.core.settings.BalancerSettings;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.access.AccessImage;
import io.millrace.metadata.controller.Controller;
import io.millrace.metadata.controller.ControllerSettings;
import io.millrace.metadata.controller.FeedLimits;
import io.millrace.metadata.controller.MetadataFeeds;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.image.AccessRecord;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.metadata.ratis.MetadataDirectory;
import io.millrace.metadata.ratis.QuorumSettings;
import io.millrace.metadata.ratis.RatisQuorum;
import io.millrace.metadata.ratis.VoterStorage;
import io.millrace.node.diagnostics.DiagnosticsCollector;
import io.millrace.node.listener.ConnectionLimits;
import io.millrace.node.listener.ControllerAuthenticator;
import io.millrace.node.listener.EventLoops;
import io.millrace.node.startup.ConfiguredVoters;
import io.millrace.node.startup.ResourceStack;
import io.millrace.node.startup.StartupException;
import io.millrace.node.storage.DirectoryIdentity;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Prober;
import io.millrace.runtime.net.Connector;
import io.millrace.runtime.net.NettyLoop;
import io.millrace.runtime.net.SocketProber;
import io.millrace.security.ConnectionAuthenticator;
import io.netty.util.concurrent.DefaultEventExecutor;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The controller role of a node: a voter or an observer, with a dedicated thread for the controller. */
final class ControllerRole {
    /** Counted from when the watchdog reports the thread as stuck. A large decision may take seconds. */
    private static final long STUCK_GRACE_MS = 6000;

    private final RatisQuorum quorum;

    private ControllerRole(RatisQuorum quorum) {
        this.quorum = quorum;
    }

    static MetadataDirectory recover(NodeConfig config, String clusterId) {
        try {
            return MetadataDirectory.recover(config.metadataLogDir(), clusterId, config.nodeId());
        } catch (IOException e) {
            throw new StartupException("Cannot start the controller", e);
        }
    }

    static ControllerRole start(
            NodeConfig config,
            ListenerSecurity security,
            VoterStorage storage,
            QuorumAddresses addresses,
            KnownVoters known,
            EventLoops network,
            DiagnosticsCollector diagnostics,
            ResourceStack resources,
            Consumer<Throwable> onFatal) {
        DirectoryIdentity identity = requireNonNull(DirectoryIdentity.read(config.metadataLogDir()));
        String clusterId = identity.clusterId();

        var thread = new DefaultEventExecutor(new DefaultThreadFactory("millrace-controller"));
        resources.add(() -> thread.shutdownGracefully(0, 1, TimeUnit.SECONDS));
        // At most one probe for each broker is in progress.
        ExecutorService probes = Executors.newCachedThreadPool(new DefaultThreadFactory("millrace-probe", true));
        resources.add(probes::shutdown);
        // Its queue holds one plan and a bounded number of previews.
        ExecutorService planner =
                Executors.newSingleThreadExecutor(new DefaultThreadFactory("millrace-balancer", true));
        resources.add(planner::shutdown);
        // One snapshot is encoded at a time. It has its own thread, since a plan can take a second.
        ExecutorService encoder =
                Executors.newSingleThreadExecutor(new DefaultThreadFactory("millrace-snapshot", true));
        resources.add(encoder::shutdown);
        var loop = new NettyLoop(thread, onFatal);
        Connector connector = resources.add(new Connector(network, security.outgoing()));
        List<MetadataRecord> bootstrapCredentials;
        FinalizedFeatures initialFeatures;
        try {
            bootstrapCredentials = storage.bootstrapCredentials();
            initialFeatures = storage.initialFeatures();
        } catch (IOException e) {
            throw new StartupException("Cannot start the controller", e);
        }
        var applied = new AtomicReference<Supplier<ClusterImage>>(() -> ClusterImage.EMPTY);
        var controllerSettings = new ControllerSettings(
                clusterId,
                config.nodeId(),
                config.get(BrokerSettings.BROKER_SESSION_TIMEOUT_MS),
                config.topicConfig(Map.of()).uncleanLeaderElection(),
                config.topicDefaultsInFile(),
                image -> BalancerSettings.of(config.overriddenBy(
                        image.configs(ConfigResource.broker(config.nodeId())), image.configs(ConfigResource.CLUSTER))),
                bootstrapCredentials,
                initialFeatures);
        Address bind = ConfiguredVoters.address(
                requireNonNull(config.controllerListener()).bind());
        try {
            var settings = new QuorumSettings(
                    clusterId,
                    config.nodeId(),
                    identity.directoryId(),
                    bind,
                    addresses.ownAddress(),
                    addresses.founders(),
                    config.get(BrokerSettings.METADATA_LOG_MAX_ENTRIES_BETWEEN_SNAPSHOTS),
                    config.get(BrokerSettings.CONTROLLER_QUORUM_FETCH_TIMEOUT_MS),
                    config.get(BrokerSettings.CONTROLLER_QUORUM_AUTO_JOIN_ENABLE));
            RatisQuorum quorum = resources.add(new RatisQuorum(
                    settings,
                    storage,
                    known,
                    connector,
                    authenticator(
                            config,
                            security,
                            network,
                            bootstrapCredentials,
                            () -> requireNonNull(applied.get()).get()),
                    log -> new Controller(
                            controllerSettings,
                            loop,
                            log,
                            prober(
                                    probes,
                                    storage,
                                    () -> requireNonNull(applied.get()).get()),
                            planner,
                            new MetadataFeeds(
                                    FeedLimits.DEFAULT,
                                    loop,
                                    encoder,
                                    () -> UUID.randomUUID().getLeastSignificantBits())),
                    diagnostics::answer,
                    onFatal));
            applied.set(quorum::image);
            quorum.start();
            diagnostics.addRole(
                    quorum::image,
                    () -> "Controller: active=" + quorum.isLeader() + " leader=" + quorum.leaderAddress());
            stopIfStuck(loop, new NettyLoop(network.next(), onFatal), onFatal);
            return new ControllerRole(quorum);
        } catch (IOException e) {
            throw new StartupException("Cannot start the controller that listeners puts on " + bind, e);
        }
    }

    RatisQuorum quorum() {
        return quorum;
    }

    boolean hasLeader() {
        return quorum.hasLeader();
    }

    /** Stops the node: Ratis would keep it as the quorum's leader, and the cluster would have no working controller. */
    private static void stopIfStuck(Loop controller, Loop watchdog, Consumer<Throwable> onFatal) {
        var stopTimer = new AtomicReference<Loop.Timer>(() -> {});
        LoopWatchdog.start(List.of(controller), watchdog, stuck -> {
            requireNonNull(stopTimer.get()).cancel();
            if (stuck > 0) {
                stopTimer.set(watchdog.schedule(
                        STUCK_GRACE_MS, () -> onFatal.accept(new IllegalStateException("The controller is stuck"))));
            }
        });
    }

    /**
     * A broker that registered before the quorum's addresses changed counts as down, without a probe. If this cluster
     * is a restored copy, that address may belong to the original's broker, which followers must not fetch from.
     */
    private static Prober prober(Executor probes, VoterStorage storage, Supplier<ClusterImage> applied) {
        var sockets = new SocketProber(probes);
        return address -> applied.get().brokers().stream()
                        .anyMatch(broker -> broker.epoch() <= storage.movedVersion()
                                && broker.isActive()
                                && broker.registration().interBrokerAddress().equals(address))
                ? CompletableFuture.completedFuture(true)
                : sockets.isRefused(address);
    }

    /** Null if the listener is open to all. Until metadata has committed, it uses the bootstrap credentials. */
    private static @Nullable ConnectionAuthenticator authenticator(
            NodeConfig config,
            ListenerSecurity security,
            EventLoops timer,
            List<MetadataRecord> bootstrapCredentials,
            Supplier<ClusterImage> applied) {
        var authorizer = new Authorizer(config);
        if (security.isPlaintext() && !authorizer.isOn() && !ConnectionLimits.barsAnyAddress(config)) {
            return null;
        }
        AccessImage first = AccessRecord.build(bootstrapCredentials);
        return new ControllerAuthenticator(
                new ListenerAuthenticator(
                        security,
                        authorizer,
                        () -> applied.get().version() == 0
                                ? first
                                : applied.get().access()),
                // A dynamic config that barred the voters could never be changed again.
                ConnectionLimits.ofFile(config, timer));
    }
}
