package io.millrace.cli.server;

import static io.millrace.cli.common.CommandFailure.CANNOT_START;
import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.ShellWords;
import io.millrace.cli.logging.LogSetup;
import io.millrace.cli.logging.RecentLogAppender;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.files.PropertiesFile;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.node.VoterChoice;
import io.millrace.node.storage.NodeStorage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs a cluster of real nodes, all in this process. */
@Command(name = "dev", description = "Runs a cluster on localhost, with no settings to write and nothing to format.")
public final class DevCommand implements Runnable {
    private static final int MAX_NODES = 9;

    @Option(names = "--nodes", paramLabel = "N", description = "How many nodes. Default: 1.")
    private int nodes = 1;

    @Option(
            names = "--port",
            paramLabel = "PORT",
            description = "The first node's port; the others count up. Default: 9092.")
    private int port = 9092;

    @Option(
            names = "--data-dir",
            paramLabel = "DIR",
            description = "Where the data is kept. Default: ~/.local/share/millrace/dev-N, for N nodes.")
    private @Nullable Path dataDir;

    @Option(
            names = "--bind",
            paramLabel = "HOST",
            description = "The address to listen on; 0.0.0.0 for all. Default: 127.0.0.1.")
    private String bind = DevAddresses.LOOPBACK;

    @Option(
            names = "--advertise",
            paramLabel = "HOST[:PORT]",
            description =
                    "The first node's address as clients reach it. Default: that of --bind, or localhost for 0.0.0.0.")
    private @Nullable String advertise;

    @Option(names = "--config", paramLabel = "FILE", description = "Settings for every node.")
    private @Nullable Path file;

    @Option(
            names = "--override",
            paramLabel = "KEY=VALUE",
            description = "A setting for every node; overrides the file.")
    private Map<String, String> overrides = new HashMap<>();

    @Override
    public void run() {
        require(nodes >= 1 && nodes <= MAX_NODES, "--nodes must be from 1 to " + MAX_NODES);
        DevAddresses addresses = DevAddresses.of(bind, port, advertise, nodes);
        LogSetup.preferWarningsOnly();
        RecentLogAppender.install();
        RunningNodes.openAuditFile();
        Path directory =
                (dataDir == null ? defaultDataDir() : dataDir).toAbsolutePath().normalize();
        require(!directory.toString().contains(","), "--data-dir cannot have a comma in its path: " + directory);
        try {
            DevCluster layout = DevCluster.open(directory, nodes, addresses);
            List<NodeConfig> configs = layout.configs(settings());
            layout.saveIfNew();
            serve(layout, configs);
        } catch (IOException e) {
            throw new CommandFailure(
                    CANNOT_START, "Cannot use " + directory + " (" + e + "); choose another --data-dir");
        } catch (InvalidSettingException e) {
            throw new CommandFailure(CANNOT_START, String.valueOf(e.getMessage()));
        }
    }

    private static void serve(DevCluster layout, List<NodeConfig> configs) {
        configs.get(0).warnings().forEach(warning -> System.err.println("Warning: " + warning));
        configs.forEach(config -> NodeStorage.format(config, layout.formatRequest()));
        try (var running = new RunningNodes()) {
            configs.forEach(config -> running.start(config, VoterChoice.NONE));
            if (running.awaitReady()) {
                System.out.print(welcome(layout));
            }
            running.awaitStop();
        }
    }

    private Map<String, String> settings() {
        var settings = new HashMap<>(file == null ? Map.<String, String>of() : PropertiesFile.read(file));
        settings.putAll(overrides);
        return settings;
    }

    /** One directory for each cluster size, so that --nodes 3 works after a run with a single node. */
    private Path defaultDataDir() {
        String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
        String dataHome = System.getenv().getOrDefault("XDG_DATA_HOME", "");
        return (dataHome.isEmpty() ? Path.of(home, ".local", "share") : Path.of(dataHome))
                .resolve(Path.of("millrace", "dev-" + nodes));
    }

    private static String welcome(DevCluster layout) {
        return """
                Millrace is ready on %1$s, for Kafka clients, gRPC and HTTP.
                Its data is kept in %2$s. Ctrl-C stops it.

                Try, in another terminal:
                  echo hello | %3$s console-producer --bootstrap-server %4$s --topic greetings
                  %3$s console-consumer --bootstrap-server %4$s --topic greetings --from-beginning
                  grpcurl -plaintext -d '{"topic":"greetings"}' %4$s millrace.v1.RecordService/Fetch
                  curl %4$s/metrics
                The console is at http://%4$s/
                """.formatted(
                        layout.bootstrapServers(),
                        layout.directory(),
                        ShellWords.quote(System.getProperty("millrace.launcher", "millrace")),
                        layout.addresses().bootstrapServer(1));
    }
}
