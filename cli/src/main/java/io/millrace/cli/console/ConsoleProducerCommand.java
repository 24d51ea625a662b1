package io.millrace.cli.console;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.PropertyValues;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerBuilder;
import io.millrace.client.serialization.Serde;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Exits with 0 only if every line was acknowledged. */
@Command(name = "console-producer", description = "Writes each line of standard input as a record.")
public final class ConsoleProducerCommand implements Callable<Integer> {
    private static final Duration DELIVERY_TIMEOUT = Duration.ofSeconds(30);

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

    @Option(names = "--line-reader", hidden = true)
    private @Nullable String lineReader;

    @Option(names = "--sync", description = "Write one record at a time.")
    private boolean sync;

    @Mixin
    private ProducerOptions tuning = new ProducerOptions();

    @Override
    public Integer call() {
        require(
                lineReader == null || lineReader.matches("(org\\.apache\\.)?kafka\\.tools\\.(.*\\$)?LineMessageReader"),
                "--line-reader cannot load " + lineReader + "; shape the lines with --reader-property instead");
        require(
                !cluster.clientProperties().containsKey("transactional.id"),
                "The console producer writes no transactions; leave out transactional.id");
        var reading = new PropertyValues(readerConfig, readerProperties);
        var parser = new LineParser(topic, reading);
        reading.warnOfUnread();
        ProducerBuilder<byte[], byte[]> builder = cluster.configure(Producer.builder(Serde.bytes(), Serde.bytes())
                .clientId("console-producer")
                .deliveryTimeout(DELIVERY_TIMEOUT)
                .maxBlock(DELIVERY_TIMEOUT));
        tuning.applyTo(builder);
        var sender = new LineSender(new Lines(System.in), parser, builder.build(), sync);
        return SignalGuard.run(sender::run, sender::stop);
    }
}
