package io.millrace.cli.console;

import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Progress;
import io.millrace.cli.common.Remedies;
import io.millrace.cli.common.Terminal;
import io.millrace.client.MillraceException;
import io.millrace.client.producer.Producer;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Sends input lines as records until the input ends, a send fails fatally, or it is stopped. Reports lost lines. */
final class LineSender {
    /** Errors that concern one record, so the other lines are still written. */
    private static final Set<String> PER_RECORD_ERRORS = Set.of(
            "MESSAGE_TOO_LARGE", "RECORD_LIST_TOO_LARGE", "INVALID_RECORD", "INVALID_TIMESTAMP", "CORRUPT_MESSAGE");

    private static final Duration GRACE_AFTER_SIGNAL = Duration.ofSeconds(5);

    private final Lines lines;
    private final LineParser parser;
    private final Producer<byte[], byte[]> producer;
    private final boolean isSync;
    private final Progress progress = new Progress("Lines written", Progress.UNKNOWN_TOTAL);

    /** Completes with the time that in-flight records may still take. */
    private final CompletableFuture<Duration> end = new CompletableFuture<>();

    private boolean hasLostLines;
    private @Nullable MillraceException fatal;
    private long firstUnsureLine = Long.MAX_VALUE;

    /** Takes over the producer, and closes it. */
    LineSender(Lines lines, LineParser parser, Producer<byte[], byte[]> producer, boolean isSync) {
        this.lines = lines;
        this.parser = parser;
        this.producer = producer;
        this.isSync = isSync;
    }

    /** Returns the exit code. */
    int run() {
        // A thread that is blocked on standard input cannot be interrupted, so a daemon thread reads.
        var reader = new Thread(this::sendAll, "input");
        reader.setDaemon(true);
        reader.setUncaughtExceptionHandler((thread, bug) -> end.completeExceptionally(bug));
        reader.start();
        producer.close(end.join());
        return exitCode();
    }

    void stop() {
        end.complete(GRACE_AFTER_SIGNAL);
    }

    private void sendAll() {
        try {
            for (String line = nextLine(); line != null && !end.isDone(); line = nextLine()) {
                long number = lines.number();
                producer.send(parser.parse(line), (written, failure) -> onOutcome(number, failure));
                if (isSync) {
                    producer.flush();
                }
            }
        } catch (IOException e) {
            reportLoss("Stopped at line " + lines.number() + ": " + e.getMessage());
        }
        producer.flush();
        end.complete(Duration.ZERO);
    }

    private @Nullable String nextLine() throws IOException {
        if (Terminal.isStdin() && Terminal.isStderr()) {
            System.err.print(">");
        }
        return lines.next();
    }

    private void onOutcome(long line, @Nullable MillraceException failure) {
        if (failure == null) {
            if (!Terminal.isStdin()) {
                progress.advance(1);
            }
        } else if (PER_RECORD_ERRORS.contains(failure.errorName())) {
            reportLoss("Line " + line + " was not written: " + failure.getMessage());
        } else {
            giveUp(line, failure);
        }
    }

    private synchronized void reportLoss(String message) {
        hasLostLines = true;
        CommandErrors.report(message);
    }

    private synchronized void giveUp(long line, MillraceException failure) {
        if (fatal == null) {
            fatal = failure;
        }
        firstUnsureLine = Math.min(firstUnsureLine, line);
        end.complete(Duration.ZERO);
    }

    private synchronized int exitCode() {
        progress.close();
        if (fatal != null) {
            reportLoss("Gave up at line " + firstUnsureLine + ": " + Remedies.explain(fatal));
        }
        return hasLostLines ? CommandFailure.FAILED : 0;
    }
}
