package io.millrace.metadata.balance;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Of each topic, how much more one host has than another. Moving from the largest surplus spreads every topic. */
final class TopicSurplus {
    private final int[] byTopic;

    TopicSurplus(Layout layout) {
        byTopic = new int[layout.topicCount()];
    }

    /**
     * The candidate on {@code from} whose topic has the largest surplus, and of those the cheapest.
     *
     * @param counts whether an item on a host is what is being evened out
     */
    @Nullable
    Item pick(
            Host from, Host to, BiPredicate<Item, Host> counts, Predicate<Item> candidate, ToLongFunction<Item> cost) {
        add(from, counts, 1);
        add(to, counts, -1);
        Item best = null;
        for (Item item : from.movable) {
            int lead = best == null ? 1 : byTopic[item.topicNumber] - byTopic[best.topicNumber];
            if ((lead > 0 || (lead == 0 && cost.applyAsLong(item) < cost.applyAsLong(requireNonNull(best))))
                    && candidate.test(item)) {
                best = item;
            }
        }
        Arrays.fill(byTopic, 0);
        return best;
    }

    private void add(Host host, BiPredicate<Item, Host> counts, int sign) {
        for (Item item : host.movable) {
            byTopic[item.topicNumber] += counts.test(item, host) ? sign : 0;
        }
    }
}
