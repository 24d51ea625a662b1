package io.millrace.core.link.source;

import io.millrace.common.Address;
import io.millrace.storage.TopicPartition;
import java.util.UUID;

/** A partition at a link's source, and its leader there. */
public record SourcePartition(TopicPartition name, UUID topicId, Address leader, int leaderEpoch) {}
