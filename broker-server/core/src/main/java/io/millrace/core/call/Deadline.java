package io.millrace.core.call;

import io.millrace.runtime.Loop;

/** A point in time on a loop's clock. */
public final class Deadline {
    private final Loop clock;
    private final long atMs;

    private Deadline(Loop clock, long atMs) {
        this.clock = clock;
        this.atMs = atMs;
    }

    public static Deadline after(Loop clock, long delayMs) {
        return new Deadline(clock, clock.nowMs() + delayMs);
    }

    public int remainingMs() {
        return (int) Math.max(0, Math.min(atMs - clock.nowMs(), Integer.MAX_VALUE));
    }

    public boolean isExpired() {
        return remainingMs() == 0;
    }

    public Deadline minimum(Deadline other) {
        return atMs <= other.atMs ? this : other;
    }
}
