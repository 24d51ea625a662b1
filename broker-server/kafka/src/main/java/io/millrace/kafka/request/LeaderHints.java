package io.millrace.kafka.request;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.metadata.TopicRef;
import io.millrace.kafka.request.ListenerView.BrokerEndpoint;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tells a client that came to the wrong broker where the leader is, which saves it a Metadata call (KIP-951). */
public final class LeaderHints {
    private final ListenerView cluster;
    private final List<BrokerEndpoint> nodes = new ArrayList<>();

    public LeaderHints(ListenerView cluster) {
        this.cluster = cluster;
    }

    /** The partition's current state, if the error calls for a hint and the client can reach the leader. */
    public @Nullable Partition hint(ErrorCode error, TopicRef topic, int index) {
        if (error.kafkaCode() != ErrorCode.NOT_LEADER_OR_FOLLOWER.kafkaCode()
                && error != ErrorCode.FENCED_LEADER_EPOCH) {
            return null;
        }
        Outcome<Topic> found = topic.find(cluster.image());
        Partition partition = found.isOk() ? found.value().partition(index) : null;
        BrokerEndpoint leader = partition == null ? null : cluster.liveNode(partition.leader());
        if (leader == null) {
            return null;
        }
        if (!nodes.contains(leader)) {
            nodes.add(leader);
        }
        return partition;
    }

    /** The leaders that the hints so far have named. */
    public List<BrokerEndpoint> nodes() {
        return nodes;
    }
}
