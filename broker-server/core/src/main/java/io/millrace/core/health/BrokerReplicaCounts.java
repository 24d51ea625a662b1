package io.millrace.core.health;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import java.util.HashMap;
import java.util.List;

/**
 * How many replicas a broker has, and how many of them are leaders.
 *
 * @param leaving how many of its replicas are being reassigned to other brokers
 */
public record BrokerReplicaCounts(RegisteredBroker broker, int replicas, int leaders, int leaving) {
    static Outcome<BrokerReplicaCounts> of(int brokerId, ClusterImage image) {
        return of(image).stream()
                .filter(share -> share.broker().id() == brokerId)
                .findAny()
                .map(Outcome::ok)
                .orElseGet(() -> Outcome.refused(
                        ErrorCode.BROKER_ID_NOT_REGISTERED, "Broker " + brokerId + " is not registered."));
    }

    /** In order of broker id. */
    public static List<BrokerReplicaCounts> of(ClusterImage image) {
        var replicas = new HashMap<Integer, Integer>();
        var leaders = new HashMap<Integer, Integer>();
        var leaving = new HashMap<Integer, Integer>();
        for (Topic topic : image.topics()) {
            for (Partition partition : topic.partitions()) {
                partition.replicas().forEach(id -> replicas.merge(id, 1, Integer::sum));
                partition.removing().forEach(id -> leaving.merge(id, 1, Integer::sum));
                leaders.merge(partition.leader(), 1, Integer::sum);
            }
        }
        return image.brokers().stream()
                .map(broker -> new BrokerReplicaCounts(
                        broker,
                        replicas.getOrDefault(broker.id(), 0),
                        leaders.getOrDefault(broker.id(), 0),
                        leaving.getOrDefault(broker.id(), 0)))
                .toList();
    }
}
