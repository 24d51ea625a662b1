package io.millrace.replication;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.List;

/**
 * Applies the {@link ReplicationThrottle} to one follower of one partition. A reassignment by the balancer may copy at
 * the throttle plus the partition's produce rate, or it might never finish.
 */
final class FollowerThrottle {
    private final ReplicationThrottle throttle;
    private final TopicPartition name;
    private final int followerId;
    private final PartitionTraffic traffic;
    private List<ReplicationThrottle.Limit> limits = List.of();
    private long imageVersion = -1;
    private boolean isReplica;

    /** The produced bytes that have been sent outside the balancer's throttle. */
    private long exemptedBytes;

    FollowerThrottle(ReplicationThrottle throttle, TopicPartition name, int followerId, PartitionTraffic traffic) {
        this.throttle = throttle;
        this.name = name;
        this.followerId = followerId;
        this.traffic = traffic;
        this.exemptedBytes = traffic.writtenBytes();
    }

    /** How many bytes may be sent now; 0 means wait. */
    int allow(int wantedBytes, ClusterImage image, long nowMs) {

        if (imageVersion != image.version()) {
            imageVersion = image.version();
            Topic topic = image.topic(name.topic());
            Partition state = topic == null ? null : topic.partition(name.partition());
            isReplica = state != null && state.replicas().contains(followerId);
            limits = topic == null ? List.of() : throttle.limitsOn(topic, name.partition(), followerId, image);
        }
        // A new replica may learn of its reassignment before this broker, which does not know the throttle until then.
        long allowed = isReplica ? wantedBytes : 0;
        for (ReplicationThrottle.Limit limit : limits) {
            long available = Math.min(wantedBytes, throttle.availableBytes(limit, nowMs));
            allowed = Math.min(allowed, available + (limit.automatic() ? liveBytes() : 0));
        }
        return (int) allowed;
    }

    void onSent(int bytes, long nowMs) {
        long exempted = Math.min(bytes, liveBytes());
        exemptedBytes += exempted;
        for (ReplicationThrottle.Limit limit : limits) {
            throttle.charge(limit, limit.automatic() ? bytes - exempted : bytes, nowMs);
        }
    }

    private long liveBytes() {
        return traffic.writtenBytes() - exemptedBytes;
    }
}
