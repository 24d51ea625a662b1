package io.millrace.storage;

/** Arithmetic on settings that may be Long.MAX_VALUE, meaning never. */
final class SaturatingTime {
    private SaturatingTime() {}

    static long after(long timeMs, long delayMs) {
        return timeMs > Long.MAX_VALUE - delayMs ? Long.MAX_VALUE : timeMs + delayMs;
    }

    /** How long from now until a delay after a time has passed: 0 if it has, Long.MAX_VALUE if it never will. */
    static long until(long timeMs, long delayMs, long nowMs) {
        long dueMs = after(timeMs, delayMs);
        return dueMs == Long.MAX_VALUE ? dueMs : Math.max(0, dueMs - nowMs);
    }
}
