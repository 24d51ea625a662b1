package io.millrace.cli.groups;

import static io.millrace.cli.common.Table.Column.atLeast;
import static io.millrace.cli.common.Table.Column.fixed;
import static java.util.Objects.requireNonNull;

import io.millrace.cli.common.Answers;
import io.millrace.cli.common.Failures;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.TopicLayout;
import io.millrace.cli.logging.OneLine;
import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** --delete and --delete-offsets, with the sentences of Kafka's that runbooks look for. */
record Deletions(Admin admin, Refusals refusals) {
    void deleteGroups(List<String> groups) {
        var failures =
                Answers.to("Groups deleted", groups, admin.groups()::delete).failures();
        List<String> deleted = groups.stream()
                .filter(group -> !failures.containsKey(group))
                .map(group -> "'" + OneLine.of(group) + "'")
                .toList();
        String names = String.join(", ", deleted);
        if (failures.isEmpty()) {
            Output.println("Deletion of requested consumer groups (" + names + ") was successful.");
            return;
        }
        if (deleted.isEmpty() && failures.values().stream().noneMatch(Refusals::covers)) {
            throwFault(failures.values());
        }
        refusals.report("Deletion of some consumer groups failed:");
        failures.forEach((group, failure) -> Output.println(
                "* Group '" + OneLine.of(group) + "' could not be deleted due to: " + Refusals.reason(failure)));
        if (!deleted.isEmpty()) {
            Output.println("\nThese consumer groups were deleted successfully: " + names);
        }
        throwFault(failures.values());
    }

    /** A subscription protects a whole topic, so one call for each topic tells every partition's fate. */
    void deleteOffsets(String group, List<TopicChoice> topics) {
        Set<TopicPartition> partitions =
                TopicChoice.resolve(topics, TopicLayout.ofNames(admin, TopicChoice.namesIn(topics)));
        Map<String, List<TopicPartition>> byTopic =
                partitions.stream().collect(Collectors.groupingBy(TopicPartition::topic));
        var failures = Answers.to(
                        "Topics done",
                        byTopic.keySet(),
                        topic -> admin.groups().deleteOffsets(group, requireNonNull(byTopic.get(topic))))
                .failures();
        if (failures.isEmpty()) {
            Output.println("Request succeeded for deleting offsets from group " + OneLine.of(group) + ".");
        } else if (failures.values().stream().allMatch(failure -> Failures.is(failure, Refusals.NO_SUCH_GROUP))) {
            refusals.report("The group id does not exist.");
        } else {
            refusals.report("Encountered some partition-level error, see the follow-up details.");
        }
        Output.print("\n"
                + new Columns<TopicPartition>()
                        .add(atLeast(15, "TOPIC"), TopicPartition::topic)
                        .add(fixed(10, "PARTITION"), TopicPartition::partition)
                        .add(fixed(15, "STATUS"), each -> status(failures.get(each.topic())))
                        .textOf(List.copyOf(partitions)));
        throwFault(failures.values());
    }

    private static String status(@Nullable MillraceException failure) {
        return failure == null ? "Successful" : "Error: " + Refusals.reason(failure);
    }

    private static void throwFault(Collection<MillraceException> failures) {
        for (MillraceException failure : failures) {
            if (!Refusals.covers(failure)) {
                throw failure;
            }
        }
    }
}
