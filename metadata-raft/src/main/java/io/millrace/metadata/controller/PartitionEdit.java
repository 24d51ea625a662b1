package io.millrace.metadata.controller;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Move;
import io.millrace.metadata.image.Partition;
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
    private final Set<Integer> eligible;
    private List<Integer> replicas;
    private @Nullable Move move;
    private int minIsr;
    private int leader;
    private boolean pinned;
    private boolean confirmed;
    private boolean endsEpoch;

    PartitionEdit(Topic topic, Partition before, ClusterImage image) {
        this.topic = topic;
        this.before = before;
        this.image = image;
        this.isr = new HashSet<>(before.isr());
        this.eligible = new HashSet<>(before.eligible());
        this.replicas = before.replicas();
        this.move = before.move();
        // Replicas that are still empty must not raise the minimum, or writes would wait for the copying.
        this.minIsr = minIsrOf(before.origin());
        this.leader = before.leader();
        this.pinned = before.pinned();
    }

    /** A new, empty partition: every active replica is in sync. At least one must be active. */
    static Partition create(List<Integer> replicas, boolean pinned, Map<String, String> configs, ClusterImage image) {
        List<Integer> isr = replicas.stream().filter(image::isActive).toList();
        int minIsr = TopicPolicy.minIsr(configs, replicas, image);
        return new Partition(List.copyOf(replicas), isr, List.of(), isr, isr.get(0), 0, 0, minIsr, pinned, null);
    }

    /** It has every committed record, and keeps that standing for as long as the ISR is too small to commit more. */
    PartitionEdit leave(int brokerId) {
        if (isr.remove(brokerId)) {
            eligible.add(brokerId);
        }
        if (leader == brokerId) {
            leader = Partition.NO_LEADER;
        }
        return this;
    }

    /** It may have lost records that it had confirmed. */
    PartitionEdit distrust(int brokerId) {
        leave(brokerId);
        eligible.remove(brokerId);
        return this;
    }

    /** Its process goes on, so a new leader epoch has to void what it has confirmed. */
    PartitionEdit dismiss(int brokerId) {
        endsEpoch = true;
        return distrust(brokerId);
    }

    /** The leader's own word on who is in sync, which also shows that it is alive. */
    PartitionEdit confirm(Collection<Integer> newIsr) {
        before.isr().stream().filter(id -> !newIsr.contains(id)).forEach(this::leave);
        isr.addAll(newIsr);
        eligible.removeAll(newIsr);
        confirmed = true;
        return this;
    }

    /** From now on this replica's log is the truth, whatever others were known to hold. */
    PartitionEdit crown(int brokerId) {
        leader = brokerId;
        isr.add(brokerId);
        eligible.clear();
        return this;
    }

    /** Does nothing unless that replica is in sync. */
    PartitionEdit handTo(int brokerId) {
        if (isr.contains(brokerId)) {
            leader = brokerId;
        }
        return this;
    }

    /** Starts a move, or gives the one under way a new target. Copies that it no longer needs go, unless they count. */
    PartitionEdit moveTo(List<Integer> target, Move.Cause cause) {
        List<Integer> origin = move == null ? replicas : move.origin();
        Stream<Integer> staying = replicas.stream()
                .filter(id -> origin.contains(id) || before.lastMembers().contains(id));
        replicas = Stream.concat(target.stream(), staying).distinct().toList();
        move = new Move(origin, List.copyOf(target), cause);
        return this;
    }

    PartitionEdit unpin() {
        pinned = false;
        return this;
    }

    /** The edited partition, with a leader if one can safely be had; the original if nothing changed. */
    Partition result() {
        if (isr.size() >= minIsr) {
            eligible.clear();
        }
        if (leader == Partition.NO_LEADER) {
            elect();
        }
        var members = new HashSet<>(before.lastMembers());
        members.addAll(isr);
        if (move != null && mayEnd(move, members)) {
            end(move);
        }
        Partition edited = build(inReplicaOrder(members), before.partitionEpoch());
        if (confirmed) {
            return build(edited.confirmedMembers(image), before.partitionEpoch() + 1);
        }
        // The first test settles most cases, far sooner than comparing all.
        return edited.isr().size() == before.isr().size() && edited.equals(before) ? before : edited.inNextEpoch();
    }

    /** Once the new replicas are in sync, and the old ones can go without costing a copy or stopping the writes. */
    private boolean mayEnd(Move ending, Set<Integer> members) {
        List<Integer> target = ending.target();
        if (!target.stream().allMatch(id -> ending.origin().contains(id) || isr.contains(id))) {
            return false;
        }
        if (target.containsAll(members)) {
            return true;
        }
        // Below the minimum, even a member that crashed may hold the second copy of a committed record.
        long keptInSync = target.stream().filter(isr::contains).count();
        return leader != Partition.NO_LEADER
                && keptInSync >= minIsrOf(target)
                && completeAmong(target) >= Math.min(target.size(), completeAmong(ending.origin()));
    }

    private long completeAmong(List<Integer> ids) {
        return ids.stream()
                .filter(id -> isr.contains(id) || eligible.contains(id))
                .count();
    }

    private void end(Move ending) {
        move = null;
        replicas = ending.target();
        minIsr = minIsrOf(replicas);
        pinned |= ending.cause() == Move.Cause.HAND;
        isr.retainAll(replicas);
        eligible.retainAll(replicas);
        if (!replicas.contains(leader)) {
            leader = Partition.NO_LEADER;
            elect();
        } else if (ending.cause().isBalancers()
                && !replicas.get(0).equals(ending.origin().get(0))) {
            handTo(replicas.get(0));
        }
    }

    private void elect() {
        Set<Integer> candidates = isr.isEmpty() ? eligible : isr;
        for (int candidate : inReplicaOrder(candidates)) {
            if (image.isActive(candidate)) {
                leader = candidate;
                isr.add(candidate);
                eligible.remove(candidate);
                return;
            }
        }
    }

    private Partition build(List<Integer> lastMembers, int partitionEpoch) {
        // A removed replica deletes its log. Should it be added again, what it had confirmed must no longer count.
        boolean newEpoch = endsEpoch || leader != before.leader() || !replicas.containsAll(before.replicas());
        return new Partition(
                replicas,
                inReplicaOrder(isr),
                isr.size() >= minIsr ? List.of() : inReplicaOrder(eligible),
                lastMembers,
                leader,
                before.leaderEpoch() + (newEpoch ? 1 : 0),
                partitionEpoch,
                minIsr,
                pinned,
                move);
    }

    private int minIsrOf(List<Integer> ids) {
        return TopicPolicy.minIsr(topic.configs(), ids, image);
    }

    private List<Integer> inReplicaOrder(Set<Integer> ids) {
        var ordered = new ArrayList<>(replicas);
        return ordered.retainAll(ids) ? List.copyOf(ordered) : replicas;
    }
}
