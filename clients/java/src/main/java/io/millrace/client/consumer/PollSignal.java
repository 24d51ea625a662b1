package io.millrace.client.consumer;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.millrace.client.MillraceException;
import io.millrace.client.internal.ClientFutures;
import io.millrace.client.internal.ClusterClient;
import java.util.concurrent.atomic.AtomicBoolean;

/** Lets the polling thread sleep until another thread has something for it. Thread-safe. */
final class PollSignal {
    private final AtomicBoolean isWoken = new AtomicBoolean();
    private boolean isSignalled;

    void wakeup() {
        isWoken.set(true);
        signal();
    }

    /** Throws once after {@link #wakeup}, and while the thread is interrupted or the cluster cannot be reached. */
    void throwIfPollMustEnd(ClusterClient link) {
        if (isWoken.getAndSet(false)) {
            throw new WakeupException();
        }
        if (Thread.currentThread().isInterrupted()) {
            throw ClientFutures.interrupted(new InterruptedException());
        }
        MillraceException unreachable = link.bootstrapFailure();
        if (unreachable != null) {
            throw unreachable;
        }
    }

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
