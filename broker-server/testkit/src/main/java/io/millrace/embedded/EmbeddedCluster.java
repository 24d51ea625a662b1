package io.millrace.embedded;

import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.node.startup.StartupException;
import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.ClusterSpec;
import io.millrace.testkit.LocalCluster;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Real nodes in this JVM, which serve Kafka clients, gRPC and HTTP on loopback. Node ids count from 1. Any thread may
 * call it.
 *
 * <pre>{@code
 * try (var cluster = EmbeddedCluster.start(3)) {
 *     runAgainst(cluster.bootstrapServers());
 * }
 * }</pre>
 */
public final class EmbeddedCluster implements AutoCloseable {
    private final LocalCluster nodes;
    private final ClusterLayout layout;
    private boolean isClosed;

    private EmbeddedCluster(LocalCluster nodes) {
        this.nodes = nodes;
        this.layout = nodes.layout();
    }

    /** Starts one node on a free port, with its data in a temporary directory. */
    public static EmbeddedCluster start() {
        return builder().start();
    }

    /** Starts this many nodes on free ports, with their data in a temporary directory. */
    public static EmbeddedCluster start(int nodes) {
        return builder().nodes(nodes).start();
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Every node's address, whether it runs or not, as {@code bootstrap.servers} takes them. */
    public String bootstrapServers() {
        return layout.bootstrapServers();
    }

    public List<Integer> nodeIds() {
        return layout.nodeIds();
    }

    /** One node's {@code host:port}, which it keeps when it is restarted. */
    public String address(int nodeId) {
        requireNode(nodeId);
        return layout.address(nodeId).toString();
    }

    /**
     * Stops a node as SIGTERM would: with a controlled shutdown and a flush. Does nothing if it is stopped.
     *
     * @throws IllegalStateException if the node had failed
     */
    public synchronized void stopNode(int nodeId) {
        requireNode(nodeId);
        if (nodes.isRunning(nodeId)) {
            nodes.stop(nodeId);
        }
    }

    /**
     * Starts a node again, if it is stopped, and waits until it serves. While half of the nodes or more are stopped
     * none can join, so it then returns at once.
     */
    public synchronized void startNode(int nodeId) {
        requireNode(nodeId);
        if (isClosed) {
            throw new IllegalStateException("The cluster is closed");
        }
        if (!nodes.isRunning(nodeId)) {
            try {
                nodes.launch(nodeId);
            } catch (StartupException e) {
                throw new IllegalStateException(e.getMessage(), e);
            }
        }
        if (nodes.hasQuorum()) {
            nodes.awaitAgreement();
        }
    }

    public synchronized void restartNode(int nodeId) {
        stopNode(nodeId);
        startNode(nodeId);
    }

    /**
     * Stops every node, and deletes the data unless it is in a {@link Builder#dataDir directory of yours}.
     *
     * @throws IllegalStateException afterwards, if a node had failed
     */
    @Override
    public synchronized void close() {
        isClosed = true;
        nodes.close();
    }

    private void requireNode(int nodeId) {
        if (!nodeIds().contains(nodeId)) {
            throw new IllegalArgumentException("There is no node " + nodeId + "; the ids are " + nodeIds());
        }
    }

    /** Describes a cluster. Each {@link #start()} starts another. */
    public static final class Builder {
        private static final int MAX_NODES = 9;
        private static final int MAX_PORT = 65_535;

        /** These differ from node to node, or tie the nodes together. */
        private static final Set<String> RESERVED = Set.of(
                "node.id",
                "broker.id",
                "process.roles",
                "listeners",
                "advertised.listeners",
                "controller.listener.names",
                "controller.quorum.voters",
                "controller.quorum.bootstrap.servers",
                "log.dir",
                "log.dirs",
                "metadata.log.dir");

        private final Map<String, String> settings = new HashMap<>();
        private int nodes = 1;
        private int port;
        private @Nullable Path dataDir;

        private Builder() {}

        /** From 1, the default, to 9. Each is both broker and controller. */
        public Builder nodes(int count) {
            require(count >= 1 && count <= MAX_NODES, "nodes must be from 1 to " + MAX_NODES + ", not " + count);
            nodes = count;
            return this;
        }

        /** The first node's port; the others count up. By default, or with 0, each takes a free one. */
        public Builder port(int first) {
            require(first >= 0 && first <= MAX_PORT, "port must be from 0 to " + MAX_PORT + ", not " + first);
            port = first;
            return this;
        }

        /** Keeps the data in this directory, where a later cluster of as many nodes finds it. */
        public Builder dataDir(Path directory) {
            Path absolute = directory.toAbsolutePath().normalize();
            require(!absolute.toString().contains(","), "dataDir cannot have a comma in its path: " + absolute);
            dataDir = absolute;
            return this;
        }

        /** A broker setting for every node, under Kafka's name. */
        public Builder setting(String name, Object value) {
            require(!RESERVED.contains(name), name + " is set by the cluster itself; use nodes, port or dataDir");
            settings.put(name, value.toString());
            return this;
        }

        public Builder settings(Map<String, ?> values) {
            values.forEach(this::setting);
            return this;
        }

        /**
         * Returns once every node serves. If it throws, nothing is left running.
         *
         * @throws IllegalArgumentException if a setting is invalid
         * @throws IllegalStateException if a port or the directory is in use, or a node fails
         * @throws java.io.UncheckedIOException if the directory cannot be read or made
         */
        public EmbeddedCluster start() {
            require(port + nodes - 1 <= MAX_PORT, "There are no " + nodes + " ports from " + port + " on");
            var cluster =
                    new LocalCluster(new ClusterSpec(ClusterLayout.combined(nodes), allSettings(), dataDir, port));
            try {
                return new EmbeddedCluster(cluster.start());
            } catch (RuntimeException failure) {
                try {
                    cluster.close();
                } catch (RuntimeException second) {
                    failure.addSuppressed(second);
                }
                throw inPublicTerms(failure);
            }
        }

        private Map<String, String> allSettings() {
            var all = new HashMap<String, String>();
            all.put("default.replication.factor", String.valueOf(Math.min(nodes, 3)));
            // These three spare a test seconds of waiting for its first group or transaction.
            all.put("group.initial.rebalance.delay.ms", "0");
            all.put("offsets.topic.num.partitions", "3");
            all.put("transaction.state.log.num.partitions", "3");
            all.putAll(settings);
            return all;
        }

        private static RuntimeException inPublicTerms(RuntimeException failure) {
            if (failure instanceof InvalidSettingException) {
                return new IllegalArgumentException(failure.getMessage(), failure);
            }
            return failure instanceof StartupException
                    ? new IllegalStateException(failure.getMessage(), failure)
                    : failure;
        }

        private static void require(boolean condition, String message) {
            if (!condition) {
                throw new IllegalArgumentException(message);
            }
        }
    }
}
