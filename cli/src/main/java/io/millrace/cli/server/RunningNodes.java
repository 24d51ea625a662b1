package io.millrace.cli.server;

import static io.millrace.cli.common.CommandFailure.CANNOT_START;
import static io.millrace.cli.common.CommandFailure.FATAL_FAULT;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.logging.LogSetup;
import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.link.RegistrationRejectedException;
import io.millrace.node.Node;
import io.millrace.node.VoterChoice;
import io.millrace.node.startup.StartupException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.slf4j.LoggerFactory;

/** The nodes of this process. They run until a stop signal or the first fault, and then all close. */
final class RunningNodes implements AutoCloseable {
    /** After a fatal error, the threads that closing needs may be broken. Recovery handles the unclean shutdown. */
    private static final int MAX_CLOSE_SECONDS_AFTER_FAULT = 10;

    private final List<Node> nodes = new ArrayList<>();
    private final CompletableFuture<Throwable> fault = new CompletableFuture<>();

    /** Does nothing once a stop has been asked for. */
    void start(NodeConfig config, VoterChoice choice) {
        if (StopSignal.received().isDone()) {
            return;
        }
        try {
            Node node = Node.start(config, choice);
            nodes.add(node);
            node.failure().thenAccept(fault::complete);
        } catch (StartupException e) {
            throw new CommandFailure(CANNOT_START, String.valueOf(e.getMessage()));
        }
    }

    /** Returns false if a stop signal or a failure comes before all nodes are ready. */
    boolean awaitReady() {
        CompletableFuture<Void> ready = allOf(Node::ready);
        CompletableFuture.anyOf(ready.exceptionally(failed -> null), fault, StopSignal.received())
                .join();
        return !ready.isCompletedExceptionally()
                && !fault.isDone()
                && !StopSignal.received().isDone();
    }

    void awaitStop() {
        CompletableFuture.anyOf(fault, StopSignal.received()).join();
    }

    /** Fails the command if a node has failed, or could not flush. */
    @Override
    public void close() {
        CompletableFuture<Void> closed = allOf(
                node -> CompletableFuture.runAsync(node::close, task -> new Thread(task, "millrace-stop").start()));
        fault.thenRun(() -> closed.completeOnTimeout(null, MAX_CLOSE_SECONDS_AFTER_FAULT, SECONDS));
        closed.exceptionally(failure -> {
                    fault.complete(failure);
                    return null;
                })
                .join();
        if (fault.isDone()) {
            throw failureFor(fault.join());
        }
    }

    private CompletableFuture<Void> allOf(Function<Node, CompletableFuture<Void>> step) {
        return CompletableFuture.allOf(nodes.stream().map(step).toArray(CompletableFuture<?>[]::new));
    }

    private static CommandFailure failureFor(Throwable cause) {
        if (cause instanceof StartupException || cause instanceof RegistrationRejectedException) {
            return new CommandFailure(CANNOT_START, String.valueOf(cause.getMessage()));
        }
        LoggerFactory.getLogger(RunningNodes.class).error("A node has failed", cause);
        return new CommandFailure(
                FATAL_FAULT,
                "Stopped by a fault: " + cause.toString().lines().findFirst().orElse(""));
    }

    /** A node does not start without the audit file that it was told to write. */
    static void openAuditFile() {
        Outcome<Done> opened = LogSetup.openAuditFile();
        if (!opened.isOk()) {
            throw new CommandFailure(CommandFailure.CANNOT_START, opened.message());
        }
    }
}
