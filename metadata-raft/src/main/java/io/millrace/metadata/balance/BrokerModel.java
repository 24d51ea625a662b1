package io.millrace.metadata.balance;

import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.LoadReport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** A broker as it would be after the moves under way and those planned so far. */
final class BrokerModel {
    static final Comparator<BrokerModel> BY_REPLICAS = Comparator.comparingInt(broker -> broker.replicas);
    static final Comparator<BrokerModel> BY_LEADERS = Comparator.comparingInt(broker -> broker.leaders);
    static final Comparator<BrokerModel> BY_TRAFFIC = Comparator.comparingLong(broker -> broker.traffic);

    final int id;

    /** Brokers without a rack share one. */
    final int rack;

    final boolean registered;
    final boolean active;
    final boolean draining;
    final long steadyMs;

    /** Its replicas that the balancer is free to move. */
    final List<PartitionModel> movable = new ArrayList<>();

    int replicas;

    /** Partitions that prefer it. */
    int leaders;

    /** Bytes a second, in and out. */
    long traffic;

    /** What its fullest directory can take within the limit. Space that a move will free is not counted on. */
    long roomBytes = Long.MAX_VALUE;

    /** The index of a directory that is so full that it must shed replicas, or -1. */
    int overfullDirectory = -1;

    BrokerModel(RegisteredBroker broker, boolean registered, int rack, long steadyMs) {
        this.id = broker.id();
        this.rack = rack;
        this.registered = registered;
        this.active = registered && broker.isActive();
        this.draining = broker.draining();
        this.steadyMs = steadyMs;
    }

    boolean isUsable() {
        return active && !draining;
    }

    boolean hasRoomFor(PartitionModel partition) {
        return roomBytes > partition.bytes;
    }

    /** Shedding starts well above the limit on filling, so that a broker does not do both by turns. */
    void measure(List<LoadReport.Directory> directories, int maxPercent) {
        for (int index = 0; index < directories.size(); index++) {
            LoadReport.Directory directory = directories.get(index);
            long capacity = directory.getUsedBytes() + directory.getUsableBytes();
            long reserve = capacity / 100 * (100 - maxPercent);
            if (directory.getUsableBytes() - reserve < roomBytes) {
                roomBytes = directory.getUsableBytes() - reserve;
                overfullDirectory = directory.getUsableBytes() < reserve / 2 ? index : -1;
            }
        }
    }
}
