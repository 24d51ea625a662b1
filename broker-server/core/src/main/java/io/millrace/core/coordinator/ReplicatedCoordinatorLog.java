package io.millrace.core.coordinator;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.replication.Write;
import io.millrace.runtime.DeadlineTimer;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The {@link CoordinatorLog} of a partition that this broker leads, for one leader epoch. Use it only on the
 * partition's shard. If an append fails, it closes, and the partition is loaded again.
 */
final class ReplicatedCoordinatorLog implements CoordinatorLog {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicatedCoordinatorLog.class);
    private static final int BATCH_BYTES = 512 << 10;
    private static final int MAX_UNCOMMITTED_WRITES = 100_000;
    private static final int EXPIRY_CHECKS_PER_TIMEOUT = 10;

    private final LeaderHandle handle;
    private final CoordinatorContext context;
    private final Runnable onEnded;
    private final CoordinatorMemory.Account memory;
    private final UncommittedWrites uncommitted = new UncommittedWrites();
    private final Set<DeadlineTimer> armed = new LinkedHashSet<>();
    private final DeadlineTimer expiry;
    private final Runnable watcher;
    private boolean ended;

    ReplicatedCoordinatorLog(
            LeaderHandle handle, CoordinatorContext context, CoordinatorMemory.Account memory, Runnable onEnded) {
        this.memory = memory;
        this.handle = handle;
        this.context = context;
        this.onEnded = onEnded;
        this.expiry = timer(this::expire);
        // An append can call the watcher, and the state must not be re-entered in the middle of a change.
        this.watcher = () -> handle.shard().loop().execute(this::onHighWatermark);
        handle.leader().watch(watcher);
    }

    LeaderHandle handle() {
        return handle;
    }

    @Override
    public CoordinatorMemory.Account memory() {
        return memory;
    }

    @Override
    public RequestScheduler scheduler() {
        return context.scheduler();
    }

    @Override
    public ClusterImage image() {
        return handle.shard().image();
    }

    @Override
    public long timeMs() {
        return context.clock().millis();
    }

    @Override
    public DeadlineTimer timer(Runnable task) {
        return new DeadlineTimer(handle.shard().loop(), armed, () -> runIfOpen(task));
    }

    @Override
    public void execute(Runnable task) {
        handle.shard().loop().execute(() -> runIfOpen(task));
    }

    @Override
    public Outcome<Done> checkWritable() {
        Partition state = image().partition(handle.id());
        return state == null || state.isUnderMinIsr()
                ? Outcome.refused(
                        ErrorCode.COORDINATOR_NOT_AVAILABLE,
                        handle.name() + " has fewer in-sync replicas than its minimum.")
                : Done.OK;
    }

    @Override
    public void write(String owner, Stream<CoordinatorRecord> records) {
        append(owner, records, () -> new BatchBuilder(Compression.NONE));
    }

    @Override
    public Outcome<Done> writeInTransaction(
            String owner, long producerId, short epoch, Stream<CoordinatorRecord> records) {
        return append(
                owner,
                records,
                () -> new BatchBuilder(Compression.NONE)
                        .producer(producerId, epoch, -1)
                        .transactional());
    }

    @Override
    public <T> Consumer<Outcome<T>> afterLeadershipCheck(String owner, Consumer<Outcome<T>> answer) {
        long startOffset = endOffset();
        return outcome -> {
            Partition state = image().partition(handle.id());
            if (state == null || state.isUnderMinIsr()) {
                answerIfStillLeading(outcome, answer);
                return;
            }
            if (state.replicas().size() > 1 && !uncommitted.hasWriteAfter(owner, startOffset)) {
                write(owner, Stream.of(CoordinatorRecord.PROBE));
            }
            answer.accept(outcome);
        };
    }

    @Override
    public void afterCommit(String owner, Runnable task) {
        await(owner, task, null);
    }

    void await(String owner, Runnable onCommit, @Nullable Runnable onOverdue) {
        if (isOpen()) {
            uncommitted.await(owner, onCommit, onOverdue);
        }
    }

    /** Records from an earlier leader may be uncommitted, so responses wait for those too. */
    void onLoaded() {
        if (isAheadOfWatermark()) {
            uncommitted.addLoaded(endOffset(), handle.shard().loop().nowMs());
            watchForOverdue();
        }
    }

    boolean isBackedUp() {
        return uncommitted.size() >= MAX_UNCOMMITTED_WRITES;
    }

    /** Closes this log once the leader epoch has ended: the high watermark may then cover another leader's records. */
    boolean isOpen() {
        if (!ended && !handle.isCurrent()) {
            end();
        }
        return !ended;
    }

    void end() {
        if (!ended) {
            ended = true;
            memory.close();
            handle.leader().unwatch(watcher);
            // The state may be in the middle of a change, and set more timers before it returns.
            handle.shard().loop().execute(() -> List.copyOf(armed).forEach(DeadlineTimer::cancel));
            onEnded.run();
        }
    }

    private <T> void answerIfStillLeading(Outcome<T> outcome, Consumer<Outcome<T>> answer) {
        context.catchUp()
                .get()
                .thenAccept(caughtUp -> execute(() -> answer.accept(
                        caughtUp.isOk()
                                ? outcome
                                : Outcome.refused(
                                        ErrorCode.COORDINATOR_NOT_AVAILABLE,
                                        "Neither the replicas of " + handle.name()
                                                + " nor the controller can confirm who leads it."))));
    }

    private Outcome<Done> append(String owner, Stream<CoordinatorRecord> records, Supplier<BatchBuilder> builders) {
        long nowMs = timeMs();
        for (Iterator<CoordinatorRecord> each = records.iterator(); each.hasNext() && isOpen(); ) {
            BatchBuilder batch = builders.get();
            while (each.hasNext() && batch.sizeInBytes() < BATCH_BYTES) {
                CoordinatorRecord record = each.next();
                batch.add(nowMs, record.key(), record.value(), List.of());
            }
            Outcome<Appended> appended = append(batch.build());
            if (appended.error() == ErrorCode.INVALID_PRODUCER_EPOCH) {
                return appended.refusal();
            } else if (!appended.isOk()) {
                LOG.warn("Reloading {} after a failed write: {}", handle.name(), appended.message());
                end();
            } else if (isAheadOfWatermark()) {
                uncommitted.add(owner, endOffset(), handle.shard().loop().nowMs());
                watchForOverdue();
            }
        }
        return Done.OK;
    }

    private Outcome<Appended> append(RecordBatch batch) {
        var outcome = new AtomicReference<Outcome<Appended>>();
        handle.leader().append(new Write(batch, Acks.NONE, 0, () -> true, outcome::set));
        return requireNonNull(outcome.get());
    }

    private void onHighWatermark() {
        if (isOpen()) {
            handle.leader().watch(watcher);
            uncommitted.commitUpTo(handle.leader().highWatermark());
        }
    }

    private void expire() {
        uncommitted.expireUpTo(handle.shard().loop().nowMs() - context.timeoutMs());
        watchForOverdue();
    }

    private void watchForOverdue() {
        if (uncommitted.size() > 0 && !expiry.isSet()) {
            expiry.set(1 + context.timeoutMs() / EXPIRY_CHECKS_PER_TIMEOUT);
        }
    }

    /** Committed writes whose waiters have not run yet count as ahead, so that later responses stay in order. */
    private boolean isAheadOfWatermark() {
        return uncommitted.size() > 0 || endOffset() > handle.leader().highWatermark();
    }

    private long endOffset() {
        return handle.leader().log().endOffset();
    }

    @Override
    public void runIfOpen(Runnable task) {
        if (isOpen()) {
            task.run();
        }
    }
}
