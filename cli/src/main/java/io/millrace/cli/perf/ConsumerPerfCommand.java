package io.millrace.cli.perf;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Progress;
import io.millrace.cli.console.RecordPoller;
import io.millrace.cli.console.SubscriptionOptions;
import io.millrace.client.consumer.ConsumerRecords;
import java.text.SimpleDateFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Like Kafka's, it counts whole polls, and so may read a few more records than it was asked to. */
@Command(name = "consumer-perf-test", description = "Reads records in a group, and reports their rate.")
public final class ConsumerPerfCommand implements Runnable {
    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Mixin
    private SubscriptionOptions subscription = new SubscriptionOptions();

    @Option(
            names = {"--num-records", "--messages"},
            paramLabel = "N",
            required = true,
            description = "How many records to read.")
    private long records;

    @Option(names = "--group", paramLabel = "ID", description = "The group to read in. Default: a new one.")
    private @Nullable String group;

    @Option(names = "--from-latest", description = "Start at the end, unless the group has an offset.")
    private boolean fromLatest;

    @Option(names = "--fetch-size", paramLabel = "BYTES", description = "max.partition.fetch.bytes. Default: 1048576.")
    private @Nullable Integer fetchBytes;

    @Option(
            names = "--timeout",
            arity = "0..1",
            fallbackValue = "10000",
            paramLabel = "MS",
            description = "Stop when no record has come for this long. Default: 10000.")
    private long timeoutMs = 10_000;

    @Option(names = "--show-detailed-stats", description = "Print a line for each interval, in place of the total.")
    private boolean isDetailed;

    @Option(names = "--reporting-interval", paramLabel = "MS", description = "Between those lines. Default: 5000.")
    private long intervalMs = 5_000;

    @Option(names = "--date-format", paramLabel = "PATTERN", description = "Default: yyyy-MM-dd HH:mm:ss:SSS.")
    private String datePattern = "yyyy-MM-dd HH:mm:ss:SSS";

    @Option(names = "--hide-header", description = "Leave out the line of headings.")
    private boolean hidesHeader;

    @Option(names = "--print-metrics", description = "Print a table of metrics at the end.")
    private boolean printsMetrics;

    /** Ignored: gRPC sizes its own window, and Kafka's tool reads on one thread whatever these say. */
    @Option(
            names = {"--socket-buffer-size", "--threads", "--num-fetch-threads"},
            hidden = true)
    List<Long> ignored = new ArrayList<>();

    @Option(names = "--new-consumer", hidden = true)
    boolean alsoIgnored;

    @Override
    public void run() {
        require(records > 0, "--num-records must be above 0");
        require(timeoutMs >= 0, "--timeout cannot be negative");
        require(intervalMs > 0, "--reporting-interval must be above 0");
        SimpleDateFormat dates = dateFormat();
        Map<String, String> properties = consumerProperties();
        try (RecordPoller poller = subscription.open(cluster, properties, null)) {
            if (!hidesHeader) {
                Output.println(isDetailed ? ReadReport.INTERVAL_HEADINGS : ReadReport.TOTAL_HEADINGS);
            }
            var report = new ReadReport(dates, poller::rebalanceMs);
            read(poller, report);
            Output.println(isDetailed ? report.endInterval() : report.total());
            if (printsMetrics) {
                Output.print(
                        report.metrics(properties.getOrDefault("client.id", "")).text());
            }
        }
    }

    private SimpleDateFormat dateFormat() {
        try {
            return new SimpleDateFormat(datePattern, Locale.ROOT);
        } catch (IllegalArgumentException e) {
            throw new CommandFailure("--date-format must be like yyyy-MM-dd HH:mm:ss: " + e.getMessage());
        }
    }

    private Map<String, String> consumerProperties() {
        Map<String, String> properties = cluster.clientProperties();
        if (group != null) {
            properties.put("group.id", group);
        }
        if (fetchBytes != null) {
            properties.put("max.partition.fetch.bytes", fetchBytes.toString());
        }
        if (fromLatest) {
            properties.put("auto.offset.reset", "latest");
        }
        properties.putIfAbsent(
                "group.id", "perf-consumer-" + ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE));
        properties.putIfAbsent("auto.offset.reset", "earliest");
        properties.putIfAbsent("client.id", "perf-consumer-client");
        // Kafka's tool does not check CRCs either, and the figures must be comparable.
        properties.putIfAbsent("check.crcs", "false");
        return properties;
    }

    private void read(RecordPoller poller, ReadReport report) {
        try (var progress = new Progress("Records read", records)) {
            while (report.records() < records) {
                if (isDetailed && report.intervalMs() >= intervalMs) {
                    Output.println(report.endInterval());
                }
                ConsumerRecords<byte[], byte[]> polled = poller.next(timeoutMs);
                if (polled == null) {
                    Output.println("WARNING: Exiting before consuming the expected number of records: timeout ("
                            + timeoutMs + " ms) exceeded. Raise --timeout to wait longer.");
                    return;
                }
                report.add(polled);
                progress.advance(polled.count());
            }
        }
    }
}
