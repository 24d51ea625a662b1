package io.millrace.core.health;

import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.function.Predicate;

/**
 * How many partitions match a condition, and the first few of them.
 *
 * @param missingBrokers the brokers with a replica of such a partition that is out of the ISR or silent
 */
public record PartitionSample(int count, List<Named> first, List<Integer> missingBrokers) {
    public static final int MAX_LISTED = 100;
    static final PartitionSample NONE = new PartitionSample(0, List.of(), List.of());

    public record Named(String topic, int index, Partition partition) {}

    public static PartitionSample of(ClusterImage image, Predicate<Partition> fits) {
        return of(image, fits, brokerId -> false);
    }

    /** Partitions of topics that the caller may not describe are still counted, but not listed. */
    PartitionSample visibleTo(Permissions permissions) {
        return new PartitionSample(
                count,
                first.stream()
                        .filter(each -> permissions.seesTopic(each.topic()))
                        .toList(),
                missingBrokers);
    }

    static PartitionSample of(ClusterImage image, Predicate<Partition> fits, IntPredicate isSilent) {
        int count = 0;
        var first = new ArrayList<Named>();
        var missing = new TreeSet<Integer>();
        for (Topic topic : image.topics()) {
            int index = 0;
            for (Partition partition : topic.partitions()) {
                if (fits.test(partition)) {
                    if (count++ < MAX_LISTED) {
                        first.add(new Named(topic.name(), index, partition));
                    }
                    partition.replicas().stream()
                            .filter(id -> !partition.isr().contains(id) || isSilent.test(id))
                            .forEach(missing::add);
                }
                index++;
            }
        }
        return new PartitionSample(count, List.copyOf(first), List.copyOf(missing));
    }
}
