package io.millrace.cli.console;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.PropertyValues;
import io.millrace.client.consumer.Consumer;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Standard output carries records and nothing else. */
@Command(name = "console-consumer", description = "Prints a topic's records.")
public final class ConsoleConsumerCommand implements Callable<Integer> {
    private static final String GROUP = "group.id";
    private static final String RESET = "auto.offset.reset";
    private static final String AUTO_COMMIT = "enable.auto.commit";

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Mixin
    private SubscriptionOptions subscription = new SubscriptionOptions();

    @Option(names = "--group", paramLabel = "ID", description = "Read in this group, and commit what is printed.")
    private @Nullable String group;

    @Option(names = "--partition", paramLabel = "N", description = "Read only this partition of the --topic.")
    private @Nullable Integer partition;

    @Option(
            names = "--offset",
            paramLabel = "OFFSET",
            description = "Where to start in the --partition: a number, earliest or latest (the default).")
    private @Nullable String offset;

    @Option(names = "--from-beginning", description = "Start at the first record, unless the group has an offset.")
    private boolean fromBeginning;

    @Option(names = "--max-messages", paramLabel = "N", description = "Stop after this many records.")
    private long maxMessages = -1;

    @Option(names = "--timeout-ms", paramLabel = "MS", description = "Stop when no record has come for this long.")
    private long timeoutMs = -1;

    @Option(
            names = "--isolation-level",
            paramLabel = "LEVEL",
            description = "read_committed leaves out open and aborted transactions; the default is read_uncommitted.")
    private @Nullable String isolationLevel;

    @Mixin
    private FormatterOptions formatting = new FormatterOptions();

    @Option(names = "--skip-message-on-error", description = "Report a record that cannot be shown, and go on.")
    private boolean skipsErrors;

    @Option(names = "--enable-systest-events", hidden = true)
    private boolean announcesShutdown;

    @Option(names = "--new-consumer", hidden = true)
    boolean ignored;

    @Override
    public Integer call() {
        checkStart();
        MessageFormatter formatter = formatting.formatter();
        Map<String, String> properties = consumerProperties();
        boolean commits = properties.containsKey(GROUP) && new PropertyValues(null, properties).flag(AUTO_COMMIT, true);
        properties.put(AUTO_COMMIT, String.valueOf(commits));
        RecordPoller poller = subscription.open(cluster, properties, partition);
        if (partition != null) {
            seek(poller.consumer());
        }
        var printer = new RecordPrinter(poller, formatter, commits, skipsErrors);
        return SignalGuard.run(() -> print(printer), poller::stop);
    }

    private void checkStart() {
        require(offset == null || partition != null, "--offset needs --partition");
        require(offset == null || !fromBeginning, "Choose one of --offset and --from-beginning");
        require(
                offset == null || offset.matches("(?i)earliest|latest|\\d{1,18}"),
                "--offset must be earliest, latest or a number from 0, not '" + offset + "'");
    }

    private Map<String, String> consumerProperties() {
        Map<String, String> properties = cluster.clientProperties();
        properties.putIfAbsent("client.id", "console-consumer");
        putGroup(properties, group);
        require(
                partition == null || !properties.containsKey(GROUP),
                "A group chooses its members' partitions; leave out --partition, or --group and group.id");
        if (fromBeginning) {
            String other = properties.put(RESET, "earliest");
            require(
                    other == null || other.strip().equalsIgnoreCase("earliest"),
                    "--from-beginning contradicts " + RESET + "=" + other + "; leave out one of them");
        }
        if (isolationLevel != null) {
            properties.put("isolation.level", isolationLevel);
        }
        return properties;
    }

    private void seek(Consumer<?, ?> consumer) {
        String start = offset == null ? (fromBeginning ? "earliest" : "latest") : offset.toLowerCase(Locale.ROOT);
        switch (start) {
            case "earliest" -> consumer.seekToBeginning(consumer.assignment());
            case "latest" -> consumer.seekToEnd(consumer.assignment());
            default -> consumer.assignment().forEach(only -> consumer.seek(only, Long.parseLong(start)));
        }
    }

    private int print(RecordPrinter printer) {
        int exitCode = printer.run(unlimitedIfNegative(maxMessages), unlimitedIfNegative(timeoutMs));
        if (announcesShutdown) {
            Output.println("shutdown_complete");
        }
        return exitCode;
    }

    static void putGroup(Map<String, String> properties, @Nullable String group) {
        if (group != null) {
            String other = properties.put(GROUP, group);
            require(
                    other == null || other.equals(group),
                    "--group is '" + group + "' but group.id is '" + other + "'; leave out one of them");
        }
        require(!properties.getOrDefault(GROUP, "none").isBlank(), "The group's id is empty; name one or leave it out");
    }

    static long unlimitedIfNegative(long limit) {
        return limit < 0 ? Long.MAX_VALUE : limit;
    }
}
