package io.millrace.replication;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.BrokerRegistration;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.replication.proto.FetchHello;
import io.millrace.replication.proto.FollowerMessage;
import io.millrace.replication.proto.LeaderMessage;
import io.millrace.runtime.Dialer;
import io.millrace.storage.TopicPartition;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;

/** A shard's {@link ReplicaFetcher}s: one for each shard of each leader that it copies from. */
final class ReplicaFetchers {
    private record Source(int brokerId, long brokerEpoch, int shard) {}

    private final ReplicationContext context;
    private final Shard shard;
    private final LeaderDialers dialers;
    private final Map<Source, ReplicaFetcher> open = new HashMap<>();

    ReplicaFetchers(ReplicationContext context, Shard shard, LeaderDialers dialers) {
        this.context = context;
        this.shard = shard;
        this.dialers = dialers;
    }

    /** The fetcher to the shard on which the leader most likely has the partition. If it has not, it names the right one. */
    ReplicaFetcher to(int leaderId, TopicPartition name) {
        int shardCount =
                requireNonNull(shard.image().broker(leaderId)).registration().shardCount();
        return to(
                leaderId,
                shardCount == shard.assignments().shardCount()
                        ? shard.index()
                        : ShardAssignments.byName(name, shardCount));
    }

    ReplicaFetcher to(int leaderId, int leaderShard) {
        ClusterImage image = shard.image();
        RegisteredBroker leader = requireNonNull(image.broker(leaderId));
        BrokerRegistration registration = leader.registration();
        var source = new Source(leaderId, leader.epoch(), leaderShard);
        Dialer<FollowerMessage, LeaderMessage> dialer = (address, replies) -> {
            boolean mayHint = registration.shardCount() > 1 && ShardAssignments.isSpread(shard.image());
            return dialers.from(shard.index(), mayHint ? OptionalInt.of(leaderShard) : OptionalInt.empty())
                    .dial(address, replies);
        };
        return open.computeIfAbsent(source, key -> {
            var hello = FetchHello.newBuilder()
                    .setClusterId(context.clusterId())
                    .setFollowerId(context.brokerId())
                    .setFollowerBrokerEpoch(
                            requireNonNull(image.broker(context.brokerId())).epoch())
                    .setLeaderBrokerEpoch(key.brokerEpoch())
                    .setLeaderShard(key.shard())
                    .setRepairs(true)
                    .build();
            return new ReplicaFetcher(
                    shard.loop(), dialer, registration.interBrokerAddress(), hello, () -> open.remove(key));
        });
    }
}
