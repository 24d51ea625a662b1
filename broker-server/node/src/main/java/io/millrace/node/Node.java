package io.millrace.node;

import io.millrace.common.Address;
import io.millrace.core.BrokerServer;
import io.millrace.core.audit.AuditLog;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.metadata.ratis.MetadataDirectory;
import io.millrace.node.diagnostics.DiagnosticsCollector;
import io.millrace.node.listener.EventLoops;
import io.millrace.node.listener.ListenerHosts;
import io.millrace.node.listener.ListenerSecurityRegistry;
import io.millrace.node.startup.ResourceStack;
import io.millrace.node.storage.DiskReserve;
import io.millrace.node.storage.NodeStorage;
import io.millrace.node.storage.QuorumStateFile;
import io.millrace.runtime.Loop;
import io.millrace.runtime.net.Connector;
import io.millrace.runtime.net.NettyLoop;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running node: a broker, a controller, or both. */
public final class Node implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Node.class);
    private static final long LEADER_POLL_MS = 50;

    private final NodeConfig config;
    private final ResourceStack resources = new ResourceStack();
    private final CompletableFuture<Void> ready = new CompletableFuture<>();
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    private volatile @Nullable BrokerRole broker;
    private boolean closed;

    private Node(NodeConfig config) {
        this.config = config;
    }

    /**
     * Returns once the node listens, or is waiting for a listener's host name to resolve. Recovery and registration
     * continue in the background.
     *
     * @throws StartupException if its directories or ports cannot be used
     */
    public static Node start(NodeConfig config) {
        return start(config, VoterChoice.NONE);
    }

    public static Node start(NodeConfig config, VoterChoice choice) {
        var node = new Node(config);
        try {
            node.open(choice);
            return node;
        } catch (RuntimeException e) {
            node.resources.close();
            throw e;
        }
    }

    /**
     * Completes when the broker is unfenced, or on a pure controller when the quorum has a leader. Fails if the node
     * does.
     */
    public CompletableFuture<Void> ready() {
        return ready.copy();
    }

    /**
     * Completes with the cause if the node cannot continue, or if closing it could not flush. The node's owner must
     * then end the process, or close the node from one of the owner's own threads.
     */
    public CompletableFuture<Throwable> failure() {
        return failure.thenApply(
                cause -> cause instanceof CompletionException && cause.getCause() != null ? cause.getCause() : cause);
    }

    public NodeConfig config() {
        return config;
    }

    /** The advertised address of each of the broker's listeners, in their configured order. */
    Map<String, Address> endpoints() {
        return broker == null ? Map.of() : broker.endpoints();
    }

    /** Null on a node that is only a controller. */
    public @Nullable BrokerServer broker() {
        return broker == null ? null : broker.core();
    }

    /** Does a controlled shutdown, flushes the logs and releases the ports and directories. Blocks. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        if (broker != null && !failure.isDone()) {
            broker.controlledShutdown();
        }
        resources.close();
        ready.cancel(false);
        AuditLog.flush();
        LOG.info("Node {} has stopped", config.nodeId());
    }

    private synchronized void open(VoterChoice choice) {
        failure().thenAccept(ready::completeExceptionally);
        var securityRegistry = resources.add(new ListenerSecurityRegistry(config));
        NodeStorage storage = resources.add(NodeStorage.lock(config));
        MetadataDirectory metadataDirectory =
                config.isController() ? ControllerRole.recover(config, storage.clusterId()) : null;
        if (metadataDirectory != null) {
            resources.add(new DiskReserve(metadataDirectory.storage().directory()));
        }
        var stateFile = resources.add(new QuorumStateFile(storage.usableDirectories()));
        var addresses = QuorumAddresses.settle(config, metadataDirectory, stateFile, choice);
        whenHostsResolve(() -> startRoles(securityRegistry, storage, metadataDirectory, addresses));
    }

    private void whenHostsResolve(Runnable start) {
        var hosts = new ListenerHosts(config);
        if (hosts.unresolved().isEmpty()) {
            start.run();
            return;
        }
        var waiter = new Thread(() -> startLate(hosts, start), "millrace-start");
        waiter.setDaemon(true);
        resources.add(waiter::interrupt);
        waiter.start();
    }

    private void startLate(ListenerHosts hosts, Runnable start) {
        try {
            hosts.awaitResolved();
            synchronized (this) {
                if (!closed) {
                    start.run();
                }
            }
        } catch (InterruptedException closing) {
            LOG.debug("Node {} was closed before its listeners' names resolved", config.nodeId());
        } catch (RuntimeException e) {
            failure.complete(e);
        }
    }

    private void startRoles(
            ListenerSecurityRegistry securityRegistry,
            NodeStorage storage,
            @Nullable MetadataDirectory metadataDirectory,
            QuorumAddresses addresses) {
        KnownVoters controllers = addresses.knownVoters();
        var linkThread = new EventLoops(1, "millrace-link");
        resources.add(linkThread::stop);
        var diagnostics = new DiagnosticsCollector(
                config,
                storage.clusterId(),
                controllers,
                resources.add(new Connector(
                        linkThread, securityRegistry.ofControllers().outgoing())));
        ControllerRole voter = metadataDirectory != null
                ? ControllerRole.start(
                        config,
                        securityRegistry.ofControllers(),
                        metadataDirectory.storage(),
                        addresses,
                        controllers,
                        linkThread,
                        diagnostics,
                        resources,
                        failure::complete)
                : null;
        if (config.isBroker()) {
            broker = new BrokerRole(
                    config, securityRegistry, storage, controllers, linkThread, diagnostics, resources, failure);
            broker.start(storage.logDirectoryIds()).thenAccept(ready::complete);
        } else if (voter != null) {
            diagnostics.setMetrics(
                    ControllerMonitoring.start(config, securityRegistry, voter.quorum(), linkThread, resources));
            awaitLeader(voter, new NettyLoop(linkThread.next(), failure::complete));
        }
        securityRegistry.watch(broker == null ? () -> config : broker.core().configCache()::node);
        ready.thenRun(() -> LOG.info(
                "Node {} of cluster {} is ready{}",
                config.nodeId(),
                storage.clusterId(),
                broker == null ? "" : " on " + endpoints()));
    }

    private void awaitLeader(ControllerRole voter, Loop loop) {
        if (voter.hasLeader()) {
            ready.complete(null);
        } else {
            loop.schedule(LEADER_POLL_MS, () -> awaitLeader(voter, loop));
        }
    }
}
