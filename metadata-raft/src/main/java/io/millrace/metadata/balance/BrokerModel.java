package io.millrace.metadata.balance;

import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.LoadReport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** A broker as it would be after the reassignments in progress and those planned so far. */
final class BrokerModel {
    static final Comparator<BrokerModel> BY_REPLICAS = Comparator.comparingInt(broker -> broker.replicas);
    static final Comparator<BrokerModel> BY_LEADERS = Comparator.comparingInt(broker -> broker.leaders);
    static final Comparator<BrokerModel> BY_TRAFFIC = Comparator.comparingLong(broker -> broker.traffic);

    final int id;

    /** The rack's number in the {@link ClusterModel}. Brokers without a rack share one number. */
    final int rack;

    final boolean registered;
    final boolean active;
    final boolean draining;
    private final boolean cordoned;
    final long steadyMs;

    /** The broker's replicas that the balancer is free to reassign. */
    final List<PartitionModel> movable = new ArrayList<>();

    int replicas;

    /** How many partitions have this broker as their preferred leader. */
    int leaders;

    /** Bytes a second, in and out. */
    long traffic;

    /**
     * The bytes that the fullest directory can take within the disk limit. Space that a reassignment will free does not
     * count.
     */
    long roomBytes = Long.MAX_VALUE;

    /** The index of a directory that is so full that replicas must leave it, or -1. */
    int overfullDirectory = -1;

    BrokerModel(RegisteredBroker broker, boolean registered, int rack, long steadyMs) {
        this.id = broker.id();
        this.rack = rack;
        this.registered = registered;
        this.active = registered && broker.isActive();
        this.draining = broker.draining();
        this.cordoned = broker.cordoned();
        this.steadyMs = steadyMs;
    }

    boolean isUsable() {
        return active && !draining;
    }

    boolean hasRoomFor(PartitionModel partition) {
        return !cordoned && roomBytes > partition.bytes;
    }

    /** A directory is overfull only well above the disk limit, so that it is not filled and emptied by turns. */
    void measure(List<LoadReport.Directory> directories, int maxPercent) {
        for (int index = 0; index < directories.size(); index++) {
            LoadReport.Directory directory = directories.get(index);
            long capacity = directory.getUsedBytes() + directory.getUsableBytes();
            long reserve = capacity / 100 * (100 - maxPercent);
            boolean isOverfull = directory.getUsableBytes() < reserve / 2;
            // A cordoned directory gets no replicas, so its room does not limit the broker's.
            if ((isOverfull || !directory.getCordoned()) && directory.getUsableBytes() - reserve < roomBytes) {
                roomBytes = directory.getUsableBytes() - reserve;
                overfullDirectory = isOverfull ? index : -1;
            }
        }
    }
}
