package io.millrace.replication;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.MetadataRecord;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionReassignment;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Broker 1 leads, and broker 2 is out of sync. */
class ThrottleTest {
    private static final int WANTED_BYTES = 1 << 20;
    private static final int BALANCER_RATE = 50_000;

    private final PartitionTraffic traffic = new PartitionTraffic(0);
    private final FollowerThrottle throttle =
            new FollowerThrottle(new ReplicationThrottle(1, () -> BALANCER_RATE), TestImages.NAME, 2, traffic);

    @Test
    void aListedReplicaIsSentAtTheLeadersRate() {
        assertThat(sentIn(10_000, throttled("leader", "0:1", ledBy(1)))).isEqualTo(100_000);
    }

    @Test
    void anUnlistedReplicaIsNotThrottled() {
        assertThat(throttle.allow(WANTED_BYTES, throttled("leader", "10:1,0:11", ledBy(1)), 0))
                .isEqualTo(WANTED_BYTES);
    }

    @Test
    void leadersShareTheFollowersRate() {
        assertThat(sentIn(10_000, throttled("follower", "*", ledBy(1), ledBy(3))))
                .isEqualTo(50_000);
    }

    @Test
    void anUnusedRateIsSavedForATenthOfASecondAndALargeBatchIsPaidOff() {
        ClusterImage image = throttled("leader", "*", ledBy(1));
        throttle.allow(WANTED_BYTES, image, 0);
        assertThat(throttle.allow(WANTED_BYTES, image, 60_000)).isEqualTo(1000);

        throttle.onSent(21_000, 60_000);
        assertThat(throttle.allow(WANTED_BYTES, image, 62_000)).isZero();
        assertThat(throttle.allow(WANTED_BYTES, image, 62_010)).isEqualTo(100);
    }

    @Test
    void aFollowerGetsNothingUntilTheLeaderKnowsOfItsReassignment() {
        var alone = new Partition(List.of(1), List.of(1), List.of(), List.of(1), 1, 0, 0, 1, false, null);

        assertThat(throttle.allow(WANTED_BYTES, TestImages.withTopic(Map.of(), alone), 0))
                .isZero();
    }

    @Test
    void theBalancersReassignmentGetsNewWritesOnTopOfItsRate() {
        ClusterImage image = adding(PartitionReassignment.Cause.DRAIN);
        traffic.onWritten(7000);

        assertThat(sentIn(1000, image)).isEqualTo(BALANCER_RATE + 7000);
    }

    @Test
    void aManualReassignmentIgnoresTheBalancersRate() {
        assertThat(throttle.allow(WANTED_BYTES, adding(PartitionReassignment.Cause.HAND), 0))
                .isEqualTo(WANTED_BYTES);
    }

    private long sentIn(long durationMs, ClusterImage image) {
        long sent = 0;
        for (long nowMs = 0; nowMs <= durationMs; nowMs += 50) {
            int allowed = throttle.allow(WANTED_BYTES, image, nowMs);
            throttle.onSent(allowed, nowMs);
            sent += allowed;
        }
        return sent;
    }

    private static ClusterImage throttled(String side, String replicas, Partition... partitions) {
        return TestImages.with(
                TestImages.withTopic(Map.of(side + ".replication.throttled.replicas", replicas), partitions),
                new MetadataRecord.ConfigsChanged(
                        ConfigResource.CLUSTER, Map.of(side + ".replication.throttled.rate", "10000"), 0));
    }

    private static ClusterImage adding(PartitionReassignment.Cause cause) {
        var reassignment = new PartitionReassignment(List.of(1), List.of(2), cause);
        return TestImages.withTopic(
                Map.of(),
                new Partition(List.of(1, 2), List.of(1), List.of(), List.of(1), 1, 0, 0, 1, false, reassignment));
    }

    private static Partition ledBy(int leader) {
        return new Partition(
                List.of(leader, 2), List.of(leader), List.of(), List.of(leader), leader, 0, 0, 1, false, null);
    }
}
