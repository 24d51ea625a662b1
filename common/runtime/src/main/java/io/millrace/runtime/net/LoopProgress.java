package io.millrace.runtime.net;

import io.netty.util.concurrent.FastThreadLocal;
import java.util.concurrent.atomic.AtomicLong;

/** Counts the tasks and requests that a thread starts, so that a watchdog can tell overloaded from stuck loops. */
public final class LoopProgress {
    private static final FastThreadLocal<LoopProgress> CURRENT = new FastThreadLocal<>() {
        @Override
        protected LoopProgress initialValue() {
            return new LoopProgress();
        }
    };

    private final Thread thread = Thread.currentThread();
    private final AtomicLong steps = new AtomicLong();

    private LoopProgress() {}

    public static LoopProgress ofThisThread() {
        return CURRENT.get();
    }

    public static void step() {
        AtomicLong own = ofThisThread().steps;
        own.lazySet(own.getPlain() + 1);
    }

    public Thread thread() {
        return thread;
    }

    /** May be called on any thread. */
    public long steps() {
        return steps.get();
    }
}
