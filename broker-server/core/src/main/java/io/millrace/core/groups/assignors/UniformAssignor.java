package io.millrace.core.groups.assignors;

import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;

/**
 * Members keep their previous partitions, the members with the fewest take the unassigned ones, and then partitions
 * move until no member could give one to a member that has at least two fewer.
 */
final class UniformAssignor {
    /**
     * Where thousands of members subscribe to different topics, an unbounded search would block the shard for minutes.
     */
    private static final long MAX_COMPARED_TOPICS = 20_000_000;

    private long comparedTopics;

    private UniformAssignor() {}

    static void assign(List<MemberAssignment> members, Map<Topic, List<MemberAssignment>> subscribersByTopic) {
        var kept = new HashSet<PartitionId>();
        for (MemberAssignment member : members) {
            member.subscription().previous().stream()
                    .filter(partition -> member.subscribesTo(partition.topicId()) && kept.add(partition))
                    .forEach(member::add);
        }
        // Topics with few subscribers go first, before other topics fill those members.
        subscribersByTopic.entrySet().stream()
                .sorted(Comparator.comparingInt(entry -> entry.getValue().size()))
                .forEach(entry -> assignRemaining(entry.getKey(), entry.getValue(), kept));
        var bySize = new TreeSet<>(MemberAssignment.SMALLEST_FIRST);
        bySize.addAll(members);
        var search = new UniformAssignor();
        boolean moved;
        do {
            moved = search.balance(bySize);
        } while (moved);
    }

    private static void assignRemaining(Topic topic, List<MemberAssignment> topicSubscribers, Set<PartitionId> kept) {
        var targets = new PriorityQueue<>(MemberAssignment.SMALLEST_FIRST);
        targets.addAll(topicSubscribers);
        for (int index = 0; index < topic.partitionCount(); index++) {
            var partition = new PartitionId(topic.id(), index);
            if (!kept.contains(partition)) {
                MemberAssignment smallest = targets.remove();
                smallest.add(partition);
                targets.add(smallest);
            }
        }
    }

    /**
     * The member with the most partitions gives first, so that a partition seldom moves twice. Returns whether any
     * moved.
     */
    private boolean balance(NavigableSet<MemberAssignment> bySize) {
        var sources = new TreeSet<>(MemberAssignment.SMALLEST_FIRST);
        sources.addAll(bySize);
        boolean moved = false;
        for (MemberAssignment source = sources.pollLast(); source != null; source = sources.pollLast()) {
            for (MemberAssignment target : bySize) {
                if (target.size() + 2 > source.size()) {
                    break;
                }

                UUID topicId = source.topicToMove(target);
                if (topicId != null) {
                    move(topicId, source, target, List.of(bySize, sources));
                    moved = true;
                    break;
                }
                comparedTopics += 1 + source.subscription().topics().size();
                if (comparedTopics > MAX_COMPARED_TOPICS) {
                    return false;
                }
            }
        }
        return moved;
    }

    private static void move(
            UUID topicId, MemberAssignment source, MemberAssignment target, List<Set<MemberAssignment>> orders) {
        for (Set<MemberAssignment> order : orders) {
            order.remove(source);
            order.remove(target);
        }
        target.add(source.take(topicId));
        orders.forEach(order -> Collections.addAll(order, source, target));
    }
}
