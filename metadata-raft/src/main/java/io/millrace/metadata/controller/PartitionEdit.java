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

/** One change to a partition. Every change goes through here, so the rules that tie its fields together hold. */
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
        // Replicas that are still empty must not raise the minimum, or writes would wait for the copying.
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

    /** It has every committed record, and keeps that standing for as long as the ISR is too small to commit more. */
    PartitionEdit removeFromIsr(int brokerId) {
        if (isr.remove(brokerId)) {
            elr.add(brokerId);
        }
        if (leader == brokerId) {
            leader = Partition.NO_LEADER;
        }
        return this;
    }

    /** It may have lost records that it had confirmed. */
    PartitionEdit removeFromIsrAndElr(int brokerId) {
        removeFromIsr(brokerId);
        elr.remove(brokerId);
        return this;
    }

    /** Its process goes on, so a new leader epoch has to void what it has confirmed. */
    PartitionEdit removeAndBumpEpoch(int brokerId) {
        bumpsLeaderEpoch = true;
        return removeFromIsrAndElr(brokerId);
    }

    /** The leader's own word on who is in sync, which also shows that it is alive. */
    PartitionEdit alterIsr(Collection<Integer> newIsr) {
        before.isr().stream().filter(id -> !newIsr.contains(id)).forEach(this::removeFromIsr);
        isr.addAll(newIsr);
        elr.removeAll(newIsr);
        confirmed = true;
        return this;
    }

    /** From now on this replica's log is the truth, whatever others were known to hold. */
    PartitionEdit forceLeader(int brokerId) {
        leader = brokerId;
        isr.add(brokerId);
        elr.clear();
        return this;
    }

    /** Does nothing unless that replica is in sync. */
    PartitionEdit electIfInSync(int brokerId) {
        if (isr.contains(brokerId)) {
            leader = brokerId;
        }
        return this;
    }

    /** Starts a move, or gives the one under way a new target. Copies that it no longer needs go, unless they count. */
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

    /** The edited partition, with a leader if one can safely be had; the original if nothing changed. */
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
        // The first test settles most cases, far sooner than comparing all.
        return edited.isr().size() == before.isr().size() && edited.equals(before)
                ? before
                : edited.withNextPartitionEpoch();
    }

    /** Once the new replicas are in sync, and the old ones can go without costing a copy or stopping the writes. */
    private boolean canComplete(PartitionReassignment completing, Set<Integer> members) {
        List<Integer> target = completing.target();
        if (!target.stream().allMatch(id -> completing.origin().contains(id) || isr.contains(id))) {
            return false;
        }
        if (target.containsAll(members)) {
            return true;
        }
        // Below the minimum, even a member that crashed may hold the second copy of a committed record.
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
        // A removed replica deletes its log. Should it be added again, what it had confirmed must no longer count.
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
