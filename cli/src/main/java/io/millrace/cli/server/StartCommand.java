package io.millrace.cli.server;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.logging.LogSetup;
import io.millrace.core.settings.InvalidSettingException;
import io.millrace.core.settings.NodeConfig;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "start", description = "Runs a node until SIGTERM or SIGINT.")
final class StartCommand implements Runnable {
    @Parameters(paramLabel = "FILE", description = "The node's settings.")
    private Path file = Path.of("");

    @Option(names = "--override", paramLabel = "KEY=VALUE", description = "A setting that wins over the file.")
    private Map<String, String> overrides = new HashMap<>();

    /** The launcher script does the detaching, and names the folder for the log. */
    @Option(
            names = {"-daemon", "--daemon"},
            description = "Run in the background, and log to a file.")
    private boolean isDaemon;

    @Override
    public void run() {
        NodeConfig config = loadConfig();
        if (isDaemon) {
            LogSetup.redirectTo(
                    Path.of(System.getProperty("millrace.log.dir", "logs"), "server-" + config.nodeId() + ".log"));
        }
        Logger log = LoggerFactory.getLogger(StartCommand.class);
        config.warnings().forEach(warning -> log.warn("{}", warning));
        try (var nodes = new RunningNodes()) {
            nodes.start(config);
            try {
                PidFile.record(config);
            } catch (IOException e) {
                log.warn(
                        "kafka-server-stop.sh will not find this node; set MILLRACE_PID_DIR to a writable folder ({})",
                        e.toString());
            }
            Systemd.starting();
            if (nodes.awaitReady()) {
                Systemd.ready();
            }
            nodes.awaitStop();
            Systemd.stopping();
        }
    }

    private NodeConfig loadConfig() {
        try {
            return NodeConfig.load(file, overrides);
        } catch (InvalidSettingException e) {
            throw new CommandFailure(CommandFailure.CANNOT_START, String.valueOf(e.getMessage()));
        }
    }
}
