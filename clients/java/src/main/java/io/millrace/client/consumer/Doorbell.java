package io.millrace.client.consumer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.client.internal.Futures;

/** Lets the polling thread sleep until another has news for it. Thread-safe. */
final class Doorbell {
    private boolean hasRung;

    synchronized void ring() {
        hasRung = true;
        notifyAll();
    }

    /** Returns at once if it has rung since the last call. */
    synchronized void await(long timeoutNs) {
        long startNs = System.nanoTime();
        try {
            for (long leftNs = timeoutNs; !hasRung && leftNs > 0; leftNs = timeoutNs - (System.nanoTime() - startNs)) {
                NANOSECONDS.timedWait(this, leftNs);
            }
        } catch (InterruptedException e) {
            throw Futures.interrupted(e);
        }
        hasRung = false;
    }
}
