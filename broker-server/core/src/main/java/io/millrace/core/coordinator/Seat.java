package io.millrace.core.coordinator;

import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.PartitionId;
import io.millrace.replication.Leader;
import io.millrace.replication.Shard;
import io.millrace.storage.TopicPartition;

/** This broker's leadership of one partition. Shard only. */
public record Seat(Shard shard, TopicPartition name, Leader leader) {
    public PartitionId id() {
        return new PartitionId(leader.log().topicId(), name.partition());
    }

    public boolean isHeld() {
        Outcome<Leader> current = shard.leader(name, leader.log().topicId(), -1);
        return current.isOk() && current.value().equals(leader);
    }
}
