package io.millrace.cli.console;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.Output;
import io.millrace.client.consumer.QueueConsumer;
import io.millrace.client.consumer.QueueRecord;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Standard output carries records and nothing else. A record is settled only once it has been flushed there. */
@Command(name = "console-share-consumer", description = "Prints a topic's records as a member of a share group.")
public final class ConsoleShareConsumerCommand implements Callable<Integer> {
    private static final String NAME = "console-share-consumer";
    private static final int MAX_UNSETTLED = 500;

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--topic", paramLabel = "NAME", required = true, description = "The topic to read.")
    private String topic = "";

    @Option(names = "--group", paramLabel = "ID", description = "The share group. Default: " + NAME + ".")
    private @Nullable String group;

    @Option(names = "--max-messages", paramLabel = "N", description = "Stop after this many records.")
    private long maxMessages = -1;

    @Option(names = "--timeout-ms", paramLabel = "MS", description = "Stop when no record has come for this long.")
    private long timeoutMs = -1;

    @Option(names = "--release", description = "Release the printed records instead of accepting them.")
    private boolean releases;

    @Option(names = "--reject", description = "Reject them instead.")
    private boolean rejects;

    @Mixin
    private FormatterOptions formatting = new FormatterOptions();

    @Option(names = "--reject-message-on-error", description = "Reject a record that cannot be shown, and go on.")
    private boolean rejectsErrors;

    @Option(names = "--enable-systest-events", hidden = true)
    private boolean announcesShutdown;

    private long processed;

    @Option(names = "--consumer-config", hidden = true)
    void consumerConfig(Path file) {
        cluster.useConfigFile(file);
    }

    @Override
    public Integer call() {
        require(!(releases && rejects), "Give --release or --reject, not both");
        MessageFormatter formatter = formatting.formatter();
        long limit = ConsoleConsumerCommand.unlimitedIfNegative(maxMessages);
        Map<String, String> properties = cluster.clientProperties();
        ConsoleConsumerCommand.putGroup(properties, group);
        properties.putIfAbsent("group.id", NAME);
        properties.putIfAbsent("client.id", NAME);
        // Each record that is taken and not printed loses one of its deliveries.
        properties.putIfAbsent("max.poll.records", String.valueOf(Math.max(1, Math.min(limit, MAX_UNSETTLED))));
        QueuePoller.awaitTopic(cluster, topic);
        var poller = new QueuePoller(properties, topic);
        return SignalGuard.run(() -> run(poller, formatter, limit), poller::stop);
    }

    private int run(QueuePoller poller, MessageFormatter formatter, long limit) {
        CopyOutcome outcome;
        try (poller) {
            outcome = CopyOutcome.of(() -> copy(poller, formatter, limit));
        }
        int exitCode = outcome.report(processed, poller.settlementFailure());
        if (announcesShutdown) {
            Output.println("shutdown_complete");
        }
        return exitCode;
    }

    private void copy(QueuePoller poller, MessageFormatter formatter, long limit) {
        while (processed < limit) {
            List<QueueRecord<byte[], byte[]>> records =
                    poller.next(ConsoleConsumerCommand.unlimitedIfNegative(timeoutMs));
            if (records.isEmpty()) {
                return;
            }
            print(poller.consumer(), records.subList(0, (int) Math.min(records.size(), limit - processed)), formatter);
        }
    }

    private void print(
            QueueConsumer<?, ?> consumer, List<QueueRecord<byte[], byte[]>> records, MessageFormatter formatter) {
        var written = new ArrayList<QueueRecord<?, ?>>();
        for (QueueRecord<byte[], byte[]> record : records) {
            String problem = RecordPrinter.write(
                    record.toConsumerRecord(), each -> formatter.format(each, record.deliveryCount()));
            if (problem == null) {
                written.add(record);
            } else {
                flushAndSettle(consumer, written);
                require(rejectsErrors, CommandErrors.sentence(problem) + " Reject it with --reject-message-on-error.");
                CommandErrors.report("Rejected: " + problem);
                consumer.reject(record);
                processed++;
            }
        }
        flushAndSettle(consumer, written);
    }

    private void flushAndSettle(QueueConsumer<?, ?> consumer, List<QueueRecord<?, ?>> written) {
        Output.flush();
        processed += written.size();
        // The close releases the last records. Released before it, they could come straight back and lose a delivery.
        if (!releases || processed != maxMessages) {
            written.forEach(releases ? consumer::release : rejects ? consumer::reject : consumer::accept);
        }
        written.clear();
    }
}
