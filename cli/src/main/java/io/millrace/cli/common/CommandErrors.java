package io.millrace.cli.common;

import io.millrace.cli.logging.OneLine;
import io.millrace.client.MillraceException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;

/** Reports a command's errors and warnings on standard error. */
public final class CommandErrors {
    private CommandErrors() {}

    /** The failure itself, without the wrappers of the futures that it came through. */
    public static Throwable unwrap(Throwable failure) {
        boolean isWrapper = failure instanceof CompletionException || failure instanceof ExecutionException;
        return isWrapper && failure.getCause() != null ? unwrap(failure.getCause()) : failure;
    }

    /** Whether a call failed with the error that Kafka knows by this name. */
    public static boolean is(Throwable failure, String errorName) {
        return unwrap(failure) instanceof MillraceException known
                && known.errorName().equals(errorName);
    }

    /** Waits for a call that changes something. If its outcome is unknown, the failure says so. */
    public static <T> T awaitChange(CompletableFuture<T> change) {
        try {
            return change.join();
        } catch (CompletionException failure) {
            if (unwrap(failure) instanceof MillraceException known && known.mayHaveTakenEffect()) {
                throw new CommandFailure(sentence(known.getMessage())
                        + " The change may still take effect; check before you repeat it.");
            }
            throw failure;
        }
    }

    /** Like {@link #awaitChange}, but succeeds on {@code errorIfGone}: a retry may find its work done. */
    public static void awaitRemoval(CompletableFuture<?> removal, String errorIfGone) {
        awaitChange(removal.exceptionally(failure -> {
            if (!is(failure, errorIfGone)) {
                throw new CompletionException(unwrap(failure));
            }
            return null;
        }));
    }

    /** Writes the failure's message, with a remedy if {@link Remedies} has one. */
    public static void report(Throwable failure) {
        Throwable cause = unwrap(failure);
        report(cause instanceof MillraceException known ? Remedies.explain(known) : String.valueOf(cause.getMessage()));
    }

    /** Writes one line to standard error. */
    public static void report(String message) {
        Progress.erase();
        System.err.println(OneLine.of(message));
    }

    /**
     * For an error that Kafka's tool prints on standard output after a prefix: scripts look for it on either stream.
     */
    public static void reportOnBothStreams(String kafkasPrefix, String reason, String remedy) {
        if (Output.isSameAsStderr()) {
            Output.flush();
            report(kafkasPrefix + reason + remedy);
        } else {
            Output.println(OneLine.of(kafkasPrefix + reason));
            report(reason + remedy);
        }
    }

    /** Adds a period unless the text ends a sentence already. */
    public static String sentence(String text) {
        return text.endsWith(".") || text.endsWith("?") ? text : text + ".";
    }
}
