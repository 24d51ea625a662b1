package io.millrace.core.fetch;

import io.millrace.common.Outcome;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.metadata.Refusals;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Leader;
import io.millrace.replication.ReplicaManager;
import io.millrace.replication.Shard;
import io.millrace.storage.TopicPartition;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Something to ask of a partition's leader, on its shard. */
public interface LeaderQuestion<T> {
    void ask(Shard shard, TopicPartition name, Leader leader, Consumer<Outcome<T>> answer);

    /** Refused unless this broker leads the partition, in this epoch unless that is -1. */
    static <T> CompletableFuture<Outcome<T>> put(
            ReplicaManager replicas, Topic topic, int partition, int leaderEpoch, LeaderQuestion<T> question) {
        if (topic.partition(partition) == null) {
            return CompletableFuture.completedFuture(Refusals.unknownPartition(topic, partition));
        }
        return LeaderHandle.call(
                replicas,
                topic,
                partition,
                leaderEpoch,
                (handle, answer) -> question.ask(handle.shard(), handle.name(), handle.leader(), answer));
    }
}
