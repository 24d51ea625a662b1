package io.millrace.metadata.image;

import java.util.List;

/**
 * Who holds a partition, and who may lead it.
 *
 * @param replicas in order of preference
 * @param isr the active replicas that the high watermark waits for
 * @param eligible replicas that left an ISR too small to commit anything, and so still hold every committed record
 * @param lastMembers those whose logs must be compared if neither the ISR nor the eligible have anyone left
 * @param leaderEpoch rises with every change of leader
 * @param partitionEpoch rises with every change
 * @param minIsr the lesser of {@code min.insync.replicas} and the replication factor
 */
public record Partition(
        List<Integer> replicas,
        List<Integer> isr,
        List<Integer> eligible,
        List<Integer> lastMembers,
        int leader,
        int leaderEpoch,
        int partitionEpoch,
        int minIsr) {

    public static final int NO_LEADER = -1;

    public boolean hasLeader() {
        return leader != NO_LEADER;
    }

    public boolean isUnderMinIsr() {
        return isr.size() < minIsr;
    }

    public boolean isUnderReplicated() {
        return isr.size() < replicas.size();
    }

    /**
     * The last members as a live leader would confirm them now. While nothing can commit, a former member that is up
     * stays one: it may hold the only other copy.
     */
    public List<Integer> confirmedMembers(ClusterImage image) {
        return replicas.stream()
                .filter(id -> isr.contains(id)
                        || eligible.contains(id)
                        || (isUnderMinIsr() && lastMembers.contains(id) && image.isActive(id)))
                .toList();
    }
}
