package io.millrace.core.groups.assignors;

import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * The server-side assignors of KIP-848. Given its own result as the previous assignment, each returns the same again,
 * so a coordinator failover causes no rebalance.
 */
public enum ServerAssignor {
    /** Balances partition counts, and moves as few partitions as it can. */
    UNIFORM,
    /** {@link #UNIFORM}, under the name that classic consumers know. */
    STICKY,
    /** Splits each topic into ranges, so that a member gets the same partition numbers of topics of equal size. */
    RANGE,
    /** Assigns all partitions to the members in turn. */
    ROUNDROBIN;

    public static ServerAssignor named(String label) {
        return valueOf(label.toUpperCase(Locale.ROOT));
    }

    /**
     * Returns each member's partitions, in the members' order. That order must be the same from one call to the next.
     */
    public List<Set<PartitionId>> assign(List<MemberSubscription> subscriptions) {
        List<MemberAssignment> members = IntStream.range(0, subscriptions.size())
                .mapToObj(rank -> new MemberAssignment(rank, subscriptions.get(rank)))
                .toList();
        var subscribersByTopic = new TreeMap<Topic, List<MemberAssignment>>(Comparator.comparing(Topic::name));
        for (MemberAssignment member : members) {
            member.subscription()
                    .topics()
                    .forEach(topic -> subscribersByTopic
                            .computeIfAbsent(topic, key -> new ArrayList<>())
                            .add(member));
        }
        switch (this) {
            case UNIFORM, STICKY -> UniformAssignor.assign(members, subscribersByTopic);
            case RANGE -> subscribersByTopic.forEach(ServerAssignor::assignRanges);
            case ROUNDROBIN -> assignRoundRobin(subscribersByTopic);
        }
        return members.stream().map(MemberAssignment::partitions).toList();
    }

    private static void assignRanges(Topic topic, List<MemberAssignment> topicSubscribers) {
        int next = 0;
        for (int i = 0; i < topicSubscribers.size(); i++) {
            int count = topic.partitionCount() / topicSubscribers.size()
                    + (i < topic.partitionCount() % topicSubscribers.size() ? 1 : 0);
            for (int end = next + count; next < end; next++) {
                topicSubscribers.get(i).add(new PartitionId(topic.id(), next));
            }
        }
    }

    private static void assignRoundRobin(Map<Topic, List<MemberAssignment>> subscribersByTopic) {
        int lastRank = -1;
        for (Map.Entry<Topic, List<MemberAssignment>> entry : subscribersByTopic.entrySet()) {
            List<MemberAssignment> topicSubscribers = entry.getValue();
            int turn = 0;
            while (turn < topicSubscribers.size() && topicSubscribers.get(turn).rank() <= lastRank) {
                turn++;
            }
            for (int index = 0; index < entry.getKey().partitionCount(); index++) {
                MemberAssignment member = topicSubscribers.get(turn++ % topicSubscribers.size());
                member.add(new PartitionId(entry.getKey().id(), index));
                lastRank = member.rank();
            }
        }
    }
}
