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
import io.millrace.v1.GroupListing;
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

    @Option(names = "--timeout", paramLabel = "MS", description = "How long each call may take. Default: 30000.")
    private @Nullable Integer timeoutMs;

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
        if (timeoutMs != null) {
            cluster.addProperties(Map.of("default.api.timeout.ms", timeoutMs.toString()));
        }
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
        require(describe || !(offsets || members || verbose), "--offsets, --members and --verbose need --describe");
        require(states == null || describe || list, "--state needs --list or --describe");
        require(types == null || list, "--type needs --list");
        require(
                Flags.countGiven(offsets, members, states != null) <= 1,
                "Give at most one of --offsets, --members and --state");
        require(!describe || states == null || states.isEmpty(), "--state takes a value only with --list");
        require(
                !json.isChosen() || list || describe || resetOffsets,
                "--json needs --list, --describe or --reset-offsets");
        require(!(json.isChosen() && reset.export), "Give --json or --export, not both");
        require(timeoutMs == null || timeoutMs > 0, "--timeout must be above 0");
        require(
                !reset.dryRun || !(delete || deleteOffsets),
                "A deletion has no dry run; leave out --dry-run to delete");
        if (resetOffsets) {
            reset.check(!topics.isEmpty());
        }
    }

    /** Whatever can be checked without a cluster is checked here, before connecting. */
    private Consumer<Admin> action(GroupRefusals refusals) {
        List<TopicArgument> choices = topics.stream().map(TopicArgument::parse).toList();
        String onlyGroup = groups.size() == 1 ? groups.iterator().next() : null;
        if (list) {
            var listing = new GroupList(states, types);
            return admin -> listing.print(admin, json);
        }
        if (describe) {
            return admin -> describe(admin, refusals);
        }
        if (delete) {
            return admin -> new GroupDeletion(admin, refusals).deleteGroups(chosen(admin));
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
                ? GroupList.consumerGroups(admin).stream()
                        .map(GroupListing::getGroupId)
                        .toList()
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
        Map<String, DescribeGroupResponse> found = reader.describe(chosen(admin));
        groups.stream()
                .filter(group -> !found.containsKey(group))
                .forEach(group -> refusals.report(
                        "Group " + group + " not found. It does not exist; --list shows the groups that do."));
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
