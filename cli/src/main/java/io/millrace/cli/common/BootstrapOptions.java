package io.millrace.cli.common;

import static io.millrace.cli.common.CommandFailure.require;
import static picocli.CommandLine.ScopeType.INHERIT;

import io.millrace.client.ClientBuilder;
import io.millrace.client.admin.Admin;
import io.millrace.core.settings.files.PropertiesFile;
import io.millrace.security.ClientSecurity;
import io.millrace.security.ResolvedSettings;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options by which a tool connects to a cluster. They may come before or after a tool's subcommand. */
public sealed class BootstrapOptions permits ClusterOptions {
    private static final String SERVERS = "bootstrap.servers";
    private static final String PROTOCOL = "security.protocol";
    private static final String FIRST_CONTACT_TIMEOUT = "bootstrap.timeout.ms";
    private static final String CALL_TIMEOUT = "default.api.timeout.ms";

    /** A mistyped address should fail sooner than a cluster that is busy with an election. */
    private static final Duration DEFAULT_FIRST_CONTACT_TIMEOUT = Duration.ofSeconds(6);

    private static final Duration DEFAULT_CALL_TIMEOUT = Duration.ofSeconds(30);

    @Option(
            names = {"--bootstrap-server", "--bootstrap-servers"},
            paramLabel = "HOST:PORT,...",
            description = "Brokers to try. Required.",
            scope = INHERIT)
    private @Nullable String bootstrap;

    @Option(
            names = {"--bootstrap-controller", "-C"},
            hidden = true,
            scope = INHERIT)
    private @Nullable String controller;

    @Option(
            names = {"--command-config", "--producer.config", "--consumer.config"},
            paramLabel = "FILE",
            description = "A file of client properties.",
            scope = INHERIT)
    private @Nullable Path configFile;

    private final Map<String, String> given = new HashMap<>();
    private @Nullable Map<String, String> fromFile;

    @Option(
            names = {"--command-property", "--producer-property", "--consumer-property"},
            paramLabel = "KEY=VALUE",
            description = "A client property; it overrides the file.",
            scope = INHERIT)
    public void addProperties(Map<String, String> properties) {
        given.putAll(properties);
    }

    /** For a tool that has an alias of --bootstrap-server. */
    public void useServers(String servers) {
        bootstrap = servers;
    }

    /** For a tool that has an alias of --command-config. */
    public void useConfigFile(Path file) {
        configFile = file;
    }

    /** The client's properties for a tool to read, with the variables of config providers resolved. */
    public Map<String, String> clientProperties() {
        return PropertyValues.resolve(asWritten());
    }

    /**
     * The --command-config file, overridden by --command-property, overridden by --bootstrap-server. A client resolves
     * the variables itself, and so keeps their values out of its messages.
     */
    private Map<String, String> asWritten() {
        NetworkWarmUp.finish();
        require(controller == null, "Controllers take no calls from tools; name a broker with --bootstrap-server");
        if (fromFile == null) {
            // Read once, since it may be a pipe.
            fromFile = configFile == null ? Map.of() : PropertiesFile.read(configFile);
        }
        var properties = new HashMap<>(fromFile);
        properties.putAll(given);
        if (bootstrap != null) {
            properties.put(SERVERS, bootstrap);
        }
        require(
                properties.containsKey(SERVERS),
                "--bootstrap-server is required, as in: --bootstrap-server localhost:9092");
        properties.putIfAbsent(FIRST_CONTACT_TIMEOUT, String.valueOf(DEFAULT_FIRST_CONTACT_TIMEOUT.toMillis()));
        return properties;
    }

    /** An admin client with all of the user's properties. The caller closes it. */
    public Admin admin() {
        return adminWith(asWritten());
    }

    /** An admin client beside a producer or consumer, with only the connection properties. The caller closes it. */
    public Admin auxiliaryAdmin() {
        Map<String, String> shared = asWritten();
        Set<String> general = Set.of(SERVERS, FIRST_CONTACT_TIMEOUT, CALL_TIMEOUT, PROTOCOL);
        // Unused security properties draw a warning from the main client, which need not be repeated.
        boolean isSecured =
                !clientProperties().getOrDefault(PROTOCOL, "PLAINTEXT").strip().equalsIgnoreCase("PLAINTEXT");
        shared.keySet()
                .removeIf(key -> !general.contains(key)
                        && !ResolvedSettings.isProviderKey(key)
                        && !(isSecured && ClientSecurity.isProperty(key)));
        return adminWith(shared);
    }

    /**
     * Gives a producer's or consumer's builder the user's properties. It first waits for a broker to answer, since those
     * clients connect in the background and a wrong address would go unnoticed.
     */
    public <B extends ClientBuilder<B>> B configure(B builder) {
        try (Admin probe = auxiliaryAdmin()) {
            probe.cluster().describe().join();
        }
        return builder.properties(asWritten());
    }

    private static Admin adminWith(Map<String, String> properties) {
        return Admin.builder()
                .timeout(DEFAULT_CALL_TIMEOUT)
                .properties(properties)
                .build();
    }
}
