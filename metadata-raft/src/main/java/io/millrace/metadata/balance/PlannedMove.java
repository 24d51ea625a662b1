package io.millrace.metadata.balance;

import io.millrace.metadata.image.Move;
import io.millrace.metadata.image.PartitionId;

/**
 * One step of a plan.
 *
 * @param move from the replicas that the partition had, or was heading for, in the image that was planned on
 * @param bytes to be copied
 */
public record PlannedMove(PartitionId id, Move move, long bytes) {}
