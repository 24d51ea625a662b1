package io.millrace.node.startup;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Address;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.types.Endpoint;
import io.millrace.metadata.ratis.MetadataDirectory;
import io.millrace.metadata.ratis.VoterStorage;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Finds the initial voters: in {@code controller.quorum.voters}, or else as given when the node was formatted. */
public final class ConfiguredVoters {
    private ConfiguredVoters() {}

    /** The initial voters that formatting must store; none if the settings name them. */
    public static Map<Integer, Address> toStore(NodeConfig config, FormatRequest request) {
        boolean named = request.standalone() || !request.initialControllers().isEmpty();
        if (named && !config.isController()) {
            throw new StartupException(
                    "--standalone and --initial-controllers are for a node whose process.roles include controller");
        }
        Map<Integer, Address> given = request.standalone()
                ? Map.of(config.nodeId(), advertised(config))
                : addresses(request.initialControllers());
        if (!config.quorumVoters().isEmpty()) {
            if (named && !given.keySet().equals(config.quorumVoters().keySet())) {
                throw new StartupException(
                        "controller.quorum.voters names other voters than --standalone or --initial-controllers");
            }
            return Map.of();
        }
        if (config.isController() && !given.containsKey(config.nodeId()) && !request.noInitialControllers()) {
            throw new StartupException(
                    "controller.quorum.voters is not set, so give --standalone, or --initial-controllers"
                            + " with node " + config.nodeId()
                            + " among them, or --no-initial-controllers to join a quorum");
        }
        return given;
    }

    /** The initial voters; none for a node that was formatted to be added later. */
    public static Map<Integer, Address> founders(NodeConfig config, MetadataDirectory metadataDirectory) {
        VoterStorage storage = metadataDirectory.storage();
        Map<Integer, Address> voters =
                config.quorumVoters().isEmpty() ? storage.initialVoters() : addresses(config.quorumVoters());
        if (storage.needsFounders() && !voters.containsKey(config.nodeId())) {
            throw new StartupException("controller.quorum.voters must be set, since this node was formatted with it");
        }
        // No other voter has stored a sole voter's address, so the address may change.
        boolean isAlone =
                voters.size() == 1 || metadataDirectory.loggedVoters().keySet().equals(Set.of(config.nodeId()));
        return config.quorumVoters().isEmpty() && isAlone ? Map.of(config.nodeId(), advertised(config)) : voters;
    }

    /** This controller's own address according to its settings. */
    public static Address configuredAddress(NodeConfig config) {
        return addresses(config.quorumVoters()).getOrDefault(config.nodeId(), advertised(config));
    }

    /** The controllers that the settings name, other than this node. */
    public static List<Address> peersIn(NodeConfig config) {
        var peers = new LinkedHashSet<>(addresses(config.quorumVoters()).values());
        config.quorumBootstrapServers().forEach(endpoint -> peers.add(address(endpoint)));
        if (config.isController()) {
            Address own = configuredAddress(config);
            peers.remove(own);
            // The example settings name the node itself in this way.
            peers.remove(new Address("localhost", own.port()));
        }
        return List.copyOf(peers);
    }

    public static Address address(Endpoint endpoint) {
        return new Address(endpoint.host(), endpoint.port());
    }

    private static Address advertised(NodeConfig config) {
        return address(requireNonNull(config.controllerListener()).advertised());
    }

    public static Map<Integer, Address> addresses(Map<Integer, Endpoint> voters) {
        var addresses = new TreeMap<Integer, Address>();
        voters.forEach((id, endpoint) -> addresses.put(id, address(endpoint)));
        return addresses;
    }
}
