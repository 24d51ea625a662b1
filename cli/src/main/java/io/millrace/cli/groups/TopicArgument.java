package io.millrace.cli.groups;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.PartitionsSnapshot;
import io.millrace.client.TopicPartition;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * One --topic: {@code name} or {@code name:0,1,2}.
 *
 * @param numbers empty for all
 */
record TopicArgument(String topic, List<Integer> numbers) {
    static TopicArgument parse(String text) {
        int colon = text.indexOf(':');
        if (colon < 0) {
            return new TopicArgument(text, List.of());
        }
        List<String> words = Stream.of(text.substring(colon + 1).split(",", -1))
                .map(String::strip)
                .toList();
        CommandFailure.require(
                words.stream().allMatch(word -> word.matches("\\d{1,9}")),
                "--topic takes a name, or a name and partitions as in orders:0,1,2, not '" + text + "'");
        return new TopicArgument(
                text.substring(0, colon), words.stream().map(Integer::valueOf).toList());
    }

    /** Sorted. Fails the command if one does not exist. */
    static Set<TopicPartition> resolve(List<TopicArgument> choices, PartitionsSnapshot layout) {
        var partitions = new TreeSet<TopicPartition>();
        for (TopicArgument choice : choices) {
            layout.requirePresent(new TopicPartition(choice.topic(), 0));
            if (choice.numbers().isEmpty()) {
                partitions.addAll(layout.partitionsOf(choice.topic()));
            }
            choice.numbers().forEach(number -> partitions.add(new TopicPartition(choice.topic(), number)));
        }
        partitions.forEach(layout::requirePresent);
        return partitions;
    }

    static List<String> namesIn(List<TopicArgument> choices) {
        return choices.stream().map(TopicArgument::topic).toList();
    }
}
