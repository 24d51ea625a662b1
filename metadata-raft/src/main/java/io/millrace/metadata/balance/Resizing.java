package io.millrace.metadata.balance;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Move;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Gives partitions more replicas or fewer. */
final class Resizing {
    private Resizing() {}

    /** Returns false, and leaves the partition, if no broker is there or has room for a replica that it needs. */
    static boolean resize(Round round, Item item, int factor, Move.Cause cause) {
        long candidates = round.layout.takers.stream()
                .filter(host -> !item.hosts.contains(host) && host.hasRoomFor(item))
                .count();
        if (item.hosts.size() + candidates < factor) {
            return false;
        }
        while (item.hosts.size() < factor) {
            Host added = requireNonNull(round.layout.homeFor(item, null));
            round.move(
                    item, Stream.concat(item.hosts.stream(), Stream.of(added)).toList(), cause);
        }
        while (item.hosts.size() > factor) {
            Host dropped = Collections.max(item.hosts, dispensability(item));
            round.move(item, item.hosts.stream().filter(host -> host != dropped).toList(), cause);
        }
        return true;
    }

    /** Where brokers' settings differ, the highest factor holds. */
    static Map<String, Integer> internalFactors(Sightings sightings) {
        var factors = new TreeMap<String, Integer>();
        sightings
                .reports()
                .values()
                .forEach(report -> report.getInternalFactorsMap()
                        .forEach((name, factor) -> factors.merge(name, factor, Math::max)));
        return factors;
    }

    /** An internal topic starts as small as the cluster is at the time. */
    static void growInternalTopics(Round round, ClusterImage image, Sightings sightings) {
        internalFactors(sightings).forEach((name, wanted) -> {
            Topic topic = image.topic(name);
            int factor = Math.min(wanted, round.layout.takers.size());
            for (Item item : topic == null ? List.<Item>of() : round.layout.itemsOf(topic)) {
                if (item.movable && item.hosts.size() < factor && !resize(round, item, factor, Move.Cause.FACTOR)) {
                    round.hold(
                            item, "An internal topic cannot grow to " + factor + " replicas: the disks are too full");
                }
            }
        });
    }

    /** What holds the fewest records goes first, and the leader only for the sake of racks. */
    private static Comparator<Host> dispensability(Item item) {
        Partition state = item.state;
        return Comparator.comparing((Host host) -> !state.lastMembers().contains(host.id))
                .thenComparing(host ->
                        !state.isr().contains(host.id) && !state.eligible().contains(host.id))
                .thenComparing(host -> !state.isr().contains(host.id))
                .thenComparing(host -> host.draining)
                .thenComparingInt(host -> item.rackMatesOf(host, host))
                .thenComparing(host -> host != item.leader())
                .thenComparing(Host.BY_REPLICAS);
    }
}
