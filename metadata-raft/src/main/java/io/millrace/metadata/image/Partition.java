package io.millrace.metadata.image;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Who holds a partition, and who may lead it.
 *
 * @param replicas in order of preference
 * @param isr the active replicas that the high watermark waits for
 * @param elr replicas that left an ISR too small to commit anything, and so still hold every committed record
 * @param lastKnownElr those whose logs must be compared if neither the ISR nor the eligible have anyone left
 * @param leaderEpoch rises with every change of leader, and whenever a replica is taken away
 * @param partitionEpoch rises with every change
 * @param minIsr the lesser of {@code min.insync.replicas} and the replication factor
 * @param pinned whether its replicas were placed by hand, so that the balancer leaves them
 */
public record Partition(
        List<Integer> replicas,
        List<Integer> isr,
        List<Integer> elr,
        List<Integer> lastKnownElr,
        int leader,
        int leaderEpoch,
        int partitionEpoch,
        int minIsr,
        boolean pinned,
        @Nullable PartitionReassignment reassignment) {

    public static final int NO_LEADER = -1;

    /** Where nobody has set {@code min.insync.replicas}. With two replicas, 2 would stop the writes at each restart. */
    public static int defaultMinIsr(int replicas) {
        return replicas >= 3 ? 2 : 1;
    }

    public boolean hasLeader() {
        return leader != NO_LEADER;
    }

    public boolean isUnderMinIsr() {
        return isr.size() < minIsr;
    }

    /** Whether that replica is known to hold every committed record. */
    public boolean isInIsrOrElr(int replica) {
        return isr.contains(replica) || elr.contains(replica);
    }

    public Partition withNextPartitionEpoch() {
        return new Partition(
                replicas,
                isr,
                elr,
                lastKnownElr,
                leader,
                leaderEpoch,
                partitionEpoch + 1,
                minIsr,
                pinned,
                reassignment);
    }

    /** A replica that a move is still filling does not count as missing. */
    public boolean isUnderReplicated() {
        return isr.size() < origin().size();
    }

    /** The replicas that it had before its move, if any, began. */
    public List<Integer> origin() {
        return reassignment == null ? replicas : reassignment.origin();
    }

    /** The replicas that it has once its move, if any, has ended. */
    public List<Integer> target() {
        return reassignment == null ? replicas : reassignment.target();
    }

    public List<Integer> adding() {
        return target().stream().filter(this::isAdding).toList();
    }

    public List<Integer> removing() {
        return replicas.stream().filter(id -> !target().contains(id)).toList();
    }

    /** Whether this replica came with the move that is under way. */
    public boolean isAdding(int replica) {
        return reassignment != null && !reassignment.origin().contains(replica);
    }

    /**
     * The last members as a live leader would confirm them now. While nothing can commit, a former member may hold the only
     * other copy. It stays one if it is up, or if too few replicas are known to be complete without it.
     */
    public List<Integer> confirmedLastKnownElr(ClusterImage image) {
        boolean tooFewComplete = isr.size() + elr.size() < minIsr;
        return replicas.stream()
                .filter(id -> isr.contains(id)
                        || elr.contains(id)
                        || (isUnderMinIsr() && lastKnownElr.contains(id) && (tooFewComplete || image.isActive(id))))
                .toList();
    }
}
