package io.millrace.testkit;

import io.millrace.metadata.Address;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The ports, directories and settings of a cluster on loopback. Node ids start at 1. */
public final class ClusterLayout {
    private static final String HOST = "127.0.0.1";

    private final String clusterId;
    private final Path folder;
    private final List<String> roles;
    private final Map<String, String> extraSettings;
    private final List<Integer> clientPorts;
    private final List<Integer> controllerPorts;

    /** Each item of {@code roles} is one node's {@code process.roles}. The extra settings apply to all of them. */
    public ClusterLayout(Path folder, List<String> roles, Map<String, String> extraSettings) {
        this(folder, roles, extraSettings, ClusterIdentity.fresh(roles.size()), FreePorts.next(roles.size()));
    }

    ClusterLayout(
            Path folder,
            List<String> roles,
            Map<String, String> extraSettings,
            ClusterIdentity identity,
            List<Integer> clientPorts) {
        this.clusterId = identity.clusterId();
        this.folder = folder;
        this.roles = List.copyOf(roles);
        this.extraSettings = Map.copyOf(extraSettings);
        this.clientPorts = clientPorts;
        this.controllerPorts = identity.controllerPorts();
    }

    public static List<String> combined(int nodes) {
        return Collections.nCopies(nodes, "broker,controller");
    }

    public String clusterId() {
        return clusterId;
    }

    public Path folder() {
        return folder;
    }

    public List<Integer> nodeIds() {
        return IntStream.rangeClosed(1, roles.size()).boxed().toList();
    }

    public List<Integer> brokerIds() {
        return nodeIds().stream().filter(id -> has(id, "broker")).toList();
    }

    List<Integer> voterIds() {
        return nodeIds().stream().filter(id -> has(id, "controller")).toList();
    }

    public Address address(int nodeId) {
        return new Address(HOST, clientPorts.get(nodeId - 1));
    }

    public String bootstrapServers() {
        return brokerIds().stream().map(id -> address(id).toString()).collect(Collectors.joining(","));
    }

    public Path logDirectory(int nodeId) {
        return folder.resolve("data-" + nodeId);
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
        settings.put("process.roles", roles.get(nodeId - 1));
        settings.put("listeners", String.join(",", listeners));
        settings.put("controller.listener.names", "CONTROLLER");
        settings.put(
                "controller.quorum.voters",
                voterIds().stream().map(id -> id + "@" + controllerAddress(id)).collect(Collectors.joining(",")));
        settings.put("log.dirs", logDirectory(nodeId).toString());
        settings.put("min.insync.replicas", brokerIds().size() > 2 ? "2" : "1");
        settings.putAll(extraSettings);
        return settings;
    }

    private Address controllerAddress(int nodeId) {
        return new Address(HOST, controllerPorts.get(nodeId - 1));
    }

    private boolean has(int nodeId, String role) {
        return roles.get(nodeId - 1).contains(role);
    }
}
