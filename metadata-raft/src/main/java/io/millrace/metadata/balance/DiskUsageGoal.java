package io.millrace.metadata.balance;

import io.millrace.metadata.image.PartitionReassignment;
import java.util.Comparator;
import java.util.List;

/** Takes replicas off a disk that is nearly full, the largest first, until it is within the limit again. */
final class DiskUsageGoal {
    private DiskUsageGoal() {}

    static void relieve(PlanBuilder builder) {
        for (BrokerModel source : builder.model.usableBrokers) {
            if (source.overfullDirectory >= 0) {
                relieve(builder, source);
            }
        }
    }

    private static void relieve(PlanBuilder builder, BrokerModel source) {
        List<PartitionModel> largestFirst = builder.model.partitionsIn(source, source.overfullDirectory).stream()
                .filter(partition -> partition.replicas.contains(source))
                .sorted(Comparator.comparingLong(partition -> -partition.bytes))
                .toList();
        long excessBytes = -source.roomBytes;
        for (PartitionModel partition : largestFirst) {
            BrokerModel destination = partition.movable ? builder.model.bestBrokerFor(partition, source) : null;
            if (destination != null && partition.canRelocate(source, destination)) {
                if (!builder.mayCopy()) {
                    return;
                }
                builder.reassign(partition, partition.replacing(source, destination), PartitionReassignment.Cause.DISK);
                excessBytes -= partition.bytes;
            }
            if (excessBytes <= 0) {
                return;
            }
        }
        builder.note("The disk of broker " + source.id
                + " is nearly full, and too little of what it holds can go elsewhere.");
    }
}
