package io.millrace.metadata.controller;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One change to a partition's leader, ISR, ELR (eligible leader replicas, KIP-966) or replicas. Every change goes
 * through this class, which keeps those fields and the epochs consistent.
 */
final class PartitionEdit {
    private final Topic topic;
    private final Partition before;
    private final ClusterImage image;
    private final Set<Integer> isr;
    private final Set<Integer> elr;
    private List<Integer> replicas;
    private @Nullable PartitionReassignment reassignment;
    private int minIsr;
    private int leader;
    private boolean pinned;
    private boolean confirmed;
    private boolean bumpsLeaderEpoch;

    PartitionEdit(Topic topic, Partition before, ClusterImage image) {
        this.topic = topic;
        this.before = before;
        this.image = image;
        this.isr = new HashSet<>(before.isr());
        this.elr = new HashSet<>(before.elr());
        this.replicas = before.replicas();
        this.reassignment = before.reassignment();
        // Replicas that a reassignment adds must not raise the minimum ISR, or writes would wait for the copying.
        this.minIsr = minIsrOf(before.origin());
        this.leader = before.leader();
        this.pinned = before.pinned();
    }

    /** A new, empty partition: every active replica is in sync. At least one must be active. */
    static Partition create(List<Integer> replicas, boolean pinned, Map<String, String> configs, ClusterImage image) {
        List<Integer> isr = replicas.stream().filter(image::isActive).toList();
        int minIsr = ElectionConfigs.minIsr(configs, replicas, image);
        return new Partition(List.copyOf(replicas), isr, List.of(), isr, isr.get(0), 0, 0, minIsr, pinned, null);
    }

    /** The replica has every committed record, so it joins the ELR for as long as the ISR is below its minimum. */
    PartitionEdit removeFromIsr(int brokerId) {
        if (isr.remove(brokerId)) {
            elr.add(brokerId);
        }
        if (leader == brokerId) {
            leader = Partition.NO_LEADER;
        }
        return this;
    }

    /** For a replica that may have lost records that it had confirmed. */
    PartitionEdit removeFromIsrAndElr(int brokerId) {
        removeFromIsr(brokerId);
        elr.remove(brokerId);
        return this;
    }

    /** For a faulty replica whose broker keeps running: a new leader epoch voids what the replica has confirmed. */
    PartitionEdit removeAndBumpEpoch(int brokerId) {
        bumpsLeaderEpoch = true;
        return removeFromIsrAndElr(brokerId);
    }

    /** Sets the ISR that the leader proposed. That shows the leader to be alive, so the last known ELR may shrink. */
    PartitionEdit alterIsr(Collection<Integer> newIsr) {
        before.isr().stream().filter(id -> !newIsr.contains(id)).forEach(this::removeFromIsr);
        isr.addAll(newIsr);
        elr.removeAll(newIsr);
        confirmed = true;
        return this;
    }

    /** The result of an unclean recovery: this replica's log is authoritative, whatever others held. */
    PartitionEdit forceLeader(int brokerId) {
        leader = brokerId;
        isr.add(brokerId);
        elr.clear();
        return this;
    }

    /** Makes that replica the leader. Does nothing unless it is in the ISR. */
    PartitionEdit electIfInSync(int brokerId) {
        if (isr.contains(brokerId)) {
            leader = brokerId;
        }
        return this;
    }

    /**
     * Starts a reassignment, or gives the one in progress a new target. Replicas that only the old target added are
     * removed, unless they are in the last known ELR.
     */
    PartitionEdit reassignTo(List<Integer> target, PartitionReassignment.Cause cause) {
        List<Integer> origin = reassignment == null ? replicas : reassignment.origin();
        Stream<Integer> staying = replicas.stream()
                .filter(id -> origin.contains(id) || before.lastKnownElr().contains(id));
        replicas = Stream.concat(target.stream(), staying).distinct().toList();
        reassignment = new PartitionReassignment(origin, List.copyOf(target), cause);
        return this;
    }

    PartitionEdit unpin() {
        pinned = false;
        return this;
    }

    /** The edited partition, with a leader from the ISR or ELR if there is one; the original if nothing changed. */
    Partition result() {
        if (isr.size() >= minIsr) {
            elr.clear();
        }
        if (leader == Partition.NO_LEADER) {
            elect();
        }
        var members = new HashSet<>(before.lastKnownElr());
        members.addAll(isr);
        if (reassignment != null && canComplete(reassignment, members)) {
            complete(reassignment);
        }
        Partition edited = build(inReplicaOrder(members), before.partitionEpoch());
        if (confirmed) {
            return build(edited.confirmedLastKnownElr(image), before.partitionEpoch() + 1);
        }
        // Comparing the ISR sizes first settles most cases far sooner than equals().
        return edited.isr().size() == before.isr().size() && edited.equals(before)
                ? before
                : edited.withNextPartitionEpoch();
    }

    /** Whether the added replicas are in sync, and the others can go without losing a copy or stopping writes. */
    private boolean canComplete(PartitionReassignment completing, Set<Integer> members) {
        List<Integer> target = completing.target();
        if (!target.stream().allMatch(id -> completing.origin().contains(id) || isr.contains(id))) {
            return false;
        }
        if (target.containsAll(members)) {
            return true;
        }
        // Below the minimum ISR, even a replica that crashed may hold the only other copy of a committed record.
        long keptInSync = target.stream().filter(isr::contains).count();
        return leader != Partition.NO_LEADER
                && keptInSync >= minIsrOf(target)
                && completeAmong(target) >= Math.min(target.size(), completeAmong(completing.origin()));
    }

    private long completeAmong(List<Integer> ids) {
        return ids.stream().filter(id -> isr.contains(id) || elr.contains(id)).count();
    }

    private void complete(PartitionReassignment completing) {
        reassignment = null;
        replicas = completing.target();
        minIsr = minIsrOf(replicas);
        pinned |= completing.cause() == PartitionReassignment.Cause.HAND;
        isr.retainAll(replicas);
        elr.retainAll(replicas);
        if (!replicas.contains(leader)) {
            leader = Partition.NO_LEADER;
            elect();
        } else if (completing.cause().isAutomatic()
                && !replicas.get(0).equals(completing.origin().get(0))) {
            electIfInSync(replicas.get(0));
        }
    }

    private void elect() {
        Set<Integer> candidates = isr.isEmpty() ? elr : isr;
        for (int candidate : inReplicaOrder(candidates)) {
            if (image.isActive(candidate)) {
                leader = candidate;
                isr.add(candidate);
                elr.remove(candidate);
                return;
            }
        }
    }

    private Partition build(List<Integer> lastKnownElr, int partitionEpoch) {
        // A removed replica deletes its log. If it is added again, a new leader epoch must have voided its progress.
        boolean newEpoch = bumpsLeaderEpoch || leader != before.leader() || !replicas.containsAll(before.replicas());
        return new Partition(
                replicas,
                inReplicaOrder(isr),
                isr.size() >= minIsr ? List.of() : inReplicaOrder(elr),
                lastKnownElr,
                leader,
                before.leaderEpoch() + (newEpoch ? 1 : 0),
                partitionEpoch,
                minIsr,
                pinned,
                reassignment);
    }

    private int minIsrOf(List<Integer> ids) {
        return ElectionConfigs.minIsr(topic.configs(), ids, image);
    }

    private List<Integer> inReplicaOrder(Set<Integer> ids) {
        var ordered = new ArrayList<>(replicas);
        return ordered.retainAll(ids) ? List.copyOf(ordered) : replicas;
    }
}
