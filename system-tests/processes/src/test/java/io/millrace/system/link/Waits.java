package io.millrace.system.link;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.awaitility.core.ThrowingRunnable;

/** Waits that end. */
final class Waits {
    static final Duration TIMEOUT = Duration.ofSeconds(45);

    private Waits() {}

    static <T> T get(Future<T> future) throws InterruptedException, ExecutionException, TimeoutException {
        return future.get(TIMEOUT.toSeconds(), SECONDS);
    }

    /** An exception counts as "not yet", since a broker refuses to describe what it has not heard of. */
    static void eventually(ThrowingRunnable assertion) {
        await().atMost(TIMEOUT)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .ignoreExceptions()
                .untilAsserted(assertion);
    }
}
