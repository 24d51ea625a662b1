package io.millrace.cli.groups;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.CallResults;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Table.Column;
import io.millrace.client.MillraceException;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.v1.DescribeGroupResponse;
import io.millrace.v1.QueuePartition;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** Implements --reset-offsets and --delete-offsets for one share group. */
record ShareOffsetActions(Admin admin, String group) {
    /** Returns the new offsets. A group that does not exist is created. */
    List<NewOffset> reset(ResetPlanner planner, boolean executes) {
        require(planner.covers(group), "No reset plan for group " + group + " found.");
        List<NewOffset> plan = planner.planFrom(admin, Map.of(group, startOffsets()));
        if (executes) {
            var offsets = new TreeMap<TopicPartition, Long>();
            plan.forEach(each -> offsets.put(new TopicPartition(each.topic(), each.partition()), each.newOffset()));
            CommandErrors.awaitChange(admin.queues().resetOffsets(group, offsets));
        }
        return plan;
    }

    void delete(Set<String> topics, GroupRefusals refusals) {
        Map<String, MillraceException> failures = CallResults.collect(
                        "Topics done", topics, topic -> admin.queues().deleteOffsets(group, List.of(topic)))
                .failures();
        Optional<MillraceException> ofGroup =
                failures.values().stream().filter(GroupRefusals::covers).findFirst();
        if (ofGroup.isPresent()) {
            refusals.report(GroupRefusals.reason(ofGroup.get()));
        }
        Output.print("\n"
                + new TableColumns<String>()
                        .add(Column.atLeast(15, "TOPIC"), topic -> topic)
                        .add(Column.fixed(0, "STATUS"), topic -> GroupDeletion.status(failures.get(topic)))
                        .textOf(List.copyOf(topics)));
        GroupDeletion.throwFault(failures.values());
    }

    private Map<TopicPartition, OffsetAndMetadata> startOffsets() {
        var offsets = new TreeMap<TopicPartition, OffsetAndMetadata>();
        DescribeGroupResponse found =
                new GroupReader(admin).describe(List.of(group)).get(group);
        if (found != null) {
            require(GroupKind.SHARE.covers(found.getGroup()), GroupKind.SHARE.notCovered(group));
            require(
                    GroupLabels.isEmpty(found.getGroup()),
                    "Share group '" + group + "' is not empty. Stop its members first.");
            for (QueuePartition each : admin.queues().describe(group).join()) {
                offsets.put(
                        new TopicPartition(each.getTopic(), each.getPartition()),
                        new OffsetAndMetadata(each.getStartOffset()));
            }
        }
        return offsets;
    }
}
