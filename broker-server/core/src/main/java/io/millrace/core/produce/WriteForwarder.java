package io.millrace.core.produce;

import io.millrace.replication.Shard;
import io.millrace.replication.Write;
import io.millrace.storage.TopicPartition;
import java.util.UUID;

/** Takes the writes to partitions whose log belongs to the source of a link. */
public interface WriteForwarder {
    /** Returns whether it has taken the write, and will answer it. Call it on the shard, in the order of the writes. */
    boolean offer(Shard shard, TopicPartition name, UUID topicId, Write write);
}
