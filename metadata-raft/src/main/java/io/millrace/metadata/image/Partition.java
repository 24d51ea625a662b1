package io.millrace.metadata.image;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A partition's replicas, and which of them may lead.
 *
 * @param replicas in order of preference
 * @param isr the active replicas that the high watermark waits for
 * @param elr the eligible leader replicas (KIP-966): those that left an ISR which was below its minimum, and so still
 *     hold every committed record
 * @param lastKnownElr the replicas whose logs must be compared if the ISR and the ELR are both empty. Unlike Kafka's,
 *     it includes the ISR and the ELR
 * @param leaderEpoch rises with every change of leader, and whenever a replica is removed
 * @param partitionEpoch rises with every change
 * @param minIsr the lesser of {@code min.insync.replicas} and the replication factor
 * @param pinned whether the replicas were assigned manually, so that the balancer leaves them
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

    /** For when {@code min.insync.replicas} is not set. With two replicas, 2 would stop writes at each restart. */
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

    /** The same leader in a later epoch. */
    public Partition inLeaderEpoch(int epoch) {
        return new Partition(
                replicas, isr, elr, lastKnownElr, leader, epoch, partitionEpoch + 1, minIsr, pinned, reassignment);
    }

    /** A replica that a reassignment is adding does not count as missing. */
    public boolean isUnderReplicated() {
        return isr.size() < origin().size();
    }

    /** The replicas from before the reassignment, if there is one. */
    public List<Integer> origin() {
        return reassignment == null ? replicas : reassignment.origin();
    }

    /** The replicas after the reassignment, if there is one. */
    public List<Integer> target() {
        return reassignment == null ? replicas : reassignment.target();
    }

    public List<Integer> adding() {
        return target().stream().filter(this::isAdding).toList();
    }

    public List<Integer> removing() {
        return replicas.stream().filter(id -> !target().contains(id)).toList();
    }

    /** Whether the reassignment in progress adds this replica. */
    public boolean isAdding(int replica) {
        return reassignment != null && !reassignment.origin().contains(replica);
    }

    /**
     * The last known ELR once a live leader has confirmed the ISR: the ISR and the ELR. While the ISR is below its
     * minimum, a former member may hold the only other copy of a record. So it stays if its broker is active, or if the
     * ISR and the ELR together are below the minimum.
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
