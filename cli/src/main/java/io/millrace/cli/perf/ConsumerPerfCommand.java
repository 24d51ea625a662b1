package io.millrace.cli.perf;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Progress;
import io.millrace.cli.console.RecordPoller;
import io.millrace.cli.console.SubscriptionOptions;
import io.millrace.client.consumer.ConsumerRecords;
import java.text.SimpleDateFormat;
import java.util.ArrayList;
import java.util.List;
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

    @Mixin
    private ReadOptions options = new ReadOptions();

    @Option(names = "--group", paramLabel = "ID", description = "The group to read in. Default: a new one.")
    private @Nullable String group;

    @Option(names = "--from-latest", description = "Start at the end, unless the group has an offset.")
    private boolean fromLatest;

    /** Ignored: gRPC sizes its own window, and Kafka's tool reads on one thread whatever these say. */
    @Option(
            names = {"--socket-buffer-size", "--threads", "--num-fetch-threads"},
            hidden = true)
    List<Long> ignored = new ArrayList<>();

    @Option(names = "--new-consumer", hidden = true)
    boolean alsoIgnored;

    @Override
    public void run() {
        options.check();
        SimpleDateFormat dates = options.dateFormat();
        Map<String, String> properties = consumerProperties();
        try (RecordPoller poller = subscription.open(cluster, properties, null)) {
            if (!options.hidesHeader) {
                Output.println(options.isDetailed ? ReadReport.INTERVAL_HEADINGS : ReadReport.TOTAL_HEADINGS);
            }
            var report = new ReadReport(dates, poller::rebalanceMs);
            read(poller, report);
            Output.println(options.isDetailed ? report.endInterval() : report.total());
            if (options.printsMetrics) {
                Output.print(report.metrics("consumer-fetch-manager-metrics:", properties.getOrDefault("client.id", ""))
                        .text());
            }
        }
    }

    private Map<String, String> consumerProperties() {
        Map<String, String> properties = options.clientProperties(cluster, group);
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
        try (var progress = new Progress("Records read", options.records)) {
            while (report.records() < options.records) {
                if (options.isDetailed && report.intervalMs() >= options.intervalMs) {
                    Output.println(report.endInterval());
                }
                ConsumerRecords<byte[], byte[]> polled = poller.next(options.timeoutMs);
                if (polled == null) {
                    options.warnOfTimeout();
                    return;
                }
                report.add(polled);
                progress.advance(polled.count());
            }
        }
    }
}
