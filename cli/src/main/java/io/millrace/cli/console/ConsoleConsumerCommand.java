package io.millrace.cli.console;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.grpc.Deadline;
import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.PropertyValues;
import io.millrace.cli.console.TopicReader.Chunk;
import io.millrace.client.connection.Connection;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import io.millrace.v1.Boundary;
import io.millrace.v1.IsolationLevel;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Standard output carries records and nothing else. */
@Command(name = "console-consumer", description = "Prints a topic's records.")
public final class ConsoleConsumerCommand implements Callable<Integer> {
    private static final int OUTPUT_BUFFER_BYTES = 64 << 10;

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Mixin
    private Subscription subscription = new Subscription();

    @Option(
            names = "--offset",
            paramLabel = "OFFSET",
            description = "Where to start in the --partition: a number, earliest or latest (the default).")
    private @Nullable String offset;

    @Option(names = "--from-beginning", description = "Start at the first record, not at the end.")
    private boolean fromBeginning;

    @Option(names = "--max-messages", paramLabel = "N", description = "Stop after this many records.")
    private long maxMessages = -1;

    @Option(names = "--timeout-ms", paramLabel = "MS", description = "Stop when no record has come for this long.")
    private int timeoutMs = -1;

    @Option(
            names = {"--formatter-property", "--property"},
            paramLabel = "KEY=VALUE",
            description = "What is printed: print.timestamp, print.partition, print.offset, print.epoch,"
                    + " print.headers, print.key, print.value, key.separator, line.separator, headers.separator,"
                    + " null.literal.")
    private Map<String, String> formatterProperties = new HashMap<>();

    @Option(names = "--formatter-config", paramLabel = "FILE", description = "A file of such properties.")
    private @Nullable Path formatterConfig;

    @Option(names = "--group", hidden = true)
    private @Nullable String group;

    @Option(
            names = "--isolation-level",
            paramLabel = "LEVEL",
            description = "read_committed leaves out open and aborted transactions; the default is read_uncommitted.")
    private String isolationLevel = "read_uncommitted";

    private final AtomicLong printed = new AtomicLong();

    @Override
    public Integer call() throws InterruptedException {
        PropertyValues client = cluster.properties();
        checkOptions(client);
        var formatting = new PropertyValues(formatterConfig, formatterProperties);
        var printer = new RecordPrinter(formatting);
        formatting.warnOfUnread();
        Boundary reset = resetOf(client);
        IsolationLevel isolation = isolationOf(client);
        boolean mayCreate = client.flag("allow.auto.create.topics", true);
        try (Connection connection = cluster.connect(client, "default.api.timeout.ms");
                var reader =
                        new TopicReader(connection, subscription.sources(connection, mayCreate), reset, isolation)) {
            client.warnOfUnread();
            start(reader, reset);
            printAll(reader, printer);
        }
        return 0;
    }

    private void checkOptions(PropertyValues client) {
        subscription.check();
        require(
                group == null && client.find("group.id") == null,
                "Consumer groups are not supported; leave out --group and group.id to read every partition");
        require(offset == null || subscription.isOnePartition(), "--offset needs --partition");
        require(offset == null || !fromBeginning, "Choose one of --offset and --from-beginning");
        require(
                offset == null || offset.matches("(?i)earliest|latest|\\d{1,18}"),
                "--offset must be earliest, latest or a number from 0, not '" + offset + "'");
    }

    private IsolationLevel isolationOf(PropertyValues client) {
        String level = client.choice("isolation.level", isolationLevel, "read_uncommitted", "read_committed");
        return IsolationLevel.valueOf("ISOLATION_LEVEL_" + level.toUpperCase(Locale.ROOT));
    }

    private @Nullable Boundary resetOf(PropertyValues client) {
        String reset =
                client.choice("auto.offset.reset", fromBeginning ? "earliest" : "latest", "earliest", "latest", "none");
        require(!fromBeginning || reset.equals("earliest"), "--from-beginning needs auto.offset.reset=earliest");
        return reset.equals("none") ? null : boundaryNamed(reset);
    }

    private void start(TopicReader reader, @Nullable Boundary reset) {
        if (offset == null) {
            reader.startAt(reset == null ? Boundary.BOUNDARY_LATEST : reset);
        } else if (Character.isDigit(offset.charAt(0))) {
            reader.startAt(Long.parseLong(offset));
        } else {
            reader.startAt(boundaryNamed(offset));
        }
    }

    private void printAll(TopicReader reader, RecordPrinter printer) throws InterruptedException {
        // A hook, so that Ctrl-C gives the total too.
        var total = new Thread(() -> System.err.println("Processed a total of " + printed + " messages"));
        Runtime.getRuntime().addShutdownHook(total);
        // System.out would hide a closed pipe.
        var out = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), OUTPUT_BUFFER_BYTES);
        try {
            copy(reader, printer, out);
        } catch (IOException e) {
            if (!String.valueOf(e.getMessage()).contains("Broken pipe")) {
                throw new CommandFailure("Cannot write to standard output: " + e.getMessage());
            }
            Runtime.getRuntime().removeShutdownHook(total);
        }
    }

    private void copy(TopicReader reader, RecordPrinter printer, OutputStream out)
            throws IOException, InterruptedException {
        long patienceMs = timeoutMs < 0 ? Long.MAX_VALUE : timeoutMs;
        Deadline quiet = Deadline.after(patienceMs, MILLISECONDS);
        while (wantsMore()) {
            List<Chunk> chunks = reader.poll(Math.max(0, quiet.timeRemaining(MILLISECONDS)));
            long before = printed.get();
            for (Chunk chunk : chunks) {
                print(chunk, printer, out);
            }
            out.flush();
            if (printed.get() > before) {
                quiet = Deadline.after(patienceMs, MILLISECONDS);
            } else if (quiet.isExpired()) {
                return;
            }
        }
    }

    private void print(Chunk chunk, RecordPrinter printer, OutputStream out) throws IOException {
        for (RecordBatch batch : RecordBatches.in(chunk.batches())) {
            if (!chunk.aborted().admits(batch)) {
                continue;
            }
            if (!batch.isCrcValid()) {
                out.flush();
                throw new CommandFailure("The batch at offset " + batch.baseOffset() + " fails its CRC");
            }
            try (RecordCursor records = batch.records()) {
                while (wantsMore() && records.next()) {
                    if (records.offset() >= chunk.firstOffset()) {
                        printer.print(chunk.partition(), batch, records.toRecord(), out);
                        printed.incrementAndGet();
                    }
                }
            }
        }
    }

    private boolean wantsMore() {
        return maxMessages < 0 || printed.get() < maxMessages;
    }

    private static Boundary boundaryNamed(String name) {
        return Boundary.valueOf("BOUNDARY_" + name.toUpperCase(Locale.ROOT));
    }
}
