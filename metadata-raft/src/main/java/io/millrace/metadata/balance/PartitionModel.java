package io.millrace.metadata.balance;

import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A partition as it would be after its reassignment in progress and those planned so far. */
final class PartitionModel {
    final Topic topic;

    /** The topic's position in the image, for use as an array index. */
    final int topicNumber;

    final int index;
    final Partition state;

    /** The preferred leader first. */
    List<BrokerModel> replicas;

    boolean movable;
    long bytes;
    long writeRate;
    long readRate;

    PartitionModel(Topic topic, int topicNumber, int index, Partition state, List<BrokerModel> replicas) {
        this.topic = topic;
        this.topicNumber = topicNumber;
        this.index = index;
        this.state = state;
        this.replicas = replicas;
    }

    BrokerModel leader() {
        return replicas.get(0);
    }

    /** Every replica receives the writes. The leader also sends them to the followers, and serves the consumers. */
    long trafficOn(BrokerModel broker) {
        return writeRate + (broker == leader() ? leaderTraffic() : 0);
    }

    long leaderTraffic() {
        return writeRate * (replicas.size() - 1) + readRate;
    }

    /** How many replicas are in that broker's rack, not counting {@code leaving}. */
    int replicasInRackOf(BrokerModel broker, @Nullable BrokerModel leaving) {
        int mates = 0;
        for (int slot = 0; slot < replicas.size(); slot++) {
            BrokerModel other = replicas.get(slot);
            mates += other != leaving && other.rack == broker.rack ? 1 : 0;
        }
        return mates;
    }

    /** Whether the replica could go from one broker to the other without a worse spread over racks. */
    boolean canRelocate(BrokerModel from, BrokerModel to) {
        return !replicas.contains(to) && replicasInRackOf(to, from) <= replicasInRackOf(from, from);
    }

    List<BrokerModel> replacing(BrokerModel from, BrokerModel to) {
        return replicas.stream().map(broker -> broker == from ? to : broker).toList();
    }

    List<BrokerModel> ledBy(BrokerModel leader) {
        return Stream.concat(Stream.of(leader), replicas.stream().filter(broker -> broker != leader))
                .toList();
    }

    @Override
    public String toString() {
        return topic.name() + "-" + index;
    }
}
