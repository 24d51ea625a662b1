package io.millrace.core.link.copy;

import io.millrace.core.limits.TokenBucket;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** One link's traffic on this broker, and its throttle. Thread-safe. */
public final class LinkMeter {
    private static final long BURST_MS = 250;

    private record Throttle(long bytesPerSecond, TokenBucket bucket) {}

    private final LongAdder copiedBytes = new LongAdder();
    private final LongAdder forwardedBytes = new LongAdder();
    private @Nullable Throttle throttle;

    public long copiedBytes() {
        return copiedBytes.sum();
    }

    public long forwardedBytes() {
        return forwardedBytes.sum();
    }

    void onForwarded(int bytes) {
        forwardedBytes.add(bytes);
    }

    void onCopied(int bytes, long bytesPerSecond, long nowMs) {
        copiedBytes.add(bytes);
        if (bytesPerSecond > 0) {
            bucketFor(bytesPerSecond, nowMs).take(bytes, nowMs);
        }
    }

    /** How much one fetch may ask for now. */
    long allowance(long bytesPerSecond, long nowMs) {
        if (bytesPerSecond == 0) {
            return Long.MAX_VALUE;
        }
        return bucketFor(bytesPerSecond, nowMs).throttleMs(nowMs) > 0
                ? 0
                : Math.max(1, bytesPerSecond / (1000 / BURST_MS));
    }

    private synchronized TokenBucket bucketFor(long bytesPerSecond, long nowMs) {
        if (throttle == null || throttle.bytesPerSecond() != bytesPerSecond) {
            throttle = new Throttle(bytesPerSecond, new TokenBucket((double) bytesPerSecond, BURST_MS, nowMs));
        }
        return throttle.bucket();
    }
}
