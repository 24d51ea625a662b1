package io.millrace.metadata.balance;

import io.millrace.metadata.image.Move;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Spreads each partition over racks, and then replicas over brokers. A replica goes straight from a full broker to an
 * empty one, and only across a gap of two or more, so none moves twice and the end is certain.
 */
final class ReplicaEvening {
    private final Round round;
    private final Layout layout;
    private final TopicSurplus surplus;

    /** Pairs between which nothing could move. */
    private final Set<List<Host>> blocked = new HashSet<>();

    ReplicaEvening(Round round) {
        this.round = round;
        this.layout = round.layout;
        this.surplus = new TopicSurplus(layout);
    }

    void spreadOverRacks() {
        int[] racks =
                layout.takers.stream().mapToInt(host -> host.rack).distinct().toArray();
        for (Item item : racks.length > 1 ? layout.items : List.<Item>of()) {
            if (item.movable && isCrowded(item, racks)) {
                Host from = Collections.max(
                        item.hosts,
                        Comparator.comparingInt((Host host) -> item.rackMatesOf(host, host))
                                .thenComparing(Host.BY_REPLICAS));
                Host to = layout.homeFor(item, from);
                if (to != null && item.rackMatesOf(to, from) < item.rackMatesOf(from, from)) {
                    if (!round.mayCopy()) {
                        return;
                    }
                    round.move(item, item.replacing(from, to), Move.Cause.RACKS);
                }
            }
        }
    }

    void evenOut() {
        for (boolean moved = true; moved; ) {
            moved = moveOne();
        }
    }

    /** Whether one rack has two more of its replicas than another. */
    private static boolean isCrowded(Item item, int[] racks) {
        int most = 0;
        int fewest = Integer.MAX_VALUE;
        for (int rack : racks) {
            int count = 0;
            for (Host host : item.hosts) {
                count += host.rack == rack ? 1 : 0;
            }
            most = Math.max(most, count);
            fewest = Math.min(fewest, count);
        }
        return most - fewest > 1;
    }

    private boolean moveOne() {
        List<Host> emptiestFirst =
                layout.takers.stream().sorted(Host.BY_REPLICAS).toList();
        for (Host to : emptiestFirst) {
            for (int rank = emptiestFirst.size() - 1; emptiestFirst.get(rank).replicas - to.replicas > 1; rank--) {
                Host from = emptiestFirst.get(rank);
                Item item = blocked.contains(List.of(from, to)) ? null : pick(from, to);
                if (item != null) {
                    boolean allowed = round.mayCopy();
                    if (allowed) {
                        round.move(item, item.replacing(from, to), Move.Cause.REPLICA_COUNTS);
                    }
                    return allowed;
                }
                blocked.add(List.of(from, to));
            }
        }
        return false;
    }

    private @Nullable Item pick(Host from, Host to) {
        Item fitting = null;
        for (Item item : from.movable) {
            if (item.mayGo(from, to)) {
                fitting = item;
                if (to.hasRoomFor(item)) {
                    return surplus.pick(
                            from,
                            to,
                            (each, host) -> true,
                            each -> each.mayGo(from, to) && to.hasRoomFor(each),
                            each -> each.bytes);
                }
            }
        }
        if (fitting != null) {
            round.hold(fitting, "Broker " + to.id + " is given no more replicas: its disk is too full");
        }
        return null;
    }
}
