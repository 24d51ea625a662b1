package io.millrace.kafka.apis;

import io.millrace.metadata.Address;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.image.Broker;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The cluster as a client on one listener can reach it. */
record ClusterView(ClusterImage image, String listenerName) {
    record Node(int id, String host, int port, @Nullable String rack, boolean isFenced) {}

    /** Fenced ones too. */
    List<Node> nodes() {
        return image.brokers().stream()
                .flatMap(broker -> Stream.ofNullable(node(broker)))
                .toList();
    }

    List<Node> liveNodes() {
        return nodes().stream().filter(node -> !node.isFenced()).toList();
    }

    @Nullable
    Node liveNode(int id) {
        Broker broker = image.broker(id);
        return broker != null && broker.isActive() ? node(broker) : null;
    }

    /** Clients send admin calls to this node. Any broker takes them, but the true controller may be no broker. */
    int controllerId(int answeringNodeId) {
        return Stream.concat(
                        Stream.of(image.controllerId(), answeringNodeId),
                        image.brokers().stream().map(Broker::id))
                .filter(this::isLive)
                .findFirst()
                .orElse(-1);
    }

    int leaderId(Partition partition) {
        return isLive(partition.leader()) ? partition.leader() : Partition.NO_LEADER;
    }

    ErrorCode leaderError(Partition partition) {
        if (isLive(partition.leader())) {
            return ErrorCode.NONE;
        }
        return image.isActive(partition.leader()) ? ErrorCode.LISTENER_NOT_FOUND : ErrorCode.LEADER_NOT_AVAILABLE;
    }

    List<Integer> offlineReplicas(Partition partition) {
        return partition.replicas().stream().filter(id -> !isLive(id)).toList();
    }

    private boolean isLive(int id) {
        return liveNode(id) != null;
    }

    private @Nullable Node node(Broker broker) {
        Address address = broker.endpoint(listenerName);
        return address == null
                ? null
                : new Node(broker.id(), address.host(), address.port(), broker.rack(), !broker.isActive());
    }
}
