package io.millrace.cli.console;

import com.google.protobuf.ByteString;
import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.PropertyValues;
import io.millrace.cli.console.Backlog.Entry;
import io.millrace.client.connection.Connection;
import io.millrace.v1.Acks;
import io.millrace.v1.Compression;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Exits with 0 only if every line was acknowledged. */
@Command(name = "console-producer", description = "Writes each line of standard input as a record.")
public final class ConsoleProducerCommand implements Callable<Integer> {
    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--topic", paramLabel = "NAME", required = true, description = "The topic to write to.")
    private String topic = "";

    @Option(
            names = {"--reader-property", "--property"},
            paramLabel = "KEY=VALUE",
            description = "How lines are read: parse.key, key.separator, parse.headers, headers.delimiter,"
                    + " headers.separator, headers.key.separator, null.marker, ignore.error.")
    private Map<String, String> readerProperties = new HashMap<>();

    @Option(names = "--reader-config", paramLabel = "FILE", description = "A file of such properties.")
    private @Nullable Path readerConfig;

    @Option(
            names = "--compression-codec",
            arity = "0..1",
            fallbackValue = "gzip",
            paramLabel = "CODEC",
            description = "none, gzip, snappy, lz4 or zstd; alone, it means gzip.")
    private String codec = "none";

    @Option(names = "--request-required-acks", paramLabel = "ACKS", description = "all (the default) or 1.")
    private String acks = "all";

    @Option(names = "--sync", description = "Write one record at a time.")
    private boolean sync;

    /** Kafka's tuning, accepted so that its command lines work. Batches here size themselves. */
    @Option(
            names = {
                "--batch-size",
                "--max-block-ms",
                "--max-memory-bytes",
                "--max-partition-memory-bytes",
                "--message-send-max-retries",
                "--metadata-expiry-ms",
                "--request-timeout-ms",
                "--retry-backoff-ms",
                "--socket-buffer-size",
                "--timeout"
            },
            hidden = true)
    List<Long> tuning = new ArrayList<>();

    @Override
    public Integer call() throws InterruptedException {
        PropertyValues client = cluster.properties();
        var reading = new PropertyValues(readerConfig, readerProperties);
        var parser = new LineParser(reading);
        reading.warnOfUnread();
        ProduceRequest template = requestTemplate(client);
        boolean isIdempotent = client.flag("enable.idempotence", true) && template.getAcks() == Acks.ACKS_ALL;
        try (Connection connection = cluster.connect(client, "delivery.timeout.ms")) {
            client.warnOfUnread();
            var writer = new TopicWriter(connection, template, isIdempotent);
            copyInput(parser, writer);
            return writer.hasLostRecords() ? CommandFailure.FAILED : 0;
        }
    }

    private ProduceRequest requestTemplate(PropertyValues client) {
        String chosenCodec = client.choice("compression.type", codec, "none", "gzip", "snappy", "lz4", "zstd");
        String chosenAcks = client.choice("acks", acks, "all", "-1", "1", "0");
        return ProduceRequest.newBuilder()
                .setTopic(topic)
                .setCompression(Compression.valueOf("COMPRESSION_" + chosenCodec.toUpperCase(Locale.ROOT)))
                .setAcks(chosenAcks.equals("1") || chosenAcks.equals("0") ? Acks.ACKS_LEADER : Acks.ACKS_ALL)
                .build();
    }

    private void copyInput(LineParser parser, TopicWriter writer) throws InterruptedException {
        var backlog = new Backlog();
        var reading = new FutureTask<Void>(() -> {
            readInput(parser, backlog);
            return null;
        });
        var reader = new Thread(reading, "input");
        reader.setDaemon(true);
        reader.start();
        for (List<Entry> entries = backlog.takeAll(); !entries.isEmpty(); entries = backlog.takeAll()) {
            if (sync) {
                entries.forEach(entry -> writer.write(List.of(entry)));
            } else {
                writer.write(entries);
            }
        }
        try {
            reading.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof CommandFailure failure ? failure : new IllegalStateException(e);
        }
    }

    @SuppressWarnings("SystemConsoleNull") // On Java 17 and 25 it is null unless there is a terminal.
    private static void readInput(LineParser parser, Backlog backlog) throws InterruptedException {
        var lines = new Lines(System.in);
        boolean isTyped = System.console() != null;
        try {
            while (true) {
                if (isTyped) {
                    System.err.print(">");
                }
                ByteString line = lines.next();
                if (line == null) {
                    return;
                }
                NewRecord.Builder record = parser.parse(line).setTimestampMs(System.currentTimeMillis());
                backlog.add(new Entry(lines.number(), record.build()));
            }
        } catch (IOException e) {
            throw new CommandFailure("Stopped at line " + lines.number() + ": " + e.getMessage());
        } finally {
            backlog.end();
        }
    }
}
