package io.millrace.core.admin;

import io.millrace.core.settings.TopicConfig;
import java.util.UUID;

/** A topic as it was created, or as it would be. */
public record CreatedTopic(UUID id, int partitions, int replicationFactor, TopicConfig config) {}
