package io.millrace.metadata.balance;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.Broker;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.LoadReport;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The cluster in a form on which moves can be tried out. Moves under way count as done. */
final class Layout {
    final List<Item> items;

    /** In order of id, with unregistered brokers that partitions still name. */
    final Collection<Host> hosts;

    /** The hosts that take replicas. */
    final List<Host> takers;

    private final ClusterImage image;
    private final Sightings sightings;
    private final Map<Integer, Host> hostsById = new HashMap<>();
    private final Map<Optional<String>, Integer> racks = new HashMap<>();
    private final Map<UUID, Integer> firstItems = new HashMap<>();

    Layout(ClusterImage image, Sightings sightings, BalanceSettings settings) {
        this.image = image;
        this.sightings = sightings;
        this.items = new ArrayList<>(image.partitionCount());
        image.brokers().forEach(broker -> host(broker.id()));
        image.topics().forEach(this::addItems);
        hosts = new TreeMap<>(hostsById).values();
        takers = hosts.stream().filter(Host::takesReplicas).toList();
        for (Host host : hosts) {
            LoadReport report = sightings.reports().get(host.id);
            if (report != null) {
                host.measure(report.getDirectoriesList(), settings.maxDiskPercent());
                measureItems(host, report);
            }
        }
        items.forEach(this::settle);
    }

    int topicCount() {
        return firstItems.size();
    }

    List<Item> itemsOf(Topic topic) {
        int first = requireNonNull(firstItems.get(topic.id()));
        return items.subList(first, first + topic.partitionCount());
    }

    /** What a host has reported in one of its directories. */
    List<Item> itemsIn(Host host, int directory) {
        LoadReport report = requireNonNull(sightings.reports().get(host.id));
        return IntStream.range(0, report.getPartitionCount())
                .filter(row -> report.getDirectory(row) == directory)
                .mapToObj(row -> itemAt(report, row))
                .filter(Objects::nonNull)
                .toList();
    }

    Host host(int id) {
        Host host = hostsById.get(id);
        if (host == null) {
            Broker broker = requireNonNull(image.lastKnownBroker(id));
            int rack = racks.computeIfAbsent(Optional.ofNullable(broker.rack()), name -> racks.size());
            host = new Host(
                    broker, image.broker(id) != null, rack, sightings.steadyMs().getOrDefault(id, 0L));
            hostsById.put(id, host);
        }
        return host;
    }

    /** The best place for another replica: an unused rack, then few replicas. Null if none has room. */
    @Nullable
    Host homeFor(Item item, @Nullable Host leaving) {
        Host best = null;
        int bestMates = Integer.MAX_VALUE;
        for (Host host : takers) {
            if (!item.hosts.contains(host) && host.hasRoomFor(item)) {
                int mates = item.rackMatesOf(host, leaving);
                if (best == null || mates < bestMates || (mates == bestMates && host.replicas < best.replicas)) {
                    best = host;
                    bestMates = mates;
                }
            }
        }
        return best;
    }

    void assign(Item item, List<Host> target) {
        for (Host host : item.hosts) {
            if (item.movable && !target.contains(host)) {
                host.movable.remove(item);
            }
        }
        for (Host host : target) {
            if (!item.hosts.contains(host)) {
                host.roomBytes -= item.bytes;
                if (item.movable) {
                    host.movable.add(item);
                }
            }
        }
        count(item, -1);
        item.hosts = target;
        count(item, 1);
    }

    private void addItems(Topic topic) {
        int topicNumber = firstItems.size();
        firstItems.put(topic.id(), items.size());
        int index = 0;
        for (Partition state : topic.partitions()) {
            var target = new Host[state.target().size()];
            Arrays.setAll(target, slot -> host(state.target().get(slot)));
            items.add(new Item(topic, topicNumber, index++, state, Arrays.asList(target)));
        }
    }

    private void measureItems(Host host, LoadReport report) {
        for (int row = 0; row < report.getPartitionCount(); row++) {
            Item item = itemAt(report, row);
            if (item != null) {
                item.bytes = Math.max(item.bytes, report.getSizeBytes(row));
                if (item.state.leader() == host.id) {
                    item.writeRate = report.getWriteRate(row);
                    item.readRate = report.getReadRate(row);
                }
            }
        }
    }

    /** Null if the report speaks of a partition that this image lacks. */
    private @Nullable Item itemAt(LoadReport report, int row) {
        Integer first = firstItems.get(new UUID(report.getTopicIdHigh(row), report.getTopicIdLow(row)));
        int index = report.getPartition(row);
        return first != null && index < items.get(first).topic.partitionCount() ? items.get(first + index) : null;
    }

    private void settle(Item item) {
        Partition state = item.state;
        item.movable = !state.pinned() && state.move() == null && state.hasLeader();
        for (Host host : item.hosts) {
            item.movable &= host.takesReplicas();
            if (state.isNewcomer(host.id) && !state.isr().contains(host.id)) {
                host.roomBytes -= item.bytes;
            }
        }
        if (item.movable) {
            item.hosts.forEach(host -> host.movable.add(item));
        }
        count(item, 1);
    }

    private static void count(Item item, int sign) {
        item.leader().leaders += sign;
        for (Host host : item.hosts) {
            host.replicas += sign;
            host.traffic += sign * item.trafficOn(host);
        }
    }
}
