package io.millrace.metadata.balance;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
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

/** A mutable model of the cluster on which reassignments are tried. Those in progress count as complete. */
final class ClusterModel {
    final List<PartitionModel> partitions;

    /** In order of id, with unregistered brokers that partitions still name. */
    final Collection<BrokerModel> brokers;

    /** The brokers that can be given replicas: active, and not draining. */
    final List<BrokerModel> usableBrokers;

    private final ClusterImage image;
    private final ClusterLoad load;
    private final Map<Integer, BrokerModel> brokersById = new HashMap<>();
    private final Map<Optional<String>, Integer> racks = new HashMap<>();
    private final Map<UUID, Integer> firstPartitionIndexes = new HashMap<>();

    ClusterModel(ClusterImage image, ClusterLoad load, BalanceSettings settings) {
        this.image = image;
        this.load = load;
        this.partitions = new ArrayList<>(image.partitionCount());
        image.brokers().forEach(registered -> broker(registered.id()));
        image.topics().forEach(this::addPartitions);
        brokers = new TreeMap<>(brokersById).values();
        usableBrokers = brokers.stream().filter(BrokerModel::isUsable).toList();
        for (BrokerModel broker : brokers) {
            LoadReport report = load.reports().get(broker.id);
            if (report != null) {
                broker.measure(report.getDirectoriesList(), settings.maxDiskPercent());
                measurePartitions(broker, report);
            }
        }
        partitions.forEach(this::account);
    }

    int topicCount() {
        return firstPartitionIndexes.size();
    }

    List<PartitionModel> partitionsOf(Topic topic) {
        int first = requireNonNull(firstPartitionIndexes.get(topic.id()));
        return partitions.subList(first, first + topic.partitionCount());
    }

    /** The partitions that a broker has reported in one of its log directories. */
    List<PartitionModel> partitionsIn(BrokerModel broker, int directory) {
        LoadReport report = requireNonNull(load.reports().get(broker.id));
        return IntStream.range(0, report.getPartitionCount())
                .filter(row -> report.getDirectory(row) == directory)
                .mapToObj(row -> partitionAt(report, row))
                .filter(Objects::nonNull)
                .toList();
    }

    BrokerModel broker(int id) {
        BrokerModel broker = brokersById.get(id);
        if (broker == null) {
            RegisteredBroker registered = requireNonNull(image.lastKnownBroker(id));
            int rack = racks.computeIfAbsent(Optional.ofNullable(registered.rack()), name -> racks.size());
            broker = new BrokerModel(
                    registered, image.broker(id) != null, rack, load.steadyMs().getOrDefault(id, 0L));
            brokersById.put(id, broker);
        }
        return broker;
    }

    /** The best broker for another replica: an unused rack first, then few replicas. Null if none has disk space. */
    @Nullable
    BrokerModel bestBrokerFor(PartitionModel partition, @Nullable BrokerModel leaving) {
        BrokerModel best = null;
        int bestMates = Integer.MAX_VALUE;
        for (BrokerModel broker : usableBrokers) {
            if (!partition.replicas.contains(broker) && broker.hasRoomFor(partition)) {
                int mates = partition.replicasInRackOf(broker, leaving);
                if (best == null || mates < bestMates || (mates == bestMates && broker.replicas < best.replicas)) {
                    best = broker;
                    bestMates = mates;
                }
            }
        }
        return best;
    }

    void assign(PartitionModel partition, List<BrokerModel> target) {
        for (BrokerModel broker : partition.replicas) {
            if (partition.movable && !target.contains(broker)) {
                broker.movable.remove(partition);
            }
        }
        for (BrokerModel broker : target) {
            if (!partition.replicas.contains(broker)) {
                broker.roomBytes -= partition.bytes;
                if (partition.movable) {
                    broker.movable.add(partition);
                }
            }
        }
        count(partition, -1);
        partition.replicas = target;
        count(partition, 1);
    }

    private void addPartitions(Topic topic) {
        int topicNumber = firstPartitionIndexes.size();
        firstPartitionIndexes.put(topic.id(), partitions.size());
        int index = 0;
        for (Partition state : topic.partitions()) {
            var target = new BrokerModel[state.target().size()];
            Arrays.setAll(target, slot -> broker(state.target().get(slot)));
            partitions.add(new PartitionModel(topic, topicNumber, index++, state, Arrays.asList(target)));
        }
    }

    private void measurePartitions(BrokerModel broker, LoadReport report) {
        for (int row = 0; row < report.getPartitionCount(); row++) {
            PartitionModel partition = partitionAt(report, row);
            if (partition != null) {
                partition.bytes = Math.max(partition.bytes, report.getSizeBytes(row));
                if (partition.state.leader() == broker.id) {
                    partition.writeRate = report.getWriteRate(row);
                    partition.readRate = report.getReadRate(row);
                }
            }
        }
    }

    /** Null if the report names a partition that this image lacks. */
    private @Nullable PartitionModel partitionAt(LoadReport report, int row) {
        Integer first = firstPartitionIndexes.get(new UUID(report.getTopicIdHigh(row), report.getTopicIdLow(row)));
        int index = report.getPartition(row);
        return first != null && index < partitions.get(first).topic.partitionCount()
                ? partitions.get(first + index)
                : null;
    }

    private void account(PartitionModel partition) {
        Partition state = partition.state;
        partition.movable = !state.pinned() && state.reassignment() == null && state.hasLeader();
        for (BrokerModel broker : partition.replicas) {
            partition.movable &= broker.isUsable();
            if (state.isAdding(broker.id) && !state.isr().contains(broker.id)) {
                broker.roomBytes -= partition.bytes;
            }
        }
        if (partition.movable) {
            partition.replicas.forEach(broker -> broker.movable.add(partition));
        }
        count(partition, 1);
    }

    private static void count(PartitionModel partition, int sign) {
        partition.leader().leaders += sign;
        for (BrokerModel broker : partition.replicas) {
            broker.replicas += sign;
            broker.traffic += sign * partition.trafficOn(broker);
        }
    }
}
