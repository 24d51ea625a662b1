package io.millrace.replication;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.BrokerRegistration;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.replication.proto.FetchHello;
import io.millrace.replication.proto.FollowerMessage;
import io.millrace.replication.proto.LeaderMessage;
import io.millrace.runtime.Dialer;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import java.util.HashMap;
import java.util.Map;

/** A shard's {@link ReplicaFetcher}s: one for each shard of each leader that it copies from. */
final class ReplicaFetchers {
    private record Source(int brokerId, long brokerEpoch, int shard) {}

    private final ReplicationContext context;
    private final Loop loop;
    private final Dialer<FollowerMessage, LeaderMessage> dialer;
    private final Map<Source, ReplicaFetcher> open = new HashMap<>();

    ReplicaFetchers(ReplicationContext context, Loop loop, Dialer<FollowerMessage, LeaderMessage> dialer) {
        this.context = context;
        this.loop = loop;
        this.dialer = dialer;
    }

    ReplicaFetcher to(int leaderId, TopicPartition name, ClusterImage image) {
        RegisteredBroker leader = requireNonNull(image.broker(leaderId));
        BrokerRegistration registration = leader.registration();
        var source = new Source(leaderId, leader.epoch(), ReplicaManager.shardIndex(name, registration.shardCount()));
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
            return new ReplicaFetcher(loop, dialer, registration.interBrokerAddress(), hello, () -> open.remove(key));
        });
    }
}
