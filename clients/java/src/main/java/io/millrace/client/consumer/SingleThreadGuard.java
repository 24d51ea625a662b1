package io.millrace.client.consumer;

import java.util.ConcurrentModificationException;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/** Turns the use of a consumer by two threads at once, or after it is closed, into an exception. */
final class SingleThreadGuard {
    private final ReentrantLock lock = new ReentrantLock();
    private boolean isClosed;

    <T> T get(Supplier<T> work) {
        acquire();
        try {
            if (isClosed) {
                throw new IllegalStateException("The consumer is closed");
            }
            return work.get();
        } finally {
            lock.unlock();
        }
    }

    void run(Runnable work) {
        get(() -> {
            work.run();
            return true;
        });
    }

    /** Runs the work unless the consumer is closed already, and closes it whatever that throws. */
    void close(Runnable work) {
        acquire();
        try {
            requireOutsideListener("close");
            if (!isClosed) {
                try {
                    work.run();
                } finally {
                    isClosed = true;
                }
            }
        } finally {
            lock.unlock();
        }
    }

    void requireOutsideListener(String method) {
        if (lock.getHoldCount() > 1) {
            throw new IllegalStateException("A listener or interceptor cannot call " + method);
        }
    }

    private void acquire() {
        if (!lock.tryLock()) {
            throw new ConcurrentModificationException(
                    "A consumer is for one thread at a time; only wakeup may come from another");
        }
    }
}
