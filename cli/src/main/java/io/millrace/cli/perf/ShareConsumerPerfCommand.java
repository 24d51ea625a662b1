package io.millrace.cli.perf;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Progress;
import io.millrace.cli.console.QueuePoller;
import io.millrace.client.consumer.QueueRecord;
import java.text.SimpleDateFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Like Kafka's, it counts whole polls, and so may accept a few more records than it was asked to. */
@Command(name = "share-consumer-perf-test", description = "Accepts records in a share group, and reports their rate.")
public final class ShareConsumerPerfCommand implements Runnable {
    private static final int MAX_THREADS = 1_000;

    private record Member(int number, String clientId, QueuePoller poller, ReadReport report) {}

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--topic", paramLabel = "NAME", required = true, description = "The topic to read.")
    private String topic = "";

    @Option(names = "--group", paramLabel = "ID", description = "The share group. Default: perf-share-consumer.")
    private @Nullable String group;

    @Option(names = "--threads", paramLabel = "N", description = "How many members read. Default: 1.")
    private int threads = 1;

    @Mixin
    private ReadOptions options = new ReadOptions();

    @Option(names = "--show-consumer-stats", description = "Also print each member's total.")
    private boolean showsMembers;

    /** Ignored: gRPC sizes its own window. */
    @Option(names = "--socket-buffer-size", hidden = true)
    long ignored;

    private final List<Member> members = new ArrayList<>();
    private final AtomicLong accepted = new AtomicLong();

    @Override
    public void run() {
        options.check();
        require(threads >= 1 && threads <= MAX_THREADS, "--threads must be from 1 to " + MAX_THREADS);
        SimpleDateFormat dates = options.dateFormat();
        Map<String, String> properties = options.clientProperties(cluster, group);
        properties.putIfAbsent("group.id", "perf-share-consumer");
        // Kafka's default, so that the figures are comparable.
        properties.putIfAbsent("max.poll.records", "500");
        String clientId = properties.getOrDefault("client.id", "perf-share-consumer-client");
        QueuePoller.awaitTopic(cluster, topic);
        if (!options.hidesHeader) {
            Output.println(ReadReport.SHARE_HEADINGS);
        }
        var total = new ReadReport(dates, () -> 0);
        for (int number = 1; number <= threads; number++) {
            String id = threads == 1 ? clientId : clientId + "-" + number;
            properties.put("client.id", id);
            members.add(new Member(
                    number, id, new QueuePoller(properties, topic), new ReadReport(options.dateFormat(), () -> 0)));
        }
        readAll();
        members.forEach(member -> total.add(member.report()));
        print(total);
    }

    private void readAll() {
        try (var progress = new Progress("Records accepted", options.records)) {
            CompletableFuture.allOf(members.stream()
                            .map(member -> CompletableFuture.runAsync(
                                            () -> read(member, progress),
                                            task -> new Thread(task, member.clientId()).start())
                                    .whenComplete((done, failure) -> {
                                        if (failure != null) {
                                            stopAll();
                                        }
                                    }))
                            .toArray(CompletableFuture<?>[]::new))
                    .join();
        }
    }

    private void read(Member member, Progress progress) {
        ReadReport report = member.report();
        try (QueuePoller poller = member.poller()) {
            for (var polled = poller.next(options.timeoutMs);
                    !polled.isEmpty();
                    polled = poller.next(options.timeoutMs)) {
                report.add(polled.stream().map(QueueRecord::toConsumerRecord).toList());
                polled.forEach(poller.consumer()::accept);
                progress.advance(polled.size());
                if (accepted.addAndGet(polled.size()) >= options.records) {
                    stopAll();
                } else if (options.isDetailed && report.intervalMs() >= options.intervalMs) {
                    printInterval(member);
                }
            }
        }
        if (options.isDetailed) {
            printInterval(member);
        }
    }

    private void stopAll() {
        members.forEach(member -> member.poller().stop());
    }

    private static void printInterval(Member member) {
        Output.println(member.report().endShareInterval() + " for share consumer " + member.number());
    }

    private void print(ReadReport total) {
        if (total.records() < options.records) {
            options.warnOfTimeout();
        }
        if (showsMembers) {
            members.forEach(member ->
                    Output.println("Share consumer " + member.number() + " having client id " + member.clientId()
                            + " consumption metrics- " + member.report().shareTotal()));
        }
        Output.println(total.shareTotal());
        if (options.printsMetrics) {
            members.forEach(member -> Output.print(member.report()
                    .metrics("consumer-share-fetch-manager-metrics:", member.clientId())
                    .text()));
        }
        for (Member member : members) {
            String failure = member.poller().settlementFailure();
            if (failure != null) {
                throw new CommandFailure(failure);
            }
        }
    }
}
