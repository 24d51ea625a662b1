package io.millrace.node;

import static java.util.Objects.requireNonNull;

import io.millrace.core.settings.Endpoint;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.Address;
import io.millrace.metadata.ratis.VoterStorage;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Who the first voters are: the settings say, or else the node was told when it was formatted. */
final class Voters {
    private Voters() {}

    /** Those that formatting must record. */
    static Map<Integer, Address> toStore(NodeConfig config, FormatRequest request) {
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

    /** None for a node that was formatted to be added later. */
    static Map<Integer, Address> founders(NodeConfig config, VoterStorage storage) {
        Map<Integer, Address> voters =
                config.quorumVoters().isEmpty() ? storage.initialVoters() : addresses(config.quorumVoters());
        if (storage.needsFounders() && !voters.containsKey(config.nodeId())) {
            throw new StartupException("controller.quorum.voters must be set, since this node was formatted with it");
        }
        // Nobody else has recorded a lone voter's address, so it may move.
        return config.quorumVoters().isEmpty() && voters.size() == 1
                ? Map.of(config.nodeId(), advertised(config))
                : voters;
    }

    static Address ownAddress(NodeConfig config, VoterStorage storage) {
        return founders(config, storage).getOrDefault(config.nodeId(), advertised(config));
    }

    /** Where a node looks for the controller, besides the voters that it has learnt of. */
    static List<Address> toAsk(NodeConfig config, @Nullable VoterStorage storage) {
        Map<Integer, Address> first = storage == null ? addresses(config.quorumVoters()) : founders(config, storage);
        var addresses = new LinkedHashSet<>(first.values());
        config.quorumBootstrapServers().forEach(endpoint -> addresses.add(address(endpoint)));
        if (storage != null) {
            Address own = ownAddress(config, storage);
            // The example settings name the node itself in this way.
            addresses.remove(new Address("localhost", own.port()));
            addresses.add(own);
        }
        return List.copyOf(addresses);
    }

    static Address address(Endpoint endpoint) {
        return new Address(endpoint.host(), endpoint.port());
    }

    private static Address advertised(NodeConfig config) {
        return address(requireNonNull(config.controllerListener()).advertised());
    }

    private static Map<Integer, Address> addresses(Map<Integer, Endpoint> voters) {
        var addresses = new TreeMap<Integer, Address>();
        voters.forEach((id, endpoint) -> addresses.put(id, address(endpoint)));
        return addresses;
    }
}
