package io.millrace.cli.server;

import static io.millrace.cli.common.CommandFailure.CANNOT_START;
import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.ShellWords;
import io.millrace.cli.logging.LogSetup;
import io.millrace.cli.logging.RecentLogAppender;
import io.millrace.core.settings.NodeConfig;
import io.millrace.node.VoterChoice;
import io.millrace.node.storage.NodeStorage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs a cluster of real nodes, all in this process. */
@Command(name = "dev", description = "Runs a cluster on localhost, with no settings to write and nothing to format.")
public final class DevCommand implements Runnable {
    private static final int MAX_NODES = 9;
    private static final int MAX_PORT = 65_535;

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

    @Override
    public void run() {
        require(nodes >= 1 && nodes <= MAX_NODES, "--nodes must be from 1 to " + MAX_NODES);
        require(port >= 1 && port <= MAX_PORT - nodes + 1, "--port must be from 1 to " + (MAX_PORT - nodes + 1));
        LogSetup.preferWarningsOnly();
        RecentLogAppender.install();
        RunningNodes.openAuditFile();
        DevCluster layout = openLayout();
        List<NodeConfig> configs = layout.configs();
        configs.forEach(config -> NodeStorage.format(config, layout.formatRequest()));
        try (var running = new RunningNodes()) {
            configs.forEach(config -> running.start(config, VoterChoice.NONE));
            if (running.awaitReady()) {
                System.out.print(welcome(layout));
            }
            running.awaitStop();
        }
    }

    private DevCluster openLayout() {
        Path directory =
                (dataDir == null ? defaultDataDir() : dataDir).toAbsolutePath().normalize();
        require(!directory.toString().contains(","), "--data-dir cannot have a comma in its path: " + directory);
        try {
            return DevCluster.open(directory, nodes, port);
        } catch (IOException e) {
            throw new CommandFailure(
                    CANNOT_START, "Cannot use " + directory + " (" + e + "); choose another --data-dir");
        }
    }

    /** One directory for each cluster size, so that --nodes 3 works after a run with a single node. */
    private Path defaultDataDir() {
        String home = System.getenv().getOrDefault("HOME", System.getProperty("user.home"));
        String dataHome = System.getenv().getOrDefault("XDG_DATA_HOME", "");
        return (dataHome.isEmpty() ? Path.of(home, ".local", "share") : Path.of(dataHome))
                .resolve(Path.of("millrace", "dev-" + nodes));
    }

    private String welcome(DevCluster layout) {
        return """
                Millrace is ready on %1$s, for Kafka clients, gRPC and HTTP.
                Its data is kept in %2$s. Ctrl-C stops it.

                Try, in another terminal:
                  echo hello | %3$s console-producer --bootstrap-server localhost:%4$s --topic greetings
                  %3$s console-consumer --bootstrap-server localhost:%4$s --topic greetings --from-beginning
                  grpcurl -plaintext -d '{"topic":"greetings"}' localhost:%4$s millrace.v1.RecordService/Fetch
                  curl localhost:%4$s/metrics
                The console is at http://localhost:%4$s/
                """.formatted(
                        layout.bootstrapServers(),
                        layout.directory(),
                        ShellWords.quote(System.getProperty("millrace.launcher", "millrace")),
                        port);
    }
}
