package io.millrace.metadata.balance;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * For each topic, how many more replicas or leaders one broker has than another. Reassigning from the topic with the
 * largest surplus spreads every topic evenly.
 */
final class TopicSurplus {
    private final int[] byTopic;

    TopicSurplus(ClusterModel model) {
        byTopic = new int[model.topicCount()];
    }

    /**
     * The candidate on {@code from} whose topic has the largest surplus, and of those the cheapest.
     *
     * @param counts whether a partition on a broker counts towards what is being rebalanced
     */
    @Nullable
    PartitionModel pick(
            BrokerModel from,
            BrokerModel to,
            BiPredicate<PartitionModel, BrokerModel> counts,
            Predicate<PartitionModel> candidate,
            ToLongFunction<PartitionModel> cost) {
        add(from, counts, 1);
        add(to, counts, -1);
        PartitionModel best = null;
        for (PartitionModel partition : from.movable) {
            int lead = best == null ? 1 : byTopic[partition.topicNumber] - byTopic[best.topicNumber];
            if ((lead > 0 || (lead == 0 && cost.applyAsLong(partition) < cost.applyAsLong(requireNonNull(best))))
                    && candidate.test(partition)) {
                best = partition;
            }
        }
        Arrays.fill(byTopic, 0);
        return best;
    }

    private void add(BrokerModel broker, BiPredicate<PartitionModel, BrokerModel> counts, int sign) {
        for (PartitionModel partition : broker.movable) {
            byTopic[partition.topicNumber] += counts.test(partition, broker) ? sign : 0;
        }
    }
}
