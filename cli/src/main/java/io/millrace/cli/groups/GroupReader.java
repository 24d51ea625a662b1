package io.millrace.cli.groups;

import io.millrace.cli.common.CallResults;
import io.millrace.cli.common.PartitionsSnapshot;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.client.internal.OffsetMessages;
import io.millrace.v1.DescribeGroupResponse;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Fetches the descriptions, committed offsets and end offsets of many groups. */
record GroupReader(Admin admin) {
    /** Leaves out those that do not exist. */
    Map<String, DescribeGroupResponse> describe(Collection<String> groups) {
        return CallResults.collect("Groups described", groups, admin.groups()::describe)
                .allIgnoring(Set.of(GroupRefusals.NO_SUCH_GROUP));
    }

    /** Leaves out the groups of another kind too, and reports those of {@code named} that it leaves out. */
    Map<String, DescribeGroupResponse> describe(
            GroupKind kind, Collection<String> groups, Set<String> named, GroupRefusals refusals) {
        Map<String, DescribeGroupResponse> found = describe(groups);
        for (String group : named) {
            DescribeGroupResponse each = found.get(group);
            if (each == null) {
                refusals.report("Group " + group + " not found. It does not exist; --list shows the groups that do.");
            } else if (!kind.covers(each.getGroup())) {
                refusals.report(kind.notCovered(group));
                found.remove(group);
            }
        }
        return found;
    }

    Map<String, Map<TopicPartition, OffsetAndMetadata>> commits(Collection<String> groups) {
        return CallResults.collect("Groups' offsets read", groups, admin.groups()::offsets)
                .all();
    }

    List<GroupReport> reports(Map<String, DescribeGroupResponse> groups, boolean needsOffsets) {
        Map<Integer, String> addresses = admin.cluster().describe().join().getBrokersList().stream()
                .collect(Collectors.toMap(
                        broker -> broker.getId(), broker -> broker.getHost() + ":" + broker.getPort()));
        // Committed offsets are read before end offsets, so that a busy group shows no negative lag.
        var commits = commits(needsOffsets ? groups.keySet() : Set.of());
        Map<TopicPartition, Long> ends =
                needsOffsets ? ends(partitionsOf(groups.values(), commits.values())) : Map.of();
        return groups.values().stream()
                .map(each -> GroupReport.of(
                        each,
                        addresses.getOrDefault(each.getGroup().getCoordinatorId(), "-"),
                        commits.getOrDefault(each.getGroup().getGroupId(), Map.of()),
                        ends))
                .toList();
    }

    private static Set<TopicPartition> partitionsOf(
            Collection<DescribeGroupResponse> groups, Collection<Map<TopicPartition, OffsetAndMetadata>> commits) {
        var partitions = new HashSet<TopicPartition>();
        commits.forEach(each -> partitions.addAll(each.keySet()));
        groups.stream()
                .flatMap(group -> group.getMembersList().stream())
                .forEach(member -> partitions.addAll(OffsetMessages.partitionsOf(member.getAssignedList())));
        return partitions;
    }

    /** Leaves out the partitions that have no leader, or are gone. */
    private Map<TopicPartition, Long> ends(Set<TopicPartition> partitions) {
        var layout = PartitionsSnapshot.ofNames(
                admin, partitions.stream().map(TopicPartition::topic).toList());
        List<TopicPartition> led = partitions.stream().filter(layout::hasLeader).toList();
        return CallResults.collect("Partitions asked", led, admin.partitions()::latestOffset)
                .allIgnoring(Set.of("UNKNOWN_TOPIC_OR_PARTITION", "LEADER_NOT_AVAILABLE"));
    }
}
