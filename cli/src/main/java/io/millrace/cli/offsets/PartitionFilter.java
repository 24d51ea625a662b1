package io.millrace.cli.offsets;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.TopicPattern;
import io.millrace.client.TopicPartition;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the partitions that pass any of its rules. */
final class PartitionFilter {
    private record Rule(Predicate<String> topics, IntPredicate partitions) {}

    private static final Pattern RULE =
            Pattern.compile("(?<topic>[^:]*)(?::(?:(?<only>\\d{1,9})|(?<from>\\d{1,9})?-(?<to>\\d{1,9})?)?)?");

    private final List<Rule> rules;

    private PartitionFilter(List<Rule> rules) {
        this.rules = rules;
    }

    /** Null stands for all. */
    static PartitionFilter of(@Nullable String topics, @Nullable String partitions) {
        IntPredicate numbers =
                partitions == null || partitions.isBlank() ? index -> true : numbers(partitions)::contains;
        return new PartitionFilter(List.of(new Rule(topics(topics), numbers)));
    }

    /** As in {@code a:1,b:0-3,c,d.*:5-,:-3}. A range leaves out its end. */
    static PartitionFilter parse(String rules) {
        return new PartitionFilter(
                Stream.of(rules.split(",")).map(text -> rule(text.strip())).toList());
    }

    boolean hasTopic(String topic) {
        return rules.stream().anyMatch(rule -> rule.topics().test(topic));
    }

    boolean has(TopicPartition partition) {
        return rules.stream()
                .anyMatch(rule -> rule.topics().test(partition.topic())
                        && rule.partitions().test(partition.partition()));
    }

    private static Rule rule(String text) {
        Matcher parts = RULE.matcher(text);
        CommandFailure.require(
                parts.matches(), "--topic-partitions takes rules such as orders:1,logs:0-3,events, not '" + text + "'");
        int only = numberOr(parts.group("only"), -1);
        int from = numberOr(parts.group("from"), 0);
        int to = numberOr(parts.group("to"), Integer.MAX_VALUE);
        return new Rule(topics(parts.group("topic")), index -> only >= 0 ? index == only : index >= from && index < to);
    }

    private static int numberOr(@Nullable String digits, int fallback) {
        return digits == null ? fallback : Integer.parseInt(digits);
    }

    private static Predicate<String> topics(@Nullable String pattern) {
        return pattern == null || pattern.isEmpty() ? name -> true : TopicPattern.parse(pattern);
    }

    private static Set<Integer> numbers(String list) {
        try {
            return Stream.of(list.split(","))
                    .map(text -> Integer.valueOf(text.strip()))
                    .collect(Collectors.toSet());
        } catch (NumberFormatException e) {
            throw new CommandFailure("--partitions takes numbers, as in 0,1,2, not '" + list + "'");
        }
    }
}
