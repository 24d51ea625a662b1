package io.millrace.replication;

import io.millrace.storage.TopicPartition;
import java.util.UUID;

/**
 * What one replica holds and carries.
 *
 * @param offsetLag how far its log ends below its high watermark or its leader's, as far as it has heard
 * @param writeRate bytes a second from clients, lately; 0 on a follower
 */
public record ReplicaUsage(
        TopicPartition name, UUID topicId, long sizeBytes, long offsetLag, long writeRate, long readRate) {}
