package io.millrace.cli.operations;

import io.millrace.cli.common.Table;
import io.millrace.cli.common.Table.Column;
import io.millrace.cli.logging.OneLine;
import io.millrace.v1.BrokerShare;
import io.millrace.v1.DescribeBalanceResponse;
import io.millrace.v1.ReplicaMove;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The balancer's plan and each broker's counts. The component names are the keys of --json. */
record BalanceReport(
        boolean enabled,
        boolean evening,
        int plannedCount,
        List<Move> planned,
        boolean partial,
        int underWayCount,
        List<Move> underWay,
        List<String> holds,
        List<BrokerRow> brokers) {

    record Move(
            String topic,
            int partition,
            List<Integer> from,
            List<Integer> to,
            @Nullable Long bytes,
            String reason) {
        static Move of(ReplicaMove move) {
            return new Move(
                    move.getTopic(),
                    move.getPartition(),
                    move.getFromList(),
                    move.getToList(),
                    move.hasBytes() ? move.getBytes() : null,
                    move.getReason());
        }
    }

    record BrokerRow(int id, @Nullable String rack, boolean live, boolean draining, int replicas, int leaders) {
        static BrokerRow of(BrokerShare share) {
            return new BrokerRow(
                    share.getId(),
                    share.hasRack() ? share.getRack() : null,
                    !share.getFenced(),
                    share.getDraining(),
                    share.getReplicaCount(),
                    share.getLeaderCount());
        }
    }

    static BalanceReport of(DescribeBalanceResponse plan) {
        return new BalanceReport(
                plan.getEnabled(),
                plan.getEvening(),
                plan.getPlannedTotal(),
                plan.getPlannedList().stream().map(Move::of).toList(),
                plan.getPartial(),
                plan.getUnderWayTotal(),
                plan.getUnderWayList().stream().map(Move::of).toList(),
                plan.getHoldsList(),
                plan.getBrokersList().stream().map(BrokerRow::of).toList());
    }

    List<String> lines() {
        var lines = new ArrayList<String>();
        lines.add("The balancer is " + (enabled ? "on" : "off") + (evening ? "; a rebalance is in progress." : "."));
        lines.add("");
        lines.addAll(plannedLines());
        addUnderWay(lines);
        holds.forEach(hold -> lines.add("Held back: " + hold));
        lines.add("");
        var table = table("BROKER", "RACK", "STATE", "REPLICAS", "LEADERS");
        for (BrokerRow each : brokers) {
            String state = (each.live() ? "live" : "down") + (each.draining() ? ",draining" : "");
            table.row(
                    each.id(),
                    each.rack() == null ? null : OneLine.of(each.rack()),
                    state,
                    each.replicas(),
                    each.leaders());
        }
        addRows(lines, table, 0);
        return lines;
    }

    List<String> plannedLines() {
        if (plannedCount == 0) {
            return List.of("No moves are planned.");
        }
        var lines = new ArrayList<String>();
        lines.add(ReportText.count(plannedCount, "move") + " planned" + (partial ? ", and more will follow:" : ":"));
        var table = table("TOPIC", "PARTITION", "FROM", "TO", "BYTES", "REASON");
        planned.forEach(move -> table.row(
                move.topic(),
                move.partition(),
                ReportText.ids(move.from()),
                ReportText.ids(move.to()),
                move.bytes(),
                move.reason()));
        addRows(lines, table, plannedCount - planned.size());
        return lines;
    }

    private void addUnderWay(List<String> lines) {
        if (underWayCount > 0) {
            lines.add(ReportText.count(underWayCount, "move") + " under way:");
            var table = table("TOPIC", "PARTITION", "FROM", "TO", "REASON");
            underWay.forEach(move -> table.row(
                    move.topic(),
                    move.partition(),
                    ReportText.ids(move.from()),
                    ReportText.ids(move.to()),
                    move.reason()));
            addRows(lines, table, underWayCount - underWay.size());
        }
    }

    private static Table table(String... headings) {
        return Table.spaced(
                Stream.of(headings).map(heading -> Column.atLeast(0, heading)).toList());
    }

    private static void addRows(List<String> lines, Table table, int leftOut) {
        table.text().lines().map(String::stripTrailing).forEach(lines::add);
        if (leftOut > 0) {
            lines.add("and " + leftOut + " more");
        }
    }
}
