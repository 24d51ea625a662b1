package io.millrace.kafka.request;

import io.millrace.common.Address;
import io.millrace.common.ErrorCode;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The brokers as a client sees them on one listener. A broker without that listener counts as offline. */
public record ListenerView(ClusterImage image, String listenerName) {
    public record BrokerEndpoint(
            int id, String host, int port, @Nullable String rack, boolean isFenced) {}

    /** Includes fenced brokers. */
    public List<BrokerEndpoint> nodes() {
        return image.brokers().stream()
                .flatMap(broker -> Stream.ofNullable(node(broker)))
                .toList();
    }

    public List<BrokerEndpoint> liveNodes() {
        return nodes().stream().filter(node -> !node.isFenced()).toList();
    }

    public @Nullable BrokerEndpoint liveNode(int id) {
        RegisteredBroker broker = image.broker(id);
        return broker != null && broker.isActive() ? node(broker) : null;
    }

    /**
     * Clients send admin requests to this node. Any broker accepts them, and the active controller may not be a broker.
     */
    public int controllerId(int answeringNodeId) {
        return Stream.concat(
                        Stream.of(image.controllerId(), answeringNodeId),
                        image.brokers().stream().map(RegisteredBroker::id))
                .filter(this::isLive)
                .findFirst()
                .orElse(-1);
    }

    public int leaderId(Partition partition) {
        return isLive(partition.leader()) ? partition.leader() : Partition.NO_LEADER;
    }

    public ErrorCode leaderError(Partition partition) {
        if (isLive(partition.leader())) {
            return ErrorCode.NONE;
        }
        return image.isActive(partition.leader()) ? ErrorCode.LISTENER_NOT_FOUND : ErrorCode.LEADER_NOT_AVAILABLE;
    }

    public List<Integer> offlineReplicas(Partition partition) {
        return partition.replicas().stream().filter(id -> !isLive(id)).toList();
    }

    private boolean isLive(int id) {
        return liveNode(id) != null;
    }

    private @Nullable BrokerEndpoint node(RegisteredBroker broker) {
        Address address = broker.endpoint(listenerName);
        return address == null
                ? null
                : new BrokerEndpoint(broker.id(), address.host(), address.port(), broker.rack(), !broker.isActive());
    }
}
