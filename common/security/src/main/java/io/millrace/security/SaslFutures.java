package io.millrace.security;

import static java.util.Objects.requireNonNullElse;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import javax.security.sasl.SaslException;

/** Steps of SASL as futures, which fail with {@link SaslException}. */
public final class SaslFutures {
    private static final int MAX_QUEUED = 1024;
    private static final int IDLE_SECONDS = 5;

    public interface Step<T> {
        T run() throws SaslException;
    }

    private SaslFutures() {}

    public static <T> CompletableFuture<T> now(Step<T> step) {
        return on(Runnable::run, step);
    }

    /** Fails with {@link SaslUnavailableException} if the executor's queue is full. */
    public static <T> CompletableFuture<T> on(Executor executor, Step<T> step) {
        try {
            return CompletableFuture.supplyAsync(
                    () -> {
                        try {
                            return step.run();
                        } catch (SaslException e) {
                            throw new CompletionException(e);
                        }
                    },
                    executor);
        } catch (RejectedExecutionException full) {
            return CompletableFuture.failedFuture(
                    new SaslUnavailableException("Too many authentications are waiting; try again shortly"));
        }
    }

    /** The result of a future that is done. */
    public static <T> T resultOf(CompletableFuture<T> done) throws SaslException {
        try {
            return done.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof SaslException refusal) {
                throw refusal;
            }
            // A parser's message may quote the token.
            throw new SaslException("Authentication failed: "
                    + requireNonNullElse(e.getCause(), e).getClass().getName());
        }
    }

    /** For steps that must not run on an event loop. Its threads exist only while there is work, so it needs no closing. */
    public static Executor newPool(String name, int threads) {
        var pool = new ThreadPoolExecutor(
                threads,
                threads,
                IDLE_SECONDS,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(MAX_QUEUED),
                new DefaultThreadFactory(name, true));
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
