package io.millrace.cli.server;

import static io.millrace.cli.common.CommandFailure.require;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Signals only processes that have written a {@link PidFile}, and never looks for a process by name. */
@Command(name = "stop", description = "Stops the nodes started from this installation, and waits for them to exit.")
final class StopCommand implements Callable<Integer> {
    private static final Duration MAX_WAIT = Duration.ofMinutes(2);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

    @Option(names = "--node-id", paramLabel = "ID", description = "Stop only this node.")
    private @Nullable String nodeId;

    @Option(
            names = "--process-role",
            paramLabel = "ROLES",
            description = "Stop only nodes with exactly these roles: broker, controller or broker,controller.")
    private @Nullable String roles;

    @Override
    public Integer call() throws IOException, InterruptedException {
        List<PidFile> chosen = PidFile.findRunning().stream()
                .filter(node -> nodeId == null || nodeId.equals(node.nodeId()))
                .filter(node -> roles == null || roles.equals(node.roles()))
                .toList();
        require(!chosen.isEmpty(), "No server to stop: no such node is recorded in " + PidFile.directory());
        // Brokers stop first, since their controlled shutdown needs a controller.
        stop(chosen.stream().filter(node -> node.roles().equals("broker")).toList());
        stop(chosen.stream().filter(node -> !node.roles().equals("broker")).toList());
        return 0;
    }

    private static void stop(List<PidFile> nodes) throws InterruptedException {
        for (PidFile node : nodes) {
            boolean isSignalled = ProcessHandle.of(node.pid())
                    .filter(process -> node.isRunning())
                    .map(ProcessHandle::destroy)
                    .orElse(true);
            require(isSignalled || !node.isRunning(), "Not allowed to stop " + nameOf(node) + "; run this as its user");
        }
        long startNs = System.nanoTime();
        for (PidFile node : nodes) {
            while (node.isRunning()) {
                require(
                        System.nanoTime() - startNs < MAX_WAIT.toNanos(),
                        "Gave up waiting for " + nameOf(node) + " after " + MAX_WAIT.toSeconds() + " s");
                Thread.sleep(POLL_INTERVAL.toMillis());
            }
        }
    }

    private static String nameOf(PidFile node) {
        return "node " + node.nodeId() + " (pid " + node.pid() + ")";
    }
}
