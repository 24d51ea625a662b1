package io.millrace.cli.common;

import io.millrace.client.connection.BrokerAddress;
import io.millrace.client.connection.Connection;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options by which a tool reaches a cluster. */
public final class ClusterOptions {
    private static final int DEFAULT_TIMEOUT_MS = 30_000;

    @Spec(Spec.Target.MIXEE)
    @SuppressWarnings("NullAway.Init") // Set by picocli.
    private CommandSpec command;

    @Option(
            names = {"--bootstrap-server", "--bootstrap-servers", "--broker-list"},
            paramLabel = "HOST:PORT,...",
            description = "Brokers to try. Required.")
    private @Nullable String bootstrap;

    @Option(names = "--zookeeper", hidden = true)
    private @Nullable String zookeeper;

    @Option(
            names = {"--command-config", "--producer.config", "--consumer.config"},
            paramLabel = "FILE",
            description = "A file of client properties.")
    private @Nullable Path configFile;

    @Option(
            names = {"--command-property", "--producer-property", "--consumer-property"},
            paramLabel = "KEY=VALUE",
            description = "A client property; it wins over the file.")
    private Map<String, String> given = new HashMap<>();

    /** The client properties. A tool calls this first, so that --zookeeper is reported before any other mistake. */
    public PropertyValues properties() {
        if (zookeeper != null) {
            throw new CommandFailure("Millrace has no ZooKeeper; name a broker instead: " + withoutZookeeper());
        }
        var properties = new PropertyValues(configFile, given);
        // Sending in the clear what was meant to be encrypted would be worse than not sending it.
        properties.choice("security.protocol", "plaintext", "plaintext");
        return properties;
    }

    /** The property named {@code timeoutKey} says how long each call may take, with its retries. */
    public Connection connect(PropertyValues properties, String timeoutKey) {
        String configured = properties.find("bootstrap.servers");
        String servers = bootstrap == null ? configured : bootstrap;
        if (servers == null) {
            throw new CommandFailure("--bootstrap-server is required, as in: --bootstrap-server localhost:9092");
        }
        var timeout = Duration.ofMillis(properties.positiveNumber(timeoutKey, DEFAULT_TIMEOUT_MS));
        try {
            return new Connection(BrokerAddress.parseList(servers), timeout);
        } catch (IllegalArgumentException e) {
            throw new CommandFailure("--bootstrap-server: " + e.getMessage());
        }
    }

    private String withoutZookeeper() {
        List<String> words =
                new ArrayList<>(command.commandLine().getParseResult().originalArgs());
        words.remove(command.name());
        int at = words.indexOf("--zookeeper");
        if (at >= 0) {
            words.subList(at, at + 2).clear();
        }
        words.removeIf(word -> word.startsWith("--zookeeper="));
        if (bootstrap == null) {
            String host = String.valueOf(zookeeper).replaceFirst("(:\\d+)?([,/].*)?$", "");
            words.addAll(0, List.of("--bootstrap-server", host + ":9092"));
        }
        return words.stream()
                .map(Shell::quote)
                .collect(Collectors.joining(" ", "kafka-" + command.name() + ".sh ", ""));
    }
}
