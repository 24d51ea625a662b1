package io.millrace.cli.server;

import static io.millrace.cli.common.CommandFailure.CANNOT_START;

import io.millrace.cli.common.CommandFailure;
import io.millrace.core.settings.files.TextFile;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Turns {@code KAFKA_*} variables into a node's settings, by the rules of Apache's image. The settings are never
 * written to a file, and no message quotes a value, since values may be secrets.
 */
final class ContainerSettings {
    private static final String PREFIX = "KAFKA_";
    private static final int MAX_CREDENTIALS_BYTES = 64 * 1024;

    /** Kafka's scripts turn these into JVM options for JMX and Log4j. */
    private static final List<String> WITHOUT_EFFECT =
            List.of("KAFKA_GC_LOG_OPTS", "KAFKA_JMX_OPTS", "KAFKA_JMX_PORT", "KAFKA_LOG4J_OPTS");

    private static final Set<String> OTHER_NON_SETTINGS = Set.of(
            "KAFKA_HEAP_OPTS",
            "KAFKA_JMX_HOSTNAME",
            "KAFKA_JVM_PERFORMANCE_OPTS",
            "KAFKA_OPTS",
            "KAFKA_TOOLS_LOG4J_LOGLEVEL",
            "KAFKA_VERSION",
            ContainerLogLevels.ROOT_LEVEL,
            ContainerLogLevels.LOGGERS);

    /** The variables that name files in the secrets directory. */
    private static final Pattern SECRET_FILE =
            Pattern.compile("KAFKA_SSL_((KEYSTORE|TRUSTSTORE)_FILENAME|(KEY|KEYSTORE|TRUSTSTORE)_CREDENTIALS)");

    /** What Kubernetes sets in every pod for a service named kafka, or kafka-something. Matches NAME=VALUE. */
    private static final Pattern SERVICE_LINK = Pattern.compile(
            "\\w+_(SERVICE_HOST=|SERVICE_PORT(_\\w+)?=|PORT_\\d+_(TCP|UDP|SCTP)(_\\w+)?=|PORT=(tcp|udp|sctp)://).*");

    private static final Pattern ESCAPE_OR_LINE_BREAK = Pattern.compile("\\\\.|\n", Pattern.DOTALL);

    private static final Map<String, String> ONE_NODE = Map.of(
            "process.roles", "broker,controller",
            "node.id", "1",
            "listeners", "PLAINTEXT://:9092,CONTROLLER://localhost:9093",
            "advertised.listeners", "PLAINTEXT://localhost:9092",
            "controller.listener.names", "CONTROLLER",
            "controller.quorum.voters", "1@localhost:9093");

    /** The image's volume. */
    private static final String DEFAULT_LOG_DIRS = "/var/lib/kafka/data";

    private final Map<String, String> environment;
    private final Path secretsDirectory;

    ContainerSettings(Map<String, String> environment, Path secretsDirectory) {
        this.environment = environment;
        this.secretsDirectory = secretsDirectory;
    }

    /** The file's settings with the variables' on top. Where there are none of either, those of a single node. */
    Map<String, String> over(Map<String, String> file) {
        var settings = new HashMap<>(file);
        environment.forEach((name, value) -> {
            if (isSetting(name, value)) {
                settings.put(keyOf(name), unescape(name, value));
            }
        });
        if (settings.isEmpty()) {
            settings.putAll(ONE_NODE);
        }
        if (!settings.containsKey("log.dir")) {
            settings.putIfAbsent("log.dirs", DEFAULT_LOG_DIRS);
        }
        String advertised = variable("KAFKA_ADVERTISED_LISTENERS");
        if (!advertised.isEmpty()
                && variable("KAFKA_LISTENERS").isEmpty()
                && !variable("KAFKA_PROCESS_ROLES").equals("controller")) {
            settings.put("listeners", advertised.replaceAll("://[^,]*:(?=\\d)", "://0.0.0.0:"));
        }
        if (advertised.contains("SSL://")) {
            addSecrets(settings);
        }
        return settings;
    }

    List<String> warnings() {
        List<String> given = WITHOUT_EFFECT.stream()
                .filter(name -> !variable(name).isEmpty())
                .toList();
        return given.isEmpty()
                ? List.of()
                : List.of("These variables have no effect: " + String.join(", ", given)
                        + ". JVM options go in KAFKA_OPTS, and metrics are at /metrics");
    }

    private String variable(String name) {
        return environment.getOrDefault(name, "");
    }

    private static boolean isSetting(String name, String value) {
        return name.startsWith(PREFIX)
                && !WITHOUT_EFFECT.contains(name)
                && !OTHER_NON_SETTINGS.contains(name)
                && !SECRET_FILE.matcher(name).matches()
                && !SERVICE_LINK.matcher(name + "=" + value).matches();
    }

    /** One underscore stands for a period, two for an underscore, and three for a hyphen. */
    private static String keyOf(String name) {
        return name.substring(PREFIX.length())
                .toLowerCase(Locale.ROOT)
                .replace('_', '.')
                .replace("...", "-")
                .replace("..", "_");
    }

    /**
     * Apache's image copies a value into a properties file, so that format's escapes apply. A bare line break stays in
     * the value here, where there it would start another setting.
     */
    private static String unescape(String name, String value) {
        String escaped = ESCAPE_OR_LINE_BREAK
                .matcher(String.join("\n", value.lines().toList()))
                .replaceAll(found -> Matcher.quoteReplacement(found.group().equals("\n") ? "\\n" : found.group()));
        var properties = new Properties();
        try {
            properties.load(new StringReader("value=" + escaped));
        } catch (IOException | IllegalArgumentException e) {
            throw new CommandFailure(
                    CANNOT_START,
                    name + " has a \\u that is not followed by four hex digits; write a backslash as \\\\");
        }
        return properties.getProperty("value", "");
    }

    private void addSecrets(Map<String, String> settings) {
        addLocation(settings, "KAFKA_SSL_KEYSTORE_FILENAME", "ssl.keystore.location");
        addPassword(settings, "KAFKA_SSL_KEYSTORE_CREDENTIALS", "ssl.keystore.password");
        addPassword(settings, "KAFKA_SSL_KEY_CREDENTIALS", "ssl.key.password");
        String clientAuth = variable("KAFKA_SSL_CLIENT_AUTH");
        if (clientAuth.contains("required") || clientAuth.contains("requested")) {
            addLocation(settings, "KAFKA_SSL_TRUSTSTORE_FILENAME", "ssl.truststore.location");
            addPassword(settings, "KAFKA_SSL_TRUSTSTORE_CREDENTIALS", "ssl.truststore.password");
        }
    }

    private void addLocation(Map<String, String> settings, String name, String key) {
        secretFile(name).ifPresent(file -> settings.put(key, file.toString()));
    }

    private void addPassword(Map<String, String> settings, String name, String key) {
        secretFile(name).ifPresent(file -> {
            try {
                settings.put(key, TextFile.read(file, MAX_CREDENTIALS_BYTES).stripTrailing());
            } catch (IOException e) {
                throw new CommandFailure(
                        CANNOT_START, "Cannot read the file that " + name + " names: " + e.getMessage());
            }
        });
    }

    /** A refusal leaves out the file's name, since a common mistake is to give the password in its place. */
    private Optional<Path> secretFile(String name) {
        if (variable(name).isEmpty()) {
            return Optional.empty();
        }
        Path file = Path.of(secretsDirectory.toString(), variable(name));
        if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
            throw new CommandFailure(
                    CANNOT_START, name + " must name a file in " + secretsDirectory + " that this user can read");
        }
        return Optional.of(file);
    }
}
