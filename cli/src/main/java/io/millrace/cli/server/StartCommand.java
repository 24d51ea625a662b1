package io.millrace.cli.server;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.logging.LogSetup;
import io.millrace.cli.logging.RecentLogAppender;
import io.millrace.cli.logging.VersionLine;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.node.VoterChoice;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "start", description = "Runs a node until SIGTERM or SIGINT.")
final class StartCommand implements Runnable {
    @Parameters(paramLabel = "FILE", arity = "0..1", description = "The node's settings. Required without --from-env.")
    private @Nullable Path file;

    @Option(names = "--override", paramLabel = "KEY=VALUE", description = "A setting that overrides the file.")
    private Map<String, String> overrides = new HashMap<>();

    @Option(
            names = "--use-voters",
            paramLabel = "configured|remembered",
            description = "For one start, if the settings name other voters than the node remembers: which are meant.")
    private @Nullable String useVoters;

    /** The launcher script detaches the process, and sets {@code millrace.log.dir}. */
    @Option(
            names = {"-daemon", "--daemon"},
            description = "Run in the background, and log to a file.")
    private boolean isDaemon;

    @Mixin
    private final ContainerStart container = new ContainerStart();

    @Override
    public void run() {
        VoterChoice choice = voterChoice();
        NodeConfig config = loadConfig();
        if (isDaemon) {
            LogSetup.redirectTo(
                    Path.of(System.getProperty("millrace.log.dir", "logs"), "server-" + config.nodeId() + ".log"));
        }
        RecentLogAppender.install();
        RunningNodes.openAuditFile();
        VersionLine version = VersionLine.holdBack(config.nodeId());
        Logger log = LoggerFactory.getLogger(StartCommand.class);
        config.warnings().forEach(warning -> log.warn("{}", warning));
        if (container.isWanted()) {
            container.prepare(config);
        }
        try (var nodes = new RunningNodes()) {
            nodes.start(config, choice);
            version.write();
            try {
                PidFile.record(config);
            } catch (IOException e) {
                log.warn(
                        "kafka-server-stop.sh will not find this node; set MILLRACE_PID_DIR to a writable directory ({})",
                        e.toString());
            }
            Systemd.starting();
            if (nodes.awaitReady()) {
                Systemd.ready();
                if (container.isWanted()) {
                    HealthFile.write(config);
                }
            }
            nodes.awaitStop();
            Systemd.stopping();
        }
    }

    private VoterChoice voterChoice() {
        if (useVoters == null) {
            return VoterChoice.NONE;
        }
        return switch (useVoters) {
            case "configured" -> VoterChoice.CONFIGURED;
            case "remembered" -> VoterChoice.REMEMBERED;
            default ->
                throw new CommandFailure(
                        CommandFailure.CANNOT_START,
                        "--use-voters takes configured or remembered, not '" + useVoters + "'");
        };
    }

    private NodeConfig loadConfig() {
        try {
            if (container.isWanted()) {
                return container.loadConfig(file, overrides);
            }
            if (file == null) {
                throw new CommandFailure("Missing FILE, the node's settings; see --help");
            }
            return NodeConfig.load(file, overrides);
        } catch (InvalidSettingException e) {
            throw new CommandFailure(CommandFailure.CANNOT_START, String.valueOf(e.getMessage()));
        }
    }
}
