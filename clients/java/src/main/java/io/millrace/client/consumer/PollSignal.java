package io.millrace.client.consumer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.client.internal.ClientFutures;

/** Lets the polling thread sleep until another thread has something for it. Thread-safe. */
final class PollSignal {
    private boolean isSignalled;

    synchronized void signal() {
        isSignalled = true;
        notifyAll();
    }

    /** Returns at once if {@link #signal} has been called since the last wait. */
    synchronized void await(long timeoutNs) {
        long startNs = System.nanoTime();
        try {
            for (long leftNs = timeoutNs;
                    !isSignalled && leftNs > 0;
                    leftNs = timeoutNs - (System.nanoTime() - startNs)) {
                NANOSECONDS.timedWait(this, leftNs);
            }
        } catch (InterruptedException e) {
            throw ClientFutures.interrupted(e);
        }
        isSignalled = false;
    }
}
