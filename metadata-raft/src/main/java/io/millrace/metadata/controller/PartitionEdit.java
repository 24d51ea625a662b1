package io.millrace.metadata.controller;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One change to a partition. Every change goes through here, so the rules that tie its fields together hold. */
final class PartitionEdit {
    private final Partition before;
    private final ClusterImage image;
    private final int minIsr;
    private final Set<Integer> isr;
    private final Set<Integer> eligible;
    private int leader;
    private boolean confirmed;

    PartitionEdit(Topic topic, Partition before, ClusterImage image) {
        this.before = before;
        this.image = image;
        this.minIsr = TopicPolicy.minIsr(topic.configs(), before.replicas(), image);
        this.isr = new HashSet<>(before.isr());
        this.eligible = new HashSet<>(before.eligible());
        this.leader = before.leader();
    }

    /** A new, empty partition: every active replica is in sync. At least one must be active. */
    static Partition create(List<Integer> replicas, Map<String, String> configs, ClusterImage image) {
        List<Integer> isr = replicas.stream().filter(image::isActive).toList();
        int minIsr = TopicPolicy.minIsr(configs, replicas, image);
        return new Partition(List.copyOf(replicas), isr, List.of(), isr, isr.get(0), 0, 0, minIsr);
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
        Partition edited = build(inReplicaOrder(members), before.partitionEpoch());
        List<Integer> lastMembers = confirmed ? edited.confirmedMembers(image) : edited.lastMembers();
        return edited.equals(before) && !confirmed ? before : build(lastMembers, before.partitionEpoch() + 1);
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
        return new Partition(
                before.replicas(),
                inReplicaOrder(isr),
                isr.size() >= minIsr ? List.of() : inReplicaOrder(eligible),
                lastMembers,
                leader,
                before.leaderEpoch() + (leader == before.leader() ? 0 : 1),
                partitionEpoch,
                minIsr);
    }

    private List<Integer> inReplicaOrder(Set<Integer> ids) {
        return before.replicas().stream().filter(ids::contains).toList();
    }
}
