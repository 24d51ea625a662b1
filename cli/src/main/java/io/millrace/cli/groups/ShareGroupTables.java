package io.millrace.cli.groups;

import static io.millrace.cli.common.Table.Column.atLeast;
import static io.millrace.cli.common.Table.Column.fixed;

import io.millrace.cli.groups.ShareGroupReport.Member;
import io.millrace.cli.logging.OneLine;
import java.util.List;

/** The three views of a share group's --describe, with Kafka's columns, widths and messages. */
record ShareGroupTables(ShareGroupReport group, boolean isVerbose) {
    String offsets() {
        if (group.offsets().isEmpty()) {
            return note("has no offset information");
        }
        return "\n"
                + new TableColumns<SharePartitionReport>()
                        .add(atLeast(15, "GROUP"), row -> group.group())
                        .add(atLeast(15, "TOPIC"), SharePartitionReport::topic)
                        .add(fixed(10, "PARTITION"), SharePartitionReport::partition)
                        .addIf(isVerbose, fixed(13, "LEADER-EPOCH"), SharePartitionReport::leaderEpoch)
                        .add(fixed(13, "START-OFFSET"), SharePartitionReport::startOffset)
                        .add(fixed(0, "LAG"), SharePartitionReport::lag)
                        .textOf(group.offsets());
    }

    String members() {
        if (group.members().isEmpty()) {
            return note("has no active members");
        }
        return "\n"
                + new TableColumns<Member>()
                        .add(atLeast(15, "GROUP"), row -> group.group())
                        .add(atLeast(15, "CONSUMER-ID"), Member::consumerId)
                        .add(atLeast(15, "HOST"), Member::host)
                        .add(atLeast(15, "CLIENT-ID"), Member::clientId)
                        .add(fixed(12, "#PARTITIONS"), row -> row.assignment().size())
                        .addIf(isVerbose, fixed(13, "MEMBER-EPOCH"), Member::epoch)
                        .add(fixed(0, "ASSIGNMENT"), row -> GroupTables.listed(row.assignment()))
                        .textOf(group.members());
    }

    String state() {
        return (group.members().isEmpty() ? note("has no active members") : "") + "\n"
                + new TableColumns<ShareGroupReport>()
                        .add(atLeast(15, "GROUP"), ShareGroupReport::group)
                        .add(
                                atLeast(25, "COORDINATOR (ID)"),
                                row -> row.coordinator() + "  (" + row.coordinatorId() + ")")
                        .add(fixed(15, "STATE"), ShareGroupReport::state)
                        .addIf(isVerbose, fixed(12, "GROUP-EPOCH"), ShareGroupReport::epoch)
                        .addIf(isVerbose, fixed(17, "ASSIGNMENT-EPOCH"), ShareGroupReport::epoch)
                        .add(fixed(0, "#MEMBERS"), row -> row.members().size())
                        .textOf(List.of(group));
    }

    private String note(String fact) {
        return "\nShare group '" + OneLine.of(group.group()) + "' " + fact + ".\n";
    }
}
