package io.millrace.cli.groups;

import static io.millrace.cli.common.Table.Column.atLeast;
import static io.millrace.cli.common.Table.Column.fixed;
import static java.util.Objects.requireNonNull;

import io.millrace.cli.common.CallResults;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.PartitionsSnapshot;
import io.millrace.cli.logging.OneLine;
import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Implements --delete and --delete-offsets. The messages match Kafka's, since runbooks look for them. */
record GroupDeletion(Admin admin, GroupRefusals refusals) {
    void deleteGroups(GroupKind kind, List<String> groups) {
        var failures = CallResults.collect("Groups deleted", groups, group -> delete(kind, group))
                .failures();
        List<String> deleted = groups.stream()
                .filter(group -> !failures.containsKey(group))
                .map(group -> "'" + OneLine.of(group) + "'")
                .toList();
        String names = String.join(", ", deleted);
        if (failures.isEmpty()) {
            Output.println("Deletion of requested " + kind.noun() + "s (" + names + ") was successful.");
            return;
        }
        if (deleted.isEmpty() && failures.values().stream().noneMatch(GroupRefusals::covers)) {
            throwFault(failures.values());
        }
        refusals.report("Deletion of some " + kind.noun() + "s failed:");
        failures.forEach((group, failure) -> Output.println(
                "* Group '" + OneLine.of(group) + "' could not be deleted due to: " + GroupRefusals.reason(failure)));
        if (!deleted.isEmpty()) {
            Output.println("\nThese " + kind.noun() + "s were deleted successfully: " + names);
        }
        throwFault(failures.values());
    }

    /**
     * GROUP_SUBSCRIBED_TO_TOPIC applies to a whole topic, so one call for each topic gives every partition's result.
     */
    void deleteOffsets(String group, List<TopicArgument> topics) {
        Set<TopicPartition> partitions =
                TopicArgument.resolve(topics, PartitionsSnapshot.ofNames(admin, TopicArgument.namesIn(topics)));
        Map<String, List<TopicPartition>> byTopic =
                partitions.stream().collect(Collectors.groupingBy(TopicPartition::topic));
        var failures = CallResults.collect(
                        "Topics done",
                        byTopic.keySet(),
                        topic -> admin.groups().deleteOffsets(group, requireNonNull(byTopic.get(topic))))
                .failures();
        if (failures.isEmpty()) {
            Output.println("Request succeeded for deleting offsets from group " + OneLine.of(group) + ".");
        } else if (failures.values().stream()
                .allMatch(failure -> CommandErrors.is(failure, GroupRefusals.NO_SUCH_GROUP))) {
            refusals.report("The group id does not exist.");
        } else {
            refusals.report("Encountered some partition-level error, see the follow-up details.");
        }
        Output.print("\n"
                + new TableColumns<TopicPartition>()
                        .add(atLeast(15, "TOPIC"), TopicPartition::topic)
                        .add(fixed(10, "PARTITION"), TopicPartition::partition)
                        .add(fixed(15, "STATUS"), each -> status(failures.get(each.topic())))
                        .textOf(List.copyOf(partitions)));
        throwFault(failures.values());
    }

    /** As in Kafka, only the tool for share groups looks at the type first. */
    private CompletableFuture<Void> delete(GroupKind kind, String group) {
        if (kind == GroupKind.CONSUMER) {
            return admin.groups().delete(group);
        }
        return admin.groups()
                .describe(group)
                .thenCompose(found -> kind.covers(found.getGroup())
                        ? admin.groups().delete(group)
                        : CompletableFuture.failedFuture(
                                new MillraceException(GroupRefusals.OTHER_KIND, kind.notCovered(group))));
    }

    static String status(@Nullable MillraceException failure) {
        return failure == null ? "Successful" : "Error: " + GroupRefusals.reason(failure);
    }

    static void throwFault(Collection<MillraceException> failures) {
        for (MillraceException failure : failures) {
            if (!GroupRefusals.covers(failure)) {
                throw failure;
            }
        }
    }
}
