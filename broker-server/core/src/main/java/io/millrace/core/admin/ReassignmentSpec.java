package io.millrace.core.admin;

import io.millrace.storage.TopicPartition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The target replicas of a partition, in order of preference. Null cancels its reassignment. */
public record ReassignmentSpec(
        TopicPartition partition, @Nullable List<Integer> replicas) {}
