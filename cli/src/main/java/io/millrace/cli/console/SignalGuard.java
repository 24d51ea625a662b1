package io.millrace.cli.console;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/** Lets work finish on SIGINT, SIGTERM or SIGHUP. The JVM then exits with 128 plus the signal, as Kafka's tools do. */
final class SignalGuard {
    /** A stalled pipe or an unreachable cluster must not keep a tool running after Ctrl-C. */
    private static final long STOP_TIMEOUT_SECONDS = 8;

    private SignalGuard() {}

    /** @param askToStop called on another thread, to make the work return soon */
    static int run(IntSupplier work, Runnable askToStop) {
        var finished = new CompletableFuture<Boolean>();
        Runnable stopAndWait = () -> {
            if (!finished.isDone()) {
                askToStop.run();
                finished.completeOnTimeout(false, STOP_TIMEOUT_SECONDS, TimeUnit.SECONDS)
                        .join();
            }
        };
        Runtime.getRuntime().addShutdownHook(new Thread(stopAndWait, "wind-up"));
        try {
            return work.getAsInt();
        } finally {
            finished.complete(true);
        }
    }
}
