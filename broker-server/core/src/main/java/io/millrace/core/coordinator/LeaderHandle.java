package io.millrace.core.coordinator;

import io.millrace.common.Outcome;
import io.millrace.core.metadata.Refusals;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Leader;
import io.millrace.replication.ReplicaManager;
import io.millrace.replication.Shard;
import io.millrace.storage.TopicPartition;
import java.util.concurrent.CompletableFuture;

/** This broker's leadership of one partition, in one leader epoch. Use it only on the partition's shard. */
public record LeaderHandle(Shard shard, TopicPartition name, Leader leader) {
    /**
     * Runs the operation on the partition's shard, if this broker leads the partition in {@code leaderEpoch}; -1 stands
     * for any epoch. May be called on any thread.
     */
    public static <T> CompletableFuture<Outcome<T>> call(
            ReplicaManager replicas,
            Topic topic,
            int partition,
            int leaderEpoch,
            ShardOperation<LeaderHandle, T> operation) {
        if (topic.partition(partition) == null) {
            return CompletableFuture.completedFuture(Refusals.unknownPartition(topic, partition));
        }
        var result = new CompletableFuture<Outcome<T>>();
        var name = new TopicPartition(topic.name(), partition);
        Shard shard = replicas.shardOf(name);
        shard.loop()
                .execute(() -> shard.withLeader(name, topic.id(), leaderEpoch, leader -> {
                    if (leader.isOk()) {
                        operation.run(new LeaderHandle(shard, name, leader.value()), result::complete);
                    } else {
                        result.complete(leader.refusal());
                    }
                }));
        return result;
    }

    public PartitionId id() {
        return new PartitionId(leader.log().topicId(), name.partition());
    }

    public boolean isCurrent() {
        Outcome<Leader> current = shard.leader(name, leader.log().topicId(), -1);
        return current.isOk() && current.value().equals(leader);
    }
}
