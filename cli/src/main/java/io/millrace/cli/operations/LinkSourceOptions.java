package io.millrace.cli.operations;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.PropertyValues;
import io.millrace.core.settings.files.PropertiesFile;
import io.millrace.v1.LinkOptions;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say what a link copies, and from where. */
final class LinkSourceOptions {
    @Option(
            names = "--source-bootstrap-server",
            paramLabel = "HOST:PORT,...",
            description = "Brokers of the cluster to copy from.")
    private @Nullable String servers;

    @Option(
            names = "--source-config",
            paramLabel = "FILE",
            description =
                    "Client properties for the source's TLS and SASL. Files that they name must be on every broker.")
    private @Nullable Path configFile;

    @Option(
            names = "--topic",
            paramLabel = "REGEX",
            description = "Copy only topics whose whole name matches. It can be repeated.")
    private List<String> patterns = new ArrayList<>();

    @Option(
            names = "--throttle",
            paramLabel = "BYTES",
            description = "The bytes a second that each broker copies; 0 for no limit.")
    private @Nullable Long throttle;

    /** Reads the config file, which may be a pipe, so call it once. */
    LinkOptions.Builder read() {
        var options = LinkOptions.newBuilder();
        if (servers != null) {
            options.setSourceBootstrapServers(servers);
        }
        if (configFile != null) {
            options.getSourceConfigBuilder().putAllProperties(PropertyValues.resolve(PropertiesFile.read(configFile)));
        }
        if (!patterns.isEmpty()) {
            // As in Kafka's tools, a comma means "or". One between braces belongs to a repeat.
            options.setTopicPattern(patterns.stream()
                    .map(pattern -> pattern.replace(" ", "").replaceAll(",(?![^{]*})", "|"))
                    .collect(Collectors.joining("|")));
        }
        if (throttle != null) {
            options.setThrottle(throttle);
        }
        return options;
    }

    /** Like {@link #read}, for a new link. */
    LinkOptions.Builder readWithServers() {
        CommandFailure.require(
                servers != null, "--source-bootstrap-server is required, as in: --source-bootstrap-server kafka1:9092");
        return read();
    }
}
