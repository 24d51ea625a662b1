package io.millrace.replication;

import java.util.concurrent.atomic.AtomicLong;

/** The bytes that clients write to a leader and read from it. */
public final class PartitionTraffic {
    /** Long enough that a burst does not look like a busy partition. */
    private static final double WINDOW_MS = 30_000;

    private final long startedMs;
    private final AtomicLong readBytes = new AtomicLong();
    private long writtenBytes;
    private long sampledWrittenBytes;
    private long sampledMs;
    private double writeRate;
    private double readRate;

    PartitionTraffic(long nowMs) {
        startedMs = nowMs;
        sampledMs = nowMs;
    }

    /** May be called on any thread. */
    public void onRead(int bytes) {
        readBytes.addAndGet(bytes);
    }

    void onWritten(int bytes) {
        writtenBytes += bytes;
    }

    long writtenBytes() {
        return writtenBytes;
    }

    /** Brings the rates up to date. A young leader averages over its whole time, so that it does not look idle. */
    void sample(long nowMs) {
        long elapsedMs = nowMs - sampledMs;
        if (elapsedMs > 0) {
            double weight = Math.min(1, elapsedMs / Math.min(WINDOW_MS, (double) (nowMs - startedMs)));
            writeRate += weight * ((writtenBytes - sampledWrittenBytes) * 1000.0 / elapsedMs - writeRate);
            readRate += weight * (readBytes.getAndSet(0) * 1000.0 / elapsedMs - readRate);
            sampledWrittenBytes = writtenBytes;
            sampledMs = nowMs;
        }
    }

    long writeRate() {
        return (long) writeRate;
    }

    long readRate() {
        return (long) readRate;
    }
}
