package io.millrace.runtime.net;

import io.millrace.runtime.Loop;
import io.millrace.runtime.TimerWheel;
import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.FastThreadLocal;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A loop on a Netty thread. A task that throws may leave its state machine inconsistent, so that is fatal. */
public final class NettyLoop implements Loop {
    /** Each connection has a NettyLoop of its own. Those of one thread share the wheel of the first. */
    private static final FastThreadLocal<NettyLoop> WHEEL_OWNER = new FastThreadLocal<>();

    private final EventExecutor executor;
    private final Consumer<Throwable> onFatal;
    private @Nullable TimerWheel wheel;

    public NettyLoop(EventExecutor executor, Consumer<Throwable> onFatal) {
        this.executor = executor;
        this.onFatal = onFatal;
    }

    @Override
    public long nowMs() {
        return TimeUnit.NANOSECONDS.toMillis(System.nanoTime());
    }

    @Override
    public void execute(Runnable task) {
        try {
            executor.execute(() -> run(task));
        } catch (RejectedExecutionException e) {
            ignoreIfStopping(e);
        }
    }

    @Override
    public Timer schedule(long delayMs, Runnable task) {
        try {
            var scheduled = executor.schedule(() -> run(task), delayMs, TimeUnit.MILLISECONDS);
            return () -> scheduled.cancel(false);
        } catch (RejectedExecutionException e) {
            ignoreIfStopping(e);
            return () -> {};
        }
    }

    @Override
    public boolean inLoop() {
        return executor.inEventLoop();
    }

    @Override
    public TimerWheel timerWheel() {
        if (wheel == null) {
            NettyLoop owner = WHEEL_OWNER.getIfExists();
            if (owner != null && owner.executor.equals(executor)) {
                wheel = owner.timerWheel();
            } else {
                wheel = new TimerWheel(this);
                WHEEL_OWNER.set(this);
            }
        }
        return wheel;
    }

    private void run(Runnable task) {
        LoopProgress.step();
        try {
            task.run();
        } catch (RuntimeException | Error e) {
            onFatal.accept(e);
        }
    }

    private void ignoreIfStopping(RejectedExecutionException rejection) {
        if (!executor.isShuttingDown()) {
            throw rejection;
        }
    }
}
