package io.millrace.replication;

import io.millrace.storage.TopicPartition;
import java.util.UUID;

/**
 * One replica's size and traffic.
 *
 * @param offsetLag how far its log ends below the last high watermark that its leader sent
 * @param writeRate recent bytes a second from producers; 0 on a follower
 * @param isPinned whether an operator chose its log directory
 */
public record ReplicaUsage(
        TopicPartition name,
        UUID topicId,
        long sizeBytes,
        long offsetLag,
        long writeRate,
        long readRate,
        boolean isPinned) {}
