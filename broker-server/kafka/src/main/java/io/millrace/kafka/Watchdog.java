package io.millrace.kafka;

import io.millrace.runtime.Loop;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Acts when it has not been fed for some time. Feeding is cheap: the timer moves only when it fires too early. */
final class Watchdog {
    private final Loop loop;
    private final long timeoutMs;
    private final BooleanSupplier isWatching;
    private final Runnable onTimeout;
    private long fedMs;
    private Loop.@Nullable Timer timer;
    private boolean isStopped;

    /** If {@code isWatching} is false when the time is up, it rests until it is next fed. A negative time is never up. */
    Watchdog(Loop loop, long timeoutMs, BooleanSupplier isWatching, Runnable onTimeout) {
        this.loop = loop;
        this.timeoutMs = timeoutMs;
        this.isWatching = isWatching;
        this.onTimeout = onTimeout;
        isStopped = timeoutMs < 0;
    }

    void feed() {
        fedMs = loop.nowMs();
        if (timer == null && !isStopped) {
            timer = loop.schedule(timeoutMs, this::check);
        }
    }

    void stop() {
        isStopped = true;
        if (timer != null) {
            timer.cancel();
        }
    }

    private void check() {
        timer = null;
        long leftMs = timeoutMs - (loop.nowMs() - fedMs);
        if (leftMs > 0) {
            timer = loop.schedule(leftMs, this::check);
        } else if (isWatching.getAsBoolean()) {
            onTimeout.run();
        }
    }
}
