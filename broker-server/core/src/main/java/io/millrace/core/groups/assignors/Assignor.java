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

/** Given its own result again, each of these changes nothing, so a new coordinator causes no rebalance. */
public enum Assignor {
    /** Even shares, moving as few partitions as it can. */
    UNIFORM,
    /** The same, by the name that classic consumers know. */
    STICKY,
    /** Each topic in runs, so that a member has the same partitions of topics of the same size. */
    RANGE,
    /** All partitions dealt out in turn. */
    ROUNDROBIN;

    public static Assignor named(String label) {
        return valueOf(label.toUpperCase(Locale.ROOT));
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Gives a share for each subscriber, in their order, which must be the same from one call to the next. */
    public List<Set<PartitionId>> assign(List<Subscriber> subscribers) {
        List<Share> shares = IntStream.range(0, subscribers.size())
                .mapToObj(rank -> new Share(rank, subscribers.get(rank)))
                .toList();
        var audiences = new TreeMap<Topic, List<Share>>(Comparator.comparing(Topic::name));
        for (Share share : shares) {
            share.subscriber()
                    .topics()
                    .forEach(topic -> audiences
                            .computeIfAbsent(topic, key -> new ArrayList<>())
                            .add(share));
        }
        switch (this) {
            case UNIFORM, STICKY -> EvenShares.assign(shares, audiences);
            case RANGE -> audiences.forEach(Assignor::dealRanges);
            case ROUNDROBIN -> dealInTurn(audiences);
        }
        return shares.stream().map(Share::partitions).toList();
    }

    private static void dealRanges(Topic topic, List<Share> audience) {
        int next = 0;
        for (int i = 0; i < audience.size(); i++) {
            int count =
                    topic.partitionCount() / audience.size() + (i < topic.partitionCount() % audience.size() ? 1 : 0);
            for (int end = next + count; next < end; next++) {
                audience.get(i).add(new PartitionId(topic.id(), next));
            }
        }
    }

    private static void dealInTurn(Map<Topic, List<Share>> audiences) {
        int lastRank = -1;
        for (Map.Entry<Topic, List<Share>> entry : audiences.entrySet()) {
            List<Share> audience = entry.getValue();
            int turn = 0;
            while (turn < audience.size() && audience.get(turn).rank() <= lastRank) {
                turn++;
            }
            for (int index = 0; index < entry.getKey().partitionCount(); index++) {
                Share share = audience.get(turn++ % audience.size());
                share.add(new PartitionId(entry.getKey().id(), index));
                lastRank = share.rank();
            }
        }
    }
}
