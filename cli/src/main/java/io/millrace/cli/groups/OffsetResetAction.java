package io.millrace.cli.groups;

import static java.util.Objects.requireNonNull;

import io.millrace.cli.common.CallResults;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.JsonOption;
import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.v1.DescribeGroupResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Implements --reset-offsets. Every group is planned before any is changed, so a bad argument changes nothing. */
record OffsetResetAction(Admin admin, ResetOptions options, GroupRefusals refusals, JsonOption json) {
    void run(ResetPlanner planner, List<String> groups, boolean isForOneGroup) {
        List<NewOffset> plan = planner.plan(admin, eligible(planner, groups));
        if (!options.execute && !options.dryRun) {
            CommandErrors.report("Warning: this is a dry run; add --execute to store these offsets");
        }
        Map<String, MillraceException> failures = options.execute ? store(plan) : Map.of();
        failures.forEach((group, failure) -> {
            if (GroupRefusals.covers(failure)) {
                reportActive(group, "a member has just joined");
            }
        });
        options.print(
                plan.stream()
                        .filter(each -> !failures.containsKey(each.group()))
                        .toList(),
                isForOneGroup,
                json);
        failures.forEach((group, failure) -> {
            if (!GroupRefusals.covers(failure)) {
                throw new CommandFailure(
                        "Only the groups shown are known to be reset. For '" + group + "': " + failure.getMessage());
            }
        });
    }

    /** The groups that may be reset. That includes a group that does not exist, which its first commit creates. */
    private List<String> eligible(ResetPlanner planner, List<String> groups) {
        Map<String, DescribeGroupResponse> found = new GroupReader(admin).describe(groups);
        var eligible = new ArrayList<String>();
        for (String group : groups) {
            DescribeGroupResponse known = found.get(group);
            if (!planner.covers(group)) {
                refusals.report("No reset plan for group " + group + " found.");
            } else if (known != null && !GroupKind.CONSUMER.covers(known.getGroup())) {
                refusals.report(GroupKind.CONSUMER.notCovered(group));
            } else if (known != null && !GroupLabels.isEmpty(known.getGroup())) {
                reportActive(group, "the current state is " + GroupLabels.stateOf(known.getGroup()));
            } else {
                eligible.add(group);
            }
        }
        return eligible;
    }

    private void reportActive(String group, String evidence) {
        refusals.report(
                "Assignments can only be reset if the group '" + group + "' is inactive, but " + evidence + ".");
    }

    /** Returns the groups whose commit failed. */
    private Map<String, MillraceException> store(List<NewOffset> plan) {
        var byGroup = new LinkedHashMap<String, Map<TopicPartition, OffsetAndMetadata>>();
        plan.forEach(each -> byGroup.computeIfAbsent(each.group(), group -> new HashMap<>())
                .put(new TopicPartition(each.topic(), each.partition()), new OffsetAndMetadata(each.newOffset())));
        return CallResults.collect(
                        "Groups reset",
                        byGroup.keySet(),
                        group -> admin.groups().alterOffsets(group, requireNonNull(byGroup.get(group))))
                .failures();
    }
}
