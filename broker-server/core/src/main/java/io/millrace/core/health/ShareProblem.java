package io.millrace.core.health;

import io.millrace.storage.TopicPartition;

/** Why a share-partition, or its dead letters, are held up. */
public record ShareProblem(String groupId, TopicPartition partition, String problem) {}
