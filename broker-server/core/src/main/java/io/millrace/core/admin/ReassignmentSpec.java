package io.millrace.core.admin;

import io.millrace.storage.TopicPartition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The replicas that a partition is to have, in order of preference; null cancels its move. */
public record ReassignmentSpec(
        TopicPartition partition, @Nullable List<Integer> replicas) {}
