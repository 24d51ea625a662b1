package io.millrace.replication.isr;

/**
 * Times one follower's lag for the metrics, much like Kafka's lastCaughtUpTimeMs. It remembers one log end and its time;
 * once the follower has passed that offset, all that it lacks is newer. No rule of the ISR depends on it.
 */
final class LagTimer {
    private boolean isBehind;
    private long behindSinceMs;
    private long markOffset;
    private long markMs;

    /** Call it after each append and each confirmation. */
    void update(long confirmedOffset, long logEndOffset, long lastAppendMs) {
        if (!isBehind || confirmedOffset >= markOffset) {
            behindSinceMs = isBehind ? markMs : lastAppendMs;
            isBehind = confirmedOffset < logEndOffset;
            markOffset = logEndOffset;
            markMs = lastAppendMs;
        }
    }

    long lagMs(long nowMs) {
        return isBehind ? nowMs - behindSinceMs : 0;
    }
}
