package io.millrace.testkit;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Address;
import io.millrace.common.Futures;
import io.millrace.core.BrokerServer;
import io.millrace.core.settings.NodeConfig;
import io.millrace.node.Node;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Real nodes in this JVM, on loopback. Once closed, it can start afresh. */
public class LocalCluster implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(LocalCluster.class);
    private static final long TIMEOUT_SECONDS = 60;
    private static final long POLL_MS = 10;

    private final ClusterSpec plan;
    private final Map<Integer, Node> running = new ConcurrentHashMap<>();
    private @Nullable ClusterLayout layout;

    public LocalCluster(ClusterSpec plan) {
        this.plan = plan;
    }

    /** Starts every node that is down, formatting it first if it is empty, and waits until all know of each other. */
    public LocalCluster start() {
        if (layout == null) {
            layout = plan.layOut();
        }
        layout.nodeIds().stream().filter(id -> !isRunning(id)).forEach(this::launch);
        awaitAgreement();
        return this;
    }

    /** Starts one node, formatting it first if it is empty, and does not wait for it. */
    public Node launch(int nodeId) {
        var config = NodeConfig.of(layout().settings(nodeId));
        config.warnings().forEach(warning -> LOG.warn("Node {}: {}", nodeId, warning));
        layout().format(nodeId);
        Node node = Node.start(config);
        running.put(nodeId, node);
        return node;
    }

    /**
     * Starts one more node with these {@code process.roles}, waits until it serves, and returns its id. It is no voter.
     */
    public int addNode(String roles) {
        return addNode(roles, Map.of());
    }

    public int addNode(String roles, Map<String, String> ownSettings) {
        int nodeId = layout().addNode(roles, ownSettings);
        launch(nodeId);
        awaitAgreement();
        return nodeId;
    }

    /** Waits until the running nodes all serve and know of each other. Throws if one of them has failed. */
    public void awaitAgreement() {
        long deadlineNs = System.nanoTime() + TimeUnit.SECONDS.toNanos(TIMEOUT_SECONDS);
        while (!isInAgreement()) {
            if (System.nanoTime() - deadlineNs > 0) {
                throw new IllegalStateException(
                        "The nodes did not all see each other within " + TIMEOUT_SECONDS + " s");
            }
            try {
                Thread.sleep(POLL_MS);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new IllegalStateException("Interrupted while waiting for the nodes", e);
            }
        }
    }

    /** Stops a node cleanly. Throws if it had failed. */
    public void stop(int nodeId) {
        stopTogether(List.of(nodeId));
    }

    /** Deletes a stopped node's data, as if its disk had been replaced. */
    public void wipe(int nodeId) {
        deleteTree(layout().logDirectory(nodeId));
    }

    public boolean isRunning(int nodeId) {
        return running.containsKey(nodeId);
    }

    /** Whether a majority of the initial voters are running. */
    public boolean hasQuorum() {
        List<Integer> voters = layout().founderIds();
        return voters.stream().filter(this::isRunning).count() > voters.size() / 2;
    }

    public ClusterLayout layout() {
        return requireNonNull(layout, "not started");
    }

    public String bootstrapServers() {
        return layout().bootstrapServers();
    }

    public Address address(int nodeId) {
        return layout().address(nodeId);
    }

    public BrokerServer broker(int nodeId) {
        return requireNonNull(requireNonNull(running.get(nodeId), "not running").broker(), "not a broker");
    }

    /** All brokers do their controlled shutdown first, while there is a quorum; the last would otherwise time out. */
    @Override
    public void close() {
        if (layout == null) {
            return;
        }
        var shutdowns = runningBrokerIds().stream()
                .map(id -> broker(id).controlledShutdown().exceptionally(failed -> null))
                .toList();
        Futures.whenAll(shutdowns).completeOnTimeout(null, 1, TimeUnit.SECONDS).join();
        try {
            stopTogether(List.copyOf(running.keySet()));
        } finally {
            if (plan.keptDirectory() == null) {
                deleteTree(layout.directory());
            }
            layout = null;
        }
    }

    /** Each node closes on its own thread, so that an interrupt of the caller cannot stop it from flushing. */
    private void stopTogether(List<Integer> nodeIds) {
        List<Node> nodes = nodeIds.stream()
                .map(id -> requireNonNull(running.remove(id), "not running"))
                .toList();
        var stops = nodes.stream()
                .map(node -> CompletableFuture.runAsync(node::close, task -> new Thread(task, "millrace-stop").start()))
                .toList();
        try {
            Futures.whenAll(stops).join();
        } catch (CompletionException e) {
            throw new IllegalStateException("A node did not stop cleanly", e.getCause());
        }
        nodes.forEach(LocalCluster::requireNotFailed);
    }

    private boolean isInAgreement() {
        running.values().forEach(LocalCluster::requireNotFailed);
        List<Integer> brokerIds = runningBrokerIds();
        return running.values().stream().allMatch(node -> node.ready().isDone())
                && brokerIds.stream()
                        .allMatch(id -> brokerIds.stream()
                                .allMatch(broker(id).metadata().image()::isActive));
    }

    private List<Integer> runningBrokerIds() {
        return layout().brokerIds().stream().filter(this::isRunning).toList();
    }

    private static void requireNotFailed(Node node) {
        if (node.failure().isDone()) {
            Throwable cause = node.failure().join();
            throw new IllegalStateException("Node " + node.config().nodeId() + " failed: " + cause, cause);
        }
    }

    private static void deleteTree(Path root) {
        try (Stream<Path> paths = Files.walk(root)) {
            for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
