package io.millrace.cli.groups;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.Objects.requireNonNull;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.Flags;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.client.admin.Admin;
import io.millrace.common.Outcome;
import io.millrace.core.coordinator.RegexCompiler;
import io.millrace.v1.DescribeGroupResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** kafka-consumer-groups.sh. */
@Command(
        name = "consumer-groups",
        description = "Lists, describes and deletes consumer groups, and resets their offsets.")
public final class ConsumerGroupsCommand implements Callable<Integer> {
    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--list", description = "List the groups.")
    private boolean list;

    @Option(names = "--describe", description = "Show groups' offsets and lag, their --members or their --state.")
    private boolean describe;

    @Option(names = "--reset-offsets", description = "Reset the offsets of groups that have no members.")
    private boolean resetOffsets;

    @Option(names = "--delete", description = "Delete groups that have no members, with their offsets.")
    private boolean delete;

    @Option(names = "--delete-offsets", description = "Delete a group's offsets in topics that it no longer reads.")
    private boolean deleteOffsets;

    @Option(
            names = "--validate-regex",
            paramLabel = "PATTERN",
            description = "Tell whether a group can subscribe to a pattern. Needs no broker.")
    private @Nullable String regex;

    @Option(names = "--group", paramLabel = "ID", description = "A group; may be repeated.")
    private Set<String> groups = new TreeSet<>();

    @Option(names = "--all-groups", description = "In place of --group.")
    private boolean allGroups;

    @Option(
            names = "--topic",
            paramLabel = "NAME[:0,1,...]",
            description = "Whose offsets to reset or delete; may be repeated.")
    private List<String> topics = new ArrayList<>();

    @Option(names = "--offsets", description = "Describe each partition. This is the default.")
    private boolean offsets;

    @Option(names = "--members", description = "Describe each member.")
    private boolean members;

    @Option(
            names = "--state",
            arity = "0..1",
            paramLabel = "STATES",
            description = "Describe the group as a whole. With --list, show states, or list only those given.")
    private @Nullable String states;

    @Option(
            names = "--type",
            arity = "0..1",
            paramLabel = "TYPES",
            description = "With --list, show types, or list only classic or consumer.")
    private @Nullable String types;

    @Option(names = "--verbose", description = "Describe epochs and assignments too.")
    private boolean verbose;

    @Mixin
    private ResetOptions reset = new ResetOptions();

    @Mixin
    private CallTimeoutOption timeout = new CallTimeoutOption();

    /** Accepted and ignored, since older tutorials pass it. */
    @Option(names = "--new-consumer", hidden = true)
    boolean isNewConsumer;

    @Mixin
    private JsonOption json = new JsonOption();

    @Override
    public Integer call() {
        checkOptions();
        if (regex != null) {
            validate(regex);
            return 0;
        }
        timeout.applyTo(cluster);
        var refusals = new GroupRefusals(json.isChosen(), reset.export);
        Consumer<Admin> action = action(refusals);
        try (Admin admin = cluster.admin()) {
            action.accept(admin);
        }
        return refusals.exitCode();
    }

    private void checkOptions() {
        require(
                Flags.countGiven(list, describe, resetOffsets, delete, deleteOffsets, regex != null) == 1,
                "Choose exactly one of --list, --describe, --reset-offsets, --delete, --delete-offsets and --validate-regex");
        require(
                !(describe || resetOffsets || delete) || groups.isEmpty() == allGroups,
                "Give either --group or --all-groups");
        require(
                !deleteOffsets || (groups.size() == 1 && !allGroups && !topics.isEmpty()),
                "--delete-offsets needs one --group and at least one --topic");
        require(!list || groups.isEmpty(), "--list takes no --group; --describe does");
        require(topics.isEmpty() || resetOffsets || deleteOffsets, "--topic needs --reset-offsets or --delete-offsets");
        require(types == null || list, "--type needs --list");
        DescribeView.check(describe, list, offsets, members, verbose, states);
        reset.checkBeside(json, list || describe || resetOffsets, delete || deleteOffsets);
        if (resetOffsets) {
            reset.check(!topics.isEmpty());
        }
    }

    /** Whatever can be checked without a cluster is checked here, before connecting. */
    private Consumer<Admin> action(GroupRefusals refusals) {
        List<TopicArgument> choices = topics.stream().map(TopicArgument::parse).toList();
        String onlyGroup = groups.size() == 1 ? groups.iterator().next() : null;
        if (list) {
            var listing = new GroupList(GroupKind.CONSUMER, states, types);
            return admin -> listing.print(admin, json);
        }
        if (describe) {
            return admin -> describe(admin, refusals);
        }
        if (delete) {
            return admin -> new GroupDeletion(admin, refusals).deleteGroups(GroupKind.CONSUMER, chosen(admin));
        }
        if (deleteOffsets) {
            return admin -> new GroupDeletion(admin, refusals).deleteOffsets(requireNonNull(onlyGroup), choices);
        }
        var planner = new ResetPlanner(reset, choices, onlyGroup);
        return admin -> {
            List<String> chosen = chosen(admin);
            if (allGroups) {
                warnOfAbsent(planner.groupsInFile(), Set.copyOf(chosen));
            }
            new OffsetResetAction(admin, reset, refusals, json).run(planner, chosen, onlyGroup != null);
        };
    }

    private List<String> chosen(Admin admin) {
        return allGroups
                ? GroupKind.CONSUMER.ids(admin)
                : groups.stream().sorted().toList();
    }

    private static void warnOfAbsent(Set<String> inFile, Set<String> present) {
        inFile.stream()
                .filter(group -> !present.contains(group))
                .forEach(group ->
                        CommandErrors.report("Warning: group '" + group + "' does not exist; --group would create it"));
    }

    private void describe(Admin admin, GroupRefusals refusals) {
        var reader = new GroupReader(admin);
        Map<String, DescribeGroupResponse> found = reader.describe(GroupKind.CONSUMER, chosen(admin), groups, refusals);
        List<GroupReport> reports = reader.reports(found, json.isChosen() || (!members && states == null));
        if (json.isChosen()) {
            json.print(reports);
        } else {
            reports.forEach(this::print);
        }
    }

    private void print(GroupReport group) {
        if (group.members().isEmpty()) {
            CommandErrors.report("Consumer group '" + group.group() + "' has no active members.");
        } else if (!group.state().equals("Stable")) {
            CommandErrors.report("Warning: Consumer group '" + group.group() + "' is rebalancing.");
        }
        var tables = new GroupTables(group, verbose);
        if (states != null) {
            Output.print("\n" + tables.state());
        } else if (members) {
            Output.print("\n" + tables.members());
        } else if (!group.offsets().isEmpty()) {
            Output.print("\n" + tables.offsets());
        }
    }

    /** Compiles the pattern as the coordinator does. As in Kafka, the exit code is 0 either way. */
    private static void validate(String regex) {
        Outcome<?> compiled = RegexCompiler.compile(regex);
        Output.println("The regular expression `" + regex + "` is "
                + (compiled.isOk() ? "valid." : "invalid: " + compiled.message()));
    }
}
