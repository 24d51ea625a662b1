package io.millrace.core.share;

import io.millrace.metadata.image.PartitionId;

/**
 * What the leader knows of one share-partition.
 *
 * @param waiting records that are known to wait for a back-off, a delay or an earlier record of their key
 * @param problem why it or its dead letters are held up; empty if they are not
 */
public record SharePartitionStats(
        String groupId, PartitionId partition, long inFlight, long waiting, long deadLettersPending, String problem) {}
