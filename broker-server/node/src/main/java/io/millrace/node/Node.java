package io.millrace.node;

import io.millrace.core.BrokerCore;
import io.millrace.core.settings.Listener;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.Address;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.metadata.ratis.MetadataFolder;
import io.millrace.metadata.runtime.Loop;
import io.millrace.metadata.runtime.NettyLoop;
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
    private final Resources resources = new Resources();
    private final CompletableFuture<Void> ready = new CompletableFuture<>();
    private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
    private volatile @Nullable BrokerRole broker;
    private boolean closed;

    private Node(NodeConfig config) {
        this.config = config;
    }

    /**
     * Returns once the node listens, or waits for a listener's host name to resolve. Recovery and registration go on in
     * the background.
     *
     * @throws StartupException if its directories or ports cannot be had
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

    /** Completes when it serves: a broker has been let in, a controller knows the quorum's leader. Fails if the node does. */
    public CompletableFuture<Void> ready() {
        return ready.copy();
    }

    /**
     * Completes with the cause if the node cannot go on, or if closing it could not flush. Its owner must then end the
     * process, or close the node from a thread of the owner's own.
     */
    public CompletableFuture<Throwable> failure() {
        return failure.thenApply(
                cause -> cause instanceof CompletionException && cause.getCause() != null ? cause.getCause() : cause);
    }

    public NodeConfig config() {
        return config;
    }

    /** The advertised address of each of the broker's listeners, in their configured order. */
    public Map<String, Address> endpoints() {
        return broker == null ? Map.of() : broker.endpoints();
    }

    /** Null on a node that is only a controller. */
    public @Nullable BrokerCore broker() {
        return broker == null ? null : broker.core();
    }

    /** Hands over leadership, flushes the logs and frees the ports and directories. Blocks. */
    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        if (broker != null && !failure.isDone()) {
            broker.handOver();
        }
        resources.close();
        ready.cancel(false);
        LOG.info("Node {} has stopped", config.nodeId());
    }

    private synchronized void open(VoterChoice choice) {
        failure().thenAccept(ready::completeExceptionally);
        var protections = resources.add(new Protections(config));
        NodeStorage storage = resources.add(NodeStorage.lock(config));
        MetadataFolder folder = config.isController() ? VoterRole.recover(config, storage.clusterId()) : null;
        if (folder != null) {
            resources.add(new DiskReserve(folder.storage().folder()));
        }
        var memo = resources.add(new VoterMemo(storage.usableDirectories()));
        var addresses = QuorumAddresses.settle(config, folder, memo, choice);
        whenHostsResolve(() -> startRoles(protections, storage, folder, addresses));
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
            Protections protections, NodeStorage storage, @Nullable MetadataFolder folder, QuorumAddresses addresses) {
        KnownVoters controllers = addresses.knownVoters();
        var linkThread = new EventLoops(1, "millrace-link");
        resources.add(linkThread::stop);
        VoterRole voter = folder != null
                ? VoterRole.start(
                        config,
                        protections.ofControllers(),
                        folder.storage(),
                        addresses,
                        controllers,
                        linkThread,
                        resources,
                        failure::complete)
                : null;
        if (config.isBroker()) {
            broker = new BrokerRole(config, protections, storage, controllers, linkThread, resources, failure);
            broker.start(storage.logDirectoryIds()).thenAccept(ready::complete);
        } else if (voter != null) {
            Listener http = config.httpListener();
            if (http != null) {
                ControllerPages.serve(http, config, protections.of(http.name()), voter.quorum(), resources);
            }
            awaitLeader(voter, new NettyLoop(linkThread.next(), failure::complete));
        }
        protections.watch(broker == null ? () -> config : broker.core()::config);
        ready.thenRun(() -> LOG.info(
                "Node {} of cluster {} is ready{}",
                config.nodeId(),
                storage.clusterId(),
                broker == null ? "" : " on " + endpoints()));
    }

    private void awaitLeader(VoterRole voter, Loop loop) {
        if (voter.hasLeader()) {
            ready.complete(null);
        } else {
            loop.schedule(LEADER_POLL_MS, () -> awaitLeader(voter, loop));
        }
    }
}
