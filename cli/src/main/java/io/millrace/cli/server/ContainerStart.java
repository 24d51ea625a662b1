package io.millrace.cli.server;

import static io.millrace.cli.common.CommandFailure.CANNOT_START;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.logging.LogSetup;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.files.PropertiesFile;
import io.millrace.node.startup.FormatRequest;
import io.millrace.node.startup.StartupException;
import io.millrace.node.storage.NodeStorage;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** The options and steps of {@code server start --from-env}, which is a container's entry point. */
final class ContainerStart {
    private static final Path MOUNTED_FILE = Path.of("/mnt/shared/config/server.properties");

    /** That of Apache's image. */
    private static final String DEFAULT_CLUSTER_ID = "5L6g3nShT-eMCtK--X86sw";

    @Option(
            names = "--from-env",
            description = "For a container: take settings from KAFKA_* variables too, and format on the first start.")
    private boolean isWanted;

    @Option(
            names = "--secrets-dir",
            paramLabel = "DIR",
            description = "With --from-env: where the files that KAFKA_SSL_* name are. Default: /etc/kafka/secrets.")
    private Path secretsDirectory = Path.of("/etc/kafka/secrets");

    @Option(
            names = "--format-new-dirs",
            description = "With --from-env: format log directories that were added after the first start.")
    private boolean formatsNewDirectories;

    boolean isWanted() {
        return isWanted;
    }

    /** Without a file, reads the one that is mounted where Apache's image looks for it, if any. */
    NodeConfig loadConfig(@Nullable Path file, Map<String, String> overrides) {
        Map<String, String> inFile = file == null && Files.notExists(MOUNTED_FILE)
                ? Map.of()
                : PropertiesFile.read(file == null ? MOUNTED_FILE : file);
        var settings = new HashMap<>(variables().over(inFile));
        settings.putAll(overrides);
        return NodeConfig.of(settings);
    }

    /** Sets the log levels, and formats the directories of a new node. */
    void prepare(NodeConfig config) {
        HealthFile.delete();
        ContainerLogLevels.of(System.getenv()).forEach(LogSetup::setLevel);
        Logger log = LoggerFactory.getLogger(ContainerStart.class);
        variables().warnings().forEach(warning -> log.warn("{}", warning));
        try {
            format(config).forEach(directory -> log.info("Formatted {}", directory));
        } catch (StartupException e) {
            throw new CommandFailure(CANNOT_START, String.valueOf(e.getMessage()));
        }
    }

    /** An empty directory beside a formatted one may be a volume that is not mounted, so it is formatted only on request. */
    private List<Path> format(NodeConfig config) {
        String given = System.getenv().getOrDefault("CLUSTER_ID", "").strip();
        List<Path> blank = NodeStorage.blankDirectories(config);
        boolean isNew = blank.equals(NodeStorage.directories(config));
        if (!given.isEmpty()) {
            NodeStorage.requireCluster(config, given);
        }
        if (blank.isEmpty()) {
            return List.of();
        }
        if (!isNew && !formatsNewDirectories) {
            throw new StartupException(blank.get(0) + " is not formatted, unlike the node's other directories. Mount"
                    + " its volume, or if it is new, start once with --format-new-dirs");
        }
        if (isNew && config.isController() && config.quorumVoters().isEmpty()) {
            throw new StartupException("A controller is formatted only with KAFKA_CONTROLLER_QUORUM_VOTERS. For a"
                    + " dynamic quorum, run kafka-storage.sh format on its volume first");
        }
        String clusterId = given.isEmpty() ? DEFAULT_CLUSTER_ID : given;
        return NodeStorage.format(config, new FormatRequest(clusterId, false, Map.of(), null, !isNew, true, Map.of()));
    }

    private ContainerSettings variables() {
        return new ContainerSettings(System.getenv(), secretsDirectory);
    }
}
