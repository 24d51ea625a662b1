package io.millrace.cli.groups;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.CallResults;
import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.Flags;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.client.admin.Admin;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.QueuePartition;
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

/** kafka-share-groups.sh. */
@Command(name = "share-groups", description = "Lists, describes and deletes share groups, and resets their offsets.")
public final class ShareGroupsCommand implements Callable<Integer> {
    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--list", description = "List the share groups.")
    private boolean list;

    @Option(names = "--describe", description = "Show groups' start offsets and lag, their --members or their --state.")
    private boolean describe;

    @Option(names = "--reset-offsets", description = "Reset the start offsets of one group that has no members.")
    private boolean resetOffsets;

    @Option(names = "--delete", description = "Delete groups that have no members, with their offsets.")
    private boolean delete;

    @Option(names = "--delete-offsets", description = "Make one group that has no members forget topics.")
    private boolean deleteOffsets;

    @Option(names = "--group", paramLabel = "ID", description = "A share group; may be repeated.")
    private Set<String> groups = new TreeSet<>();

    @Option(names = "--all-groups", description = "In place of --group, to describe or delete.")
    private boolean allGroups;

    @Option(
            names = "--topic",
            paramLabel = "NAME[:0,1,...]",
            description = "Whose offsets to reset, or without partitions to delete; may be repeated.")
    private List<String> topics = new ArrayList<>();

    @Option(names = "--offsets", description = "Describe each partition. This is the default.")
    private boolean offsets;

    @Option(names = "--members", description = "Describe each member.")
    private boolean members;

    @Option(
            names = "--state",
            arity = "0..1",
            paramLabel = "STATES",
            description =
                    "Describe the group as a whole. With --list, show states, or list only Empty or Stable groups.")
    private @Nullable String states;

    @Option(names = "--verbose", description = "Describe epochs too.")
    private boolean verbose;

    @Mixin
    private ResetOptions reset = new ResetOptions();

    @Mixin
    private CallTimeoutOption timeout = new CallTimeoutOption();

    @Mixin
    private JsonOption json = new JsonOption();

    @Override
    public Integer call() {
        checkOptions();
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
                Flags.countGiven(list, describe, resetOffsets, delete, deleteOffsets) == 1,
                "Choose exactly one of --list, --describe, --reset-offsets, --delete and --delete-offsets");
        require(!(describe || delete) || groups.isEmpty() == allGroups, "Give either --group or --all-groups");
        require(
                !(resetOffsets || deleteOffsets) || (groups.size() == 1 && !allGroups),
                "Offsets are changed for one --group at a time");
        require(
                !deleteOffsets || (!topics.isEmpty() && topics.stream().noneMatch(topic -> topic.contains(":"))),
                "--delete-offsets needs at least one --topic, and takes no partitions");
        require(!list || groups.isEmpty(), "--list takes no --group; --describe does");
        require(topics.isEmpty() || resetOffsets || deleteOffsets, "--topic needs --reset-offsets or --delete-offsets");
        DescribeView.check(describe, list, offsets, members, verbose, states);
        reset.checkBeside(json, list || describe || resetOffsets, delete || deleteOffsets);
        if (resetOffsets) {
            require(reset.dryRun || reset.execute, "--reset-offsets needs --dry-run or --execute");
            reset.check(!topics.isEmpty());
        }
    }

    /** Whatever can be checked without a cluster is checked here, before connecting. */
    private Consumer<Admin> action(GroupRefusals refusals) {
        if (list) {
            var listing = new GroupList(GroupKind.SHARE, states, null);
            return admin -> listing.print(admin, json);
        }
        if (describe) {
            return admin -> describe(admin, refusals);
        }
        if (delete) {
            return admin -> new GroupDeletion(admin, refusals).deleteGroups(GroupKind.SHARE, chosen(admin));
        }
        String group = groups.iterator().next();
        if (deleteOffsets) {
            return admin -> new ShareOffsetActions(admin, group).delete(new TreeSet<>(topics), refusals);
        }
        var planner = new ResetPlanner(
                reset, topics.stream().map(TopicArgument::parse).toList(), group);
        return admin -> reset.print(new ShareOffsetActions(admin, group).reset(planner, reset.execute), true, json);
    }

    private List<String> chosen(Admin admin) {
        return allGroups ? GroupKind.SHARE.ids(admin) : groups.stream().sorted().toList();
    }

    private void describe(Admin admin, GroupRefusals refusals) {
        var reader = new GroupReader(admin);
        Map<String, DescribeGroupResponse> found = reader.describe(GroupKind.SHARE, chosen(admin), groups, refusals);
        boolean showsOffsets = !members && states == null;
        Map<String, List<QueuePartition>> partitions = CallResults.collect(
                        "Groups' offsets read",
                        showsOffsets || json.isChosen() ? found.keySet() : Set.<String>of(),
                        admin.queues()::describe)
                .allIgnoring(Set.of(GroupRefusals.NO_SUCH_GROUP));
        List<ShareGroupReport> reports = reader.reports(found, false).stream()
                .map(each -> ShareGroupReport.of(each, partitions.getOrDefault(each.group(), List.of())))
                .toList();
        if (json.isChosen()) {
            json.print(reports);
            return;
        }
        for (ShareGroupReport report : reports) {
            var tables = new ShareGroupTables(report, verbose);
            Output.print(showsOffsets ? tables.offsets() : members ? tables.members() : tables.state());
        }
    }
}
