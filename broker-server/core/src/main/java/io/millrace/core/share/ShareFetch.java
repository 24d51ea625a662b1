package io.millrace.core.share;

import io.millrace.metadata.image.PartitionId;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One request of a member: it acknowledges records, and then acquires others.
 *
 * @param acknowledgements for each partition in order of offset; they take effect together or not at all
 * @param partitions to acquire from, in order of preference, which the caller rotates
 * @param added those of the partitions that the member's previous fetch from this broker did not have. The group's offsets
 *     may have been reset since they were last served, so the coordinator is asked first
 */
public record ShareFetch(
        String groupId,
        String memberId,
        Map<PartitionId, List<Acknowledgement>> acknowledgements,
        List<PartitionId> partitions,
        Set<PartitionId> added,
        AcquireLimits limits) {

    public static ShareFetch acknowledging(
            String groupId, String memberId, Map<PartitionId, List<Acknowledgement>> acknowledgements) {
        return new ShareFetch(groupId, memberId, acknowledgements, List.of(), Set.of(), AcquireLimits.NOTHING);
    }
}
