package io.millrace.metadata.balance;

import io.millrace.metadata.image.Broker;
import io.millrace.metadata.proto.LoadReport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** A broker as it would be after the moves under way and those planned so far. */
final class Host {
    static final Comparator<Host> BY_REPLICAS = Comparator.comparingInt(host -> host.replicas);
    static final Comparator<Host> BY_LEADERS = Comparator.comparingInt(host -> host.leaders);
    static final Comparator<Host> BY_TRAFFIC = Comparator.comparingLong(host -> host.traffic);

    final int id;

    /** Brokers without a rack share one. */
    final int rack;

    final boolean registered;
    final boolean active;
    final boolean draining;
    final long steadyMs;

    /** Its replicas that the balancer is free to move. */
    final List<Item> movable = new ArrayList<>();

    int replicas;

    /** Partitions that prefer it. */
    int leaders;

    /** Bytes a second, in and out. */
    long traffic;

    /** What its fullest directory can take within the limit. Space that a move will free is not counted on. */
    long roomBytes = Long.MAX_VALUE;

    /** The index of a directory that is so full that it must shed replicas, or -1. */
    int spillingDirectory = -1;

    Host(Broker broker, boolean registered, int rack, long steadyMs) {
        this.id = broker.id();
        this.rack = rack;
        this.registered = registered;
        this.active = registered && broker.isActive();
        this.draining = broker.draining();
        this.steadyMs = steadyMs;
    }

    boolean takesReplicas() {
        return active && !draining;
    }

    boolean hasRoomFor(Item item) {
        return roomBytes > item.bytes;
    }

    /** Shedding starts well above the limit on filling, so that a broker does not do both by turns. */
    void measure(List<LoadReport.Directory> directories, int maxPercent) {
        for (int index = 0; index < directories.size(); index++) {
            LoadReport.Directory directory = directories.get(index);
            long capacity = directory.getUsedBytes() + directory.getUsableBytes();
            long reserve = capacity / 100 * (100 - maxPercent);
            if (directory.getUsableBytes() - reserve < roomBytes) {
                roomBytes = directory.getUsableBytes() - reserve;
                spillingDirectory = directory.getUsableBytes() < reserve / 2 ? index : -1;
            }
        }
    }
}
