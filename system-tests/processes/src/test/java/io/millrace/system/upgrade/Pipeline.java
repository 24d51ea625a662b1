package io.millrace.system.upgrade;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/**
 * A load of three stages, each on a thread: one writes numbers with {@code acks=all}, a group's member copies them in
 * transactions, and one reads the copy with {@code read_committed}. Nothing is retried here, so any error of a client fails
 * the pipeline. It uses only the JDK, since {@link ClientWorkload} has nothing else.
 */
abstract class Pipeline implements AutoCloseable {
    static final Duration POLL = Duration.ofMillis(100);

    /** The value of the records in transactions that are aborted. */
    static final String ABORTED = "aborted";

    private static final Duration TIMEOUT = Duration.ofSeconds(90);
    private static final Duration WRITE_INTERVAL = Duration.ofMillis(20);
    private static final Duration TRANSACTION_INTERVAL = Duration.ofMillis(100);
    private static final int COMMITS_PER_ABORT = 3;

    final String source;
    final String copy;
    final NumberSequence copied = new NumberSequence();

    private final AtomicLong sent = new AtomicLong();
    private final AtomicLong acknowledged = new AtomicLong();
    private final CompletableFuture<Void> failure = new CompletableFuture<>();
    private final List<CompletableFuture<?>> stages = new ArrayList<>();
    private volatile boolean isWriting = true;
    private volatile boolean isRunning = true;

    Pipeline(String name) {
        source = name;
        copy = copyOf(name);
    }

    static String copyOf(String name) {
        return name + "-copy";
    }

    /** Gives the offset at which the record is acknowledged. */
    abstract CompletableFuture<Long> write(int partition, String value);

    /** Polls the source, and commits what came together with its offsets. Returns whether anything came. */
    abstract boolean copyInTransaction();

    /** Writes {@link #ABORTED} to each partition of the copy, and aborts once that is acknowledged. */
    abstract void abortTransaction();

    /** Polls the copy, and adds what came to {@link #copied}. */
    abstract void readCopy();

    /** Whether the reader has passed every record and marker of the copy. */
    abstract boolean hasReadToTheEnd();

    abstract void closeClients();

    final void start() {
        repeat(() -> isWriting, WRITE_INTERVAL, this::writeNext);
        var commits = new AtomicLong();
        repeat(() -> isRunning, TRANSACTION_INTERVAL, () -> {
            if (copyInTransaction() && commits.incrementAndGet() % COMMITS_PER_ABORT == 0) {
                abortTransaction();
            }
        });
        repeat(() -> isRunning, Duration.ZERO, this::readCopy);
    }

    /** Waits until numbers that are written after this call have passed all stages, in every partition. */
    final void awaitProgress() {
        long target = sent.get() + NumberSequence.PARTITIONS;
        await(() -> copied.firstMissing() > target);
    }

    /** Stops, and expects every write to be acknowledged, and copied once. */
    final void finishAndVerify() {
        isWriting = false;
        stages.get(0).join();
        await(() -> acknowledged.get() == sent.get() && copied.firstMissing() >= sent.get());
        stop();
        await(() -> {
            readCopy();
            return hasReadToTheEnd();
        });
        if (copied.size() != sent.get()) {
            throw new AssertionError(this);
        }
    }

    @Override
    public final void close() {
        stop();
        closeClients();
    }

    @Override
    public final String toString() {
        return source + ": " + sent + " sent, " + acknowledged + " acknowledged, " + copied.size() + " copied";
    }

    /** Each step of a stage ends within its client's time-outs. */
    private void stop() {
        isWriting = false;
        isRunning = false;
        stages.forEach(CompletableFuture::join);
    }

    private void writeNext() {
        long number = sent.getAndIncrement();
        write((int) (number % NumberSequence.PARTITIONS), Long.toString(number)).whenComplete((offset, error) -> {
            if (error != null) {
                failure.completeExceptionally(error);
            } else if (offset != number / NumberSequence.PARTITIONS) {
                failure.completeExceptionally(new AssertionError(number + " was acknowledged at offset " + offset));
            } else {
                acknowledged.incrementAndGet();
            }
        });
    }

    private void repeat(BooleanSupplier condition, Duration interval, Runnable step) {
        Runnable loop = () -> {
            while (condition.getAsBoolean()) {
                step.run();
                LockSupport.parkNanos(interval.toNanos());
            }
        };
        stages.add(CompletableFuture.runAsync(loop, task -> new Thread(task, source).start())
                .exceptionally(error -> {
                    failure.completeExceptionally(error);
                    return null;
                }));
    }

    private void await(BooleanSupplier condition) {
        long startNs = System.nanoTime();
        while (!failure.isDone() && !condition.getAsBoolean()) {
            if (System.nanoTime() - startNs > TIMEOUT.toNanos()) {
                throw new AssertionError("No progress in " + this);
            }
            LockSupport.parkNanos(WRITE_INTERVAL.toNanos());
        }
        failure.getNow(null);
    }
}
