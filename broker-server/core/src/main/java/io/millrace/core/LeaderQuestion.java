package io.millrace.core;

import io.millrace.core.coordinator.Seat;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Leader;
import io.millrace.replication.Replicas;
import io.millrace.replication.Shard;
import io.millrace.storage.TopicPartition;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** Something to ask of a partition's leader, on its shard. */
interface LeaderQuestion<T> {
    void ask(Shard shard, TopicPartition name, Leader leader, Consumer<Outcome<T>> answer);

    /** Refused unless this broker leads the partition, in this epoch unless that is -1. */
    static <T> CompletableFuture<Outcome<T>> put(
            Replicas replicas, Topic topic, int partition, int leaderEpoch, LeaderQuestion<T> question) {
        if (topic.partition(partition) == null) {
            return CompletableFuture.completedFuture(Refusals.unknownPartition(topic, partition));
        }
        return Seat.call(
                replicas,
                topic,
                partition,
                leaderEpoch,
                (seat, answer) -> question.ask(seat.shard(), seat.name(), seat.leader(), answer));
    }
}
