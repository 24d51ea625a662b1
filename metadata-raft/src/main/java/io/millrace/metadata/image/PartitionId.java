package io.millrace.metadata.image;

import java.util.UUID;

/** A partition of one incarnation of a topic. */
public record PartitionId(UUID topicId, int index) {}
