package io.millrace.cli.replicas;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.stream.Collectors.joining;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Flags;
import io.millrace.cli.common.JsonPlan;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.PlanFile;
import io.millrace.cli.logging.OneLine;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.common.Text;
import io.millrace.v1.ElectionType;
import io.millrace.v1.PartitionResult;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Flags, output and exit codes are those of Kafka's kafka-leader-election.sh. */
@Command(name = "leader-election", description = "Elects partitions' leaders.")
public final class LeaderElectionCommand implements Runnable {
    private static final String EXAMPLE = "{\"partitions\":[{\"topic\":\"t\",\"partition\":0}]}";
    private static final String NOT_NEEDED = "ELECTION_NOT_NEEDED";

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(
            names = "--election-type",
            required = true,
            paramLabel = "TYPE",
            description = "preferred: the first replica leads, if it is in sync. unclean: a partition without a"
                    + " leader takes a replica that is up, which can lose acknowledged records.")
    private String typeName = "";

    @Option(names = "--all-topic-partitions", description = "Every partition that needs it.")
    private boolean all;

    @Option(names = "--topic", paramLabel = "NAME", description = "With --partition, one partition.")
    private @Nullable String topic;

    @Option(names = "--partition", paramLabel = "N", description = "With --topic, one partition.")
    private @Nullable Integer partition;

    @Option(names = "--path-to-json-file", paramLabel = "FILE", description = "The partitions, as in " + EXAMPLE)
    private @Nullable Path listFile;

    @Option(names = "--admin.config", hidden = true)
    void configFile(Path file) {
        cluster.useConfigFile(file);
    }

    @Override
    public void run() {
        require(
                Flags.countGiven(all, topic != null, listFile != null) == 1,
                "Choose exactly one of --topic, --all-topic-partitions and --path-to-json-file");
        require((topic == null) == (partition == null), "--topic and --partition go together");
        String name = typeName.toUpperCase(Locale.ROOT);
        ElectionType type = switch (name) {
            case "PREFERRED" -> ElectionType.ELECTION_TYPE_PREFERRED;
            case "UNCLEAN" -> ElectionType.ELECTION_TYPE_UNCLEAN;
            default -> throw new CommandFailure("--election-type is preferred or unclean, not " + Text.quote(typeName));
        };
        Set<TopicPartition> named = named();
        try (Admin admin = cluster.admin()) {
            report(
                    "leader election (" + name + ")",
                    CommandErrors.awaitChange(
                            all
                                    ? admin.replicas().electAllLeaders(type)
                                    : admin.replicas().electLeaders(type, named)));
        }
    }

    private Set<TopicPartition> named() {
        if (listFile == null) {
            return topic == null || partition == null ? Set.of() : Set.of(new TopicPartition(topic, partition));
        }
        return JsonPlan.partitions(new PlanFile(listFile), EXAMPLE).keySet();
    }

    private static void report(String election, List<PartitionResult> results) {
        printNames("Successfully completed " + election, results, "");
        printNames("Valid replica already elected", results, NOT_NEEDED);
        List<PartitionResult> failed = results.stream()
                .filter(each ->
                        each.hasRefusal() && !each.getRefusal().getName().equals(NOT_NEEDED))
                .toList();
        for (PartitionResult each : failed) {
            Output.println(OneLine.of("Error completing " + election + " for partition: "
                    + OngoingReassignments.nameOf(each) + ": "
                    + each.getRefusal().getName() + ": " + each.getRefusal().getMessage()));
        }
        require(failed.isEmpty(), failed.size() + " replica(s) could not be elected");
    }

    private static void printNames(String outcome, List<PartitionResult> results, String refusalName) {
        String names = results.stream()
                .filter(each -> each.getRefusal().getName().equals(refusalName))
                .map(OngoingReassignments::nameOf)
                .collect(joining(", "));
        if (!names.isEmpty()) {
            Output.println(outcome + " for partitions " + names);
        }
    }
}
