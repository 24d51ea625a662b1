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
 * Everyone keeps what they had, the smallest shares take what is left, and then partitions move until no member could
 * pass one to another that has two fewer.
 */
final class EvenShares {
    /** Where thousands of members want different topics, the search for a taker would hold the shard for minutes. */
    private static final long MAX_COMPARED_TOPICS = 20_000_000;

    private long comparedTopics;

    private EvenShares() {}

    static void assign(List<Share> shares, Map<Topic, List<Share>> audiences) {
        var kept = new HashSet<PartitionId>();
        for (Share share : shares) {
            share.subscriber().previous().stream()
                    .filter(partition -> share.wants(partition.topicId()) && kept.add(partition))
                    .forEach(share::add);
        }
        // Topics with few takers go first, while those still have room.
        audiences.entrySet().stream()
                .sorted(Comparator.comparingInt(entry -> entry.getValue().size()))
                .forEach(entry -> dealRest(entry.getKey(), entry.getValue(), kept));
        var bySize = new TreeSet<>(Share.SMALLEST_FIRST);
        bySize.addAll(shares);
        var search = new EvenShares();
        boolean moved;
        do {
            moved = search.evenOut(bySize);
        } while (moved);
    }

    private static void dealRest(Topic topic, List<Share> audience, Set<PartitionId> kept) {
        var takers = new PriorityQueue<>(Share.SMALLEST_FIRST);
        takers.addAll(audience);
        for (int index = 0; index < topic.partitionCount(); index++) {
            var partition = new PartitionId(topic.id(), index);
            if (!kept.contains(partition)) {
                Share smallest = takers.remove();
                smallest.add(partition);
                takers.add(smallest);
            }
        }
    }

    /** The largest gives first, so that a partition seldom moves twice. Returns whether any moved. */
    private boolean evenOut(NavigableSet<Share> bySize) {
        var givers = new TreeSet<>(Share.SMALLEST_FIRST);
        givers.addAll(bySize);
        boolean moved = false;
        for (Share giver = givers.pollLast(); giver != null; giver = givers.pollLast()) {
            for (Share taker : bySize) {
                if (taker.size() + 2 > giver.size()) {
                    break;
                }

                UUID topicId = giver.topicToGive(taker);
                if (topicId != null) {
                    move(topicId, giver, taker, List.of(bySize, givers));
                    moved = true;
                    break;
                }
                comparedTopics += 1 + giver.subscriber().topics().size();
                if (comparedTopics > MAX_COMPARED_TOPICS) {
                    return false;
                }
            }
        }
        return moved;
    }

    private static void move(UUID topicId, Share giver, Share taker, List<Set<Share>> orders) {
        for (Set<Share> order : orders) {
            order.remove(giver);
            order.remove(taker);
        }
        taker.add(giver.take(topicId));
        orders.forEach(order -> Collections.addAll(order, giver, taker));
    }
}
