package io.millrace.cli.groups;

import static io.millrace.cli.common.Table.Column.atLeast;
import static io.millrace.cli.common.Table.Column.fixed;

import io.millrace.cli.groups.GroupReport.Member;
import io.millrace.cli.groups.GroupReport.Position;
import io.millrace.client.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The three views of --describe, with Kafka's columns and widths. */
record GroupTables(GroupReport group, boolean isVerbose) {
    String offsets() {
        return new TableColumns<Position>()
                .add(atLeast(15, "GROUP"), row -> group.group())
                .add(atLeast(15, "TOPIC"), Position::topic)
                .add(fixed(10, "PARTITION"), Position::partition)
                .addIf(isVerbose, fixed(15, "LEADER-EPOCH"), Position::leaderEpoch)
                .add(fixed(15, "CURRENT-OFFSET"), Position::currentOffset)
                .add(fixed(15, "LOG-END-OFFSET"), Position::logEndOffset)
                .add(fixed(15, "LAG"), Position::lag)
                .add(atLeast(15, "CONSUMER-ID"), Position::consumerId)
                .add(atLeast(15, "HOST"), Position::host)
                .add(fixed(0, "CLIENT-ID"), Position::clientId)
                .textOf(group.offsets());
    }

    String members() {
        List<Member> members = group.members();
        boolean hasStatic = members.stream().anyMatch(member -> member.instanceId() != null);
        boolean isMixed = members.stream().map(Member::classic).distinct().count() > 1;
        return new TableColumns<Member>()
                .add(atLeast(15, "GROUP"), row -> group.group())
                .add(atLeast(15, "CONSUMER-ID"), Member::consumerId)
                .addIf(hasStatic, atLeast(17, "GROUP-INSTANCE-ID"), Member::instanceId)
                .add(atLeast(15, "HOST"), Member::host)
                .add(atLeast(15, "CLIENT-ID"), Member::clientId)
                .add(
                        fixed(isVerbose ? 15 : 16, "#PARTITIONS"),
                        row -> row.assignment().size())
                .addIf(isVerbose, fixed(15, "CURRENT-EPOCH"), Member::epoch)
                .addIf(isVerbose, atLeast(20, "CURRENT-ASSIGNMENT"), row -> listed(row.assignment()))
                .addIf(isVerbose, fixed(15, "TARGET-EPOCH"), row -> group.epoch())
                .addIf(isVerbose, atLeast(20, "TARGET-ASSIGNMENT"), row -> listed(row.targetAssignment()))
                .addIf(isVerbose && isMixed, fixed(0, "UPGRADED"), row -> !row.classic())
                .textOf(members);
    }

    /** The coordinator computes the target assignment when it bumps the group epoch, so the two epochs are equal. */
    String state() {
        return new TableColumns<GroupReport>()
                .add(atLeast(15, "GROUP"), GroupReport::group)
                .add(atLeast(25, "COORDINATOR (ID)"), row -> row.coordinator() + "  (" + row.coordinatorId() + ")")
                .add(atLeast(20, "ASSIGNMENT-STRATEGY"), GroupReport::assignor)
                .add(fixed(20, "STATE"), GroupReport::state)
                .addIf(isVerbose, fixed(15, "GROUP-EPOCH"), GroupReport::epoch)
                .addIf(isVerbose, fixed(25, "TARGET-ASSIGNMENT-EPOCH"), GroupReport::epoch)
                .add(fixed(0, "#MEMBERS"), row -> row.members().size())
                .textOf(List.of(group));
    }

    /** As in {@code a:0,1;b:0}. */
    static String listed(List<TopicPartition> partitions) {
        Map<String, String> byTopic = partitions.stream()
                .collect(Collectors.groupingBy(
                        TopicPartition::topic,
                        TreeMap::new,
                        Collectors.mapping(each -> String.valueOf(each.partition()), Collectors.joining(","))));
        return byTopic.entrySet().stream()
                .map(topic -> topic.getKey() + ":" + topic.getValue())
                .collect(Collectors.joining(";"));
    }
}
