package io.millrace.cli.top;

import io.millrace.cli.logging.OneLine;
import io.millrace.cli.operations.ReportText;
import io.millrace.cli.top.TopReport.BrokerFigures;
import io.millrace.cli.top.TopReport.BrokerRow;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** Lays a report out as tables. Names come last in a row, so that long or wide ones move no figure. */
final class TopTables {
    private static final String BROKER_ROW = "%6s %11s %11s %10s %8s %11s %8s";
    private static final String TRAFFIC_ROW = "%11s %9s %11s %9s  %s";
    private static final String SHARD_ROW = "%6s %6s %6s %6s";
    private static final int MAX_PRINCIPAL_PADDING = 20;
    /** A table's heading, and the blank line above it. */
    private static final int LINES_PER_HEADING = 2;

    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("HH:mm:ss", Locale.ROOT).withZone(ZoneId.systemDefault());

    record Line(String text, boolean isHeading) {}

    private record Section(String heading, List<String> rows) {}

    private TopTables() {}

    /** At most {@code maxLines}. The tables share them evenly, and one with few rows leaves its share to the others. */
    static List<Line> lines(TopReport report, int maxLines) {
        List<Section> sections = List.of(brokers(report), topics(report), clients(report), shards(report));
        int[] shown = new int[sections.size()];
        int room = maxLines - 1 - LINES_PER_HEADING * sections.size();
        int longest = sections.stream()
                .mapToInt(section -> section.rows().size())
                .max()
                .orElse(0);
        for (int row = 0; row < longest; row++) {
            for (int i = 0; i < shown.length; i++) {
                if (row < sections.get(i).rows().size() && (room-- > 0 || row == 0)) {
                    shown[i]++;
                }
            }
        }
        var lines = new ArrayList<>(List.of(new Line(summary(report), false)));
        for (int i = 0; i < shown.length; i++) {
            Section section = sections.get(i);
            int hidden = section.rows().size() - shown[i];
            lines.add(new Line("", false));
            lines.add(new Line(section.heading() + (hidden > 0 ? "  (" + hidden + " more)" : ""), true));
            section.rows().subList(0, shown[i]).forEach(row -> lines.add(new Line(OneLine.of(row), false)));
        }
        return lines.subList(0, Math.min(maxLines, lines.size()));
    }

    private static String summary(TopReport report) {
        long measured = report.brokers().stream()
                .filter(broker -> broker.load() != null)
                .count();
        return "%s  in %s/s  out %s/s  on %s%s"
                .formatted(
                        TIME.format(Instant.ofEpochMilli(report.timeMs())),
                        bytes(report.perSecond().producedBytes()),
                        bytes(report.perSecond().fetchedBytes()),
                        report.complete() ? "" : measured + " of ",
                        ReportText.count(report.brokers().size(), "broker"));
    }

    /** Those without figures come first, so that a small terminal shows them. */
    private static Section brokers(TopReport report) {
        return new Section(
                BROKER_ROW.formatted("BROKER", "IN/s", "OUT/s", "REQUESTS/s", "ERRORS/s", "CONNECTIONS", "IO-QUEUE"),
                report.brokers().stream()
                        .sorted(Comparator.comparing(broker -> broker.load() != null))
                        .map(TopTables::brokerRow)
                        .toList());
    }

    private static String brokerRow(BrokerRow broker) {
        BrokerFigures load = broker.load();
        if (load != null) {
            return BROKER_ROW.formatted(
                    broker.id(),
                    bytes(load.perSecond().producedBytes()),
                    bytes(load.perSecond().fetchedBytes()),
                    count(load.requestsPerSecond()),
                    count(load.errorsPerSecond()),
                    load.connections(),
                    load.queuedIoTasks());
        }
        String state = switch (broker.state()) {
            case UP -> "Up. Its rates follow in the next interval";
            case DOWN -> "Down. " + broker.failure();
            case NO_ANSWER -> String.valueOf(broker.failure());
            case OLD_RELEASE -> "Old release. " + broker.failure();
        };
        return "%6s  %s".formatted(broker.id(), state);
    }

    private static Section topics(TopReport report) {
        return traffic(
                "TOPIC",
                report.topics().stream()
                        .map(topic -> trafficRow(topic.perSecond(), topic.topic()))
                        .toList());
    }

    private static Section clients(TopReport report) {
        int longest = report.clients().stream()
                .mapToInt(client -> client.principal().length())
                .reduce("PRINCIPAL".length(), Math::max);
        String names = "%-" + Math.min(longest, MAX_PRINCIPAL_PADDING) + "s  %s";
        return traffic(
                names.formatted("PRINCIPAL", "CLIENT-ID"),
                report.clients().stream()
                        .map(client -> trafficRow(
                                client.perSecond(),
                                names.formatted(
                                        client.principal(), client.clientId().isEmpty() ? "-" : client.clientId())))
                        .toList());
    }

    private static Section shards(TopReport report) {
        return new Section(
                SHARD_ROW.formatted("BROKER", "SHARD", "BUSY", "QUEUE"),
                report.shards().stream()
                        .map(shard -> SHARD_ROW.formatted(
                                shard.broker(),
                                shard.shard(),
                                Math.round(100 * shard.busy()) + "%",
                                shard.queuedTasks()))
                        .toList());
    }

    private static Section traffic(String names, List<String> rows) {
        return new Section(
                TRAFFIC_ROW.formatted("IN/s", "REC-IN/s", "OUT/s", "REC-OUT/s", names),
                rows.isEmpty() ? List.of(" No traffic") : rows);
    }

    private static String trafficRow(TrafficRates rates, String names) {
        return TRAFFIC_ROW.formatted(
                bytes(rates.producedBytes()),
                count(rates.producedRecords()),
                bytes(rates.fetchedBytes()),
                count(rates.fetchedRecords()),
                names);
    }

    private static String bytes(double rate) {
        return ReportText.bytes(Math.round(rate));
    }

    /** A rare event must not round to 0. */
    private static String count(double rate) {
        return String.format(Locale.ROOT, rate > 0 && rate < 10 ? "%.1f" : "%.0f", rate);
    }
}
