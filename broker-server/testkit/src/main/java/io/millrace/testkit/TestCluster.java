package io.millrace.testkit;

import static java.util.Objects.requireNonNull;

import io.millrace.core.BrokerCore;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.Address;
import io.millrace.node.FormatRequest;
import io.millrace.node.Node;
import io.millrace.node.NodeStorage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Real nodes in this JVM, on loopback and in a temporary folder. Either start and close it yourself, or let JUnit:
 *
 * <pre>{@code @RegisterExtension static final TestCluster CLUSTER = TestCluster.of(3);}</pre>
 */
public final class TestCluster implements BeforeAllCallback, AfterAllCallback, AutoCloseable {
    private static final long PATIENCE_SECONDS = 60;
    private static final long POLL_MS = 10;

    private final List<String> roles;
    private final Map<String, String> settings;
    private final Map<Integer, Node> running = new ConcurrentHashMap<>();
    private @Nullable ClusterLayout layout;

    private TestCluster(List<String> roles, Map<String, String> settings) {
        this.roles = roles;
        this.settings = settings;
    }

    /** Nodes that are both broker and controller. */
    public static TestCluster of(int nodes) {
        return of(nodes, Map.of());
    }

    public static TestCluster of(int nodes, Map<String, String> settings) {
        return withRoles(ClusterLayout.combined(nodes), settings);
    }

    /** One node for each value of {@code process.roles}. */
    public static TestCluster withRoles(List<String> roles, Map<String, String> settings) {
        return new TestCluster(roles, settings);
    }

    /** Starts every node that is down, formatting it first if it is empty, and waits until all know of each other. */
    public TestCluster start() {
        if (layout == null) {
            try {
                layout = new ClusterLayout(Files.createTempDirectory("millrace-test-"), roles, settings);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        layout.nodeIds().stream().filter(id -> !running.containsKey(id)).forEach(this::launch);
        running.values()
                .forEach(node -> node.ready()
                        .orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS)
                        .join());
        awaitAgreement();
        return this;
    }

    /** Starts one node, formatting it first if it is empty, and does not wait for it. */
    public Node launch(int nodeId) {
        var config = NodeConfig.of(layout().settings(nodeId));
        NodeStorage.format(config, new FormatRequest(layout().clusterId(), false, Map.of(), true));
        Node node = Node.start(config);
        running.put(nodeId, node);
        return node;
    }

    /** Stops a node cleanly. Throws if it had failed. */
    public void stop(int nodeId) {
        Node node = requireNonNull(running.remove(nodeId), "not running");
        node.close();
        if (node.failure().isDone()) {
            throw new IllegalStateException(
                    "Node " + nodeId + " failed", node.failure().join());
        }
    }

    /** Deletes a stopped node's data, as if its disk had been replaced. */
    public void wipe(int nodeId) {
        deleteTree(layout().logDirectory(nodeId));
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

    public BrokerCore broker(int nodeId) {
        return requireNonNull(requireNonNull(running.get(nodeId), "not running").broker(), "not a broker");
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        start();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        close();
    }

    /** Brokers hand over together while the quorum is whole; one after another, the last would wait in vain. */
    @Override
    public void close() {
        if (layout == null) {
            return;
        }
        var handOvers = brokers().stream().map(BrokerCore::handOver).toArray(CompletableFuture<?>[]::new);
        CompletableFuture.allOf(handOvers)
                .completeOnTimeout(null, 1, TimeUnit.SECONDS)
                .join();
        try {
            CompletableFuture.allOf(List.copyOf(running.keySet()).stream()
                            .map(id -> CompletableFuture.runAsync(() -> stop(id), task -> new Thread(task).start()))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
        } finally {
            deleteTree(layout.folder());
            layout = null;
        }
    }

    private List<BrokerCore> brokers() {
        return running.keySet().stream()
                .filter(layout().brokerIds()::contains)
                .map(this::broker)
                .toList();
    }

    private void awaitAgreement() {
        long deadlineNs = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
        while (!brokers().stream()
                .allMatch(broker -> layout().brokerIds().stream().allMatch(broker.image()::isActive))) {
            if (System.nanoTime() > deadlineNs) {
                throw new IllegalStateException(
                        "The brokers did not all see each other within " + PATIENCE_SECONDS + " s");
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(POLL_MS));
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
