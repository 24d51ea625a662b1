package io.millrace.replication;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The rates at which a broker sends to replicas outside the ISR (KIP-73). The leader enforces the follower's rate too,
 * since it decides what is sent: all leaders that send to a throttled follower take equal shares. Thread-safe.
 */
final class ReplicationThrottle {
    /** How much of an unused rate is saved up. */
    private static final long BURST_MS = 100;

    /**
     * One rate that applies to a follower.
     *
     * @param brokerId the sender or the receiver whose rate it is
     * @param automatic whether it is the balancer's rate, or else one set with Kafka's throttle configs
     */
    record Limit(int brokerId, boolean automatic, long bytesPerSecond) {}

    private record Account(int brokerId, boolean automatic) {}

    private static final class Balance {
        /** Negative after a batch that overdrew it. */
        double bytes;

        long toppedUpMs;

        Balance(long nowMs) {
            toppedUpMs = nowMs;
        }
    }

    private final int brokerId;
    private final LongSupplier automaticRate;
    private final Map<Account, Balance> balances = new HashMap<>();
    private final Map<Account, Long> senderCounts = new HashMap<>();
    private long countedVersion;

    ReplicationThrottle(int brokerId, LongSupplier automaticRate) {
        this.brokerId = brokerId;
        this.automaticRate = automaticRate;
    }

    synchronized List<Limit> limitsOn(Topic topic, int index, int followerId, ClusterImage image) {
        if (countedVersion != image.version()) {
            countedVersion = image.version();
            senderCounts.clear();
        }
        var limits = new ArrayList<Limit>();
        if (isListed(topic, "leader", index, brokerId)) {
            rateOf("leader", brokerId, image).ifPresent(rate -> limits.add(new Limit(brokerId, false, rate)));
        }
        if (isListed(topic, "follower", index, followerId)) {
            rateOf("follower", followerId, image)
                    .ifPresent(rate -> limits.add(shareOf(followerId, false, rate, image)));
        }
        if (isAddedByBalancer(topic.partition(index), followerId)) {
            limits.add(new Limit(brokerId, true, automaticRate.getAsLong()));
            limits.add(shareOf(followerId, true, automaticRate.getAsLong(), image));
        }
        return limits;
    }

    synchronized long availableBytes(Limit limit, long nowMs) {
        Balance balance = balanceOf(limit, nowMs);
        double perMs = limit.bytesPerSecond() / 1000.0;
        balance.bytes = Math.min(
                Math.max(1, perMs * BURST_MS), balance.bytes + perMs * Math.max(0, nowMs - balance.toppedUpMs));
        balance.toppedUpMs = Math.max(nowMs, balance.toppedUpMs);
        return Math.max(0, (long) balance.bytes);
    }

    synchronized void charge(Limit limit, long bytes, long nowMs) {
        balanceOf(limit, nowMs).bytes -= (double) bytes;
    }

    private Balance balanceOf(Limit limit, long nowMs) {
        return balances.computeIfAbsent(new Account(limit.brokerId(), limit.automatic()), key -> new Balance(nowMs));
    }

    private Limit shareOf(int followerId, boolean automatic, long rate, ClusterImage image) {
        long senders = senderCounts.computeIfAbsent(new Account(followerId, automatic), key -> {
            Stream<Partition> throttled = automatic
                    ? image.reassigning().stream()
                            .map(id -> requireNonNull(image.partition(id)))
                            .filter(partition -> isAddedByBalancer(partition, followerId))
                    : image.topics().stream().flatMap(topic -> listedFor(topic, followerId));
            return throttled
                    .filter(partition ->
                            partition.hasLeader() && !partition.isr().contains(followerId))
                    .map(Partition::leader)
                    .distinct()
                    .count();
        });
        return new Limit(followerId, automatic, Math.max(1, rate / Math.max(1, senders)));
    }

    private static Stream<Partition> listedFor(Topic topic, int followerId) {
        return IntStream.range(0, listOf(topic, "follower").isEmpty() ? 0 : topic.partitionCount())
                .filter(index -> topic.partitions().get(index).replicas().contains(followerId)
                        && isListed(topic, "follower", index, followerId))
                .mapToObj(topic.partitions()::get);
    }

    private static boolean isAddedByBalancer(@Nullable Partition partition, int followerId) {
        PartitionReassignment reassignment = partition == null ? null : partition.reassignment();
        return reassignment != null
                && reassignment.cause() != PartitionReassignment.Cause.HAND
                && reassignment.target().contains(followerId)
                && !reassignment.origin().contains(followerId);
    }

    private static boolean isListed(Topic topic, String side, int index, int id) {
        String list = listOf(topic, side);
        return list.equals("*") || ("," + list + ",").contains("," + index + ":" + id + ",");
    }

    private static String listOf(Topic topic, String side) {
        return topic.configs().getOrDefault(side + ".replication.throttled.replicas", "");
    }

    private static Optional<Long> rateOf(String side, int id, ClusterImage image) {
        String key = side + ".replication.throttled.rate";
        return Optional.ofNullable(image.configs(ConfigResource.broker(id)).get(key))
                .or(() -> Optional.ofNullable(
                        image.configs(ConfigResource.CLUSTER).get(key)))
                .map(Long::valueOf);
    }
}
