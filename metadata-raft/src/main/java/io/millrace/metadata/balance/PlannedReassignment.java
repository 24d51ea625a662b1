package io.millrace.metadata.balance;

import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.PartitionReassignment;

/**
 * One step of a plan.
 *
 * @param reassignment from the replicas that the partition had, or was heading for, in the image that was planned on
 * @param bytes to be copied
 */
public record PlannedReassignment(PartitionId id, PartitionReassignment reassignment, long bytes) {}
