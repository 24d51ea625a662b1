package io.millrace.testkit;

import io.millrace.common.Address;
import io.millrace.core.settings.NodeConfig;
import io.millrace.node.startup.FormatRequest;
import io.millrace.node.storage.NodeStorage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The ports, directories and settings of a cluster on loopback. Node ids start at 1. */
public final class ClusterLayout {
    private static final String HOST = "127.0.0.1";

    private final String clusterId;
    private final Path directory;
    private final Map<String, String> extraSettings;
    private final int firstNodes;
    private final List<NodeSpec> nodes = new CopyOnWriteArrayList<>();

    private record NodeSpec(String roles, int clientPort, int controllerPort, Map<String, String> ownSettings) {}

    /** Each item of {@code roles} is one node's {@code process.roles}. The extra settings apply to all of them. */
    public ClusterLayout(Path directory, List<String> roles, Map<String, String> extraSettings) {
        this(directory, roles, extraSettings, ClusterIdentity.fresh(roles.size()), FreePorts.next(roles.size()));
    }

    ClusterLayout(
            Path directory,
            List<String> roles,
            Map<String, String> extraSettings,
            ClusterIdentity identity,
            List<Integer> clientPorts) {
        this.clusterId = identity.clusterId();
        this.directory = directory;
        this.extraSettings = Map.copyOf(extraSettings);
        this.firstNodes = roles.size();
        for (int i = 0; i < firstNodes; i++) {
            nodes.add(new NodeSpec(
                    roles.get(i), clientPorts.get(i), identity.controllerPorts().get(i), Map.of()));
        }
    }

    public static List<String> combined(int nodes) {
        return Collections.nCopies(nodes, "broker,controller");
    }

    /**
     * Defines one more node, and returns its id. If it has the controller role, it is an observer until it is added to
     * the quorum.
     */
    public synchronized int addNode(String roles, Map<String, String> ownSettings) {
        nodes.add(new NodeSpec(roles, FreePorts.next(), FreePorts.next(), Map.copyOf(ownSettings)));
        return nodes.size();
    }

    public String clusterId() {
        return clusterId;
    }

    public Path directory() {
        return directory;
    }

    public List<Integer> nodeIds() {
        return IntStream.rangeClosed(1, nodes.size()).boxed().toList();
    }

    public List<Integer> brokerIds() {
        return nodeIds().stream().filter(id -> has(id, "broker")).toList();
    }

    /** The voters that the cluster began with. */
    List<Integer> founderIds() {
        return controllerIds().stream().filter(id -> id <= firstNodes).toList();
    }

    public Address address(int nodeId) {
        return new Address(HOST, node(nodeId).clientPort());
    }

    public Address controllerAddress(int nodeId) {
        return new Address(HOST, node(nodeId).controllerPort());
    }

    public String bootstrapServers() {
        return list(brokerIds(), this::address);
    }

    public Path logDirectory(int nodeId) {
        return directory.resolve("data-" + nodeId);
    }

    public Map<String, String> settings(int nodeId) {
        var listeners = new ArrayList<String>();
        if (has(nodeId, "broker")) {
            listeners.add("PLAINTEXT://" + address(nodeId));
        }
        if (has(nodeId, "controller")) {
            listeners.add("CONTROLLER://" + controllerAddress(nodeId));
        }
        var settings = new TreeMap<String, String>();
        settings.put("node.id", Integer.toString(nodeId));
        settings.put("process.roles", node(nodeId).roles());
        settings.put("listeners", String.join(",", listeners));
        settings.put("controller.listener.names", "CONTROLLER");
        if (nodeId <= firstNodes) {
            settings.put("controller.quorum.voters", list(founderIds(), id -> id + "@" + controllerAddress(id)));
        } else {
            List<Integer> earlier =
                    controllerIds().stream().filter(id -> id < nodeId).toList();
            settings.put("controller.quorum.bootstrap.servers", list(earlier, this::controllerAddress));
        }
        settings.put("log.dirs", logDirectory(nodeId).toString());
        long firstBrokers = brokerIds().stream().filter(id -> id <= firstNodes).count();
        settings.put("min.insync.replicas", firstBrokers > 2 ? "2" : "1");
        settings.putAll(extraSettings);
        settings.putAll(node(nodeId).ownSettings());
        return settings;
    }

    /** Formats the node's directories, unless they are formatted. */
    public void format(int nodeId) {
        NodeStorage.format(
                NodeConfig.of(settings(nodeId)),
                new FormatRequest(clusterId, false, Map.of(), null, nodeId > firstNodes, true, Map.of()));
    }

    private List<Integer> controllerIds() {
        return nodeIds().stream().filter(id -> has(id, "controller")).toList();
    }

    private static String list(List<Integer> nodeIds, IntFunction<Object> item) {
        return nodeIds.stream().map(id -> item.apply(id).toString()).collect(Collectors.joining(","));
    }

    private NodeSpec node(int nodeId) {
        return nodes.get(nodeId - 1);
    }

    private boolean has(int nodeId, String role) {
        return node(nodeId).roles().contains(role);
    }
}
