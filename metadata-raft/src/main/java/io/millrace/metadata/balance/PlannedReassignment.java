package io.millrace.metadata.balance;

import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.PartitionReassignment;

/**
 * One reassignment of a plan.
 *
 * @param reassignment its origin is the partition's target replicas in the image that the plan was made from
 * @param bytes to be copied
 */
public record PlannedReassignment(PartitionId id, PartitionReassignment reassignment, long bytes) {}
