package io.millrace.core.fetch;

import static java.util.Objects.requireNonNull;

import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import java.util.List;

/** Finds the replicas in a client's rack, if {@code replica.selector.class} asks for that (KIP-392). Thread-safe. */
public final class ReplicaSelector {
    private final boolean isRackAware;

    public ReplicaSelector(NodeConfig config) {
        this.isRackAware = config.get(BrokerSettings.REPLICA_SELECTOR_CLASS).equals(BrokerSettings.RACK_AWARE_SELECTOR);
    }

    /** The in-sync followers in the rack, in the order of the replicas. There are none if the leader is there too. */
    public List<Integer> followersIn(String rack, Partition partition, ClusterImage image) {
        if (!isActiveFor(rack, image) || !partition.hasLeader() || isIn(rack, partition.leader(), image)) {
            return List.of();
        }
        return partition.replicas().stream()
                .filter(id -> partition.isr().contains(id) && isIn(rack, id, image))
                .toList();
    }

    /**
     * For a Fetch of version 11 or later, whose client can be redirected. A client with a rack is served by a follower
     * whatever this broker's setting, since the leader that sent it here may have another.
     */
    public ReadSource sourceFor(String rack, String listenerName, ClusterImage image) {
        if (!isActiveFor(rack, image)) {
            return isRackAware || !rack.isEmpty() ? ReadSource.ANY_REPLICA : ReadSource.LEADER;
        }
        return new ReadSource(
                true,
                partition -> followersIn(rack, partition, image).stream()
                        .filter(id -> requireNonNull(image.broker(id)).endpoint(listenerName) != null)
                        .toList());
    }

    private boolean isActiveFor(String rack, ClusterImage image) {
        return isRackAware
                && !rack.isEmpty()
                && FeatureGate.RACK_LOCAL_READS.level() <= image.features().level();
    }

    private static boolean isIn(String rack, int brokerId, ClusterImage image) {
        RegisteredBroker broker = image.broker(brokerId);
        return broker != null && broker.isActive() && rack.equals(broker.rack());
    }
}
