package io.millrace.core.coordinator;

import static java.util.Map.entry;
import static java.util.Objects.requireNonNull;

import io.millrace.core.limits.RequestScheduler;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.replication.Write;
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
 * A state's hold on its partition, for one leader epoch: its log, its timers and its clock. Shard only.
 *
 * <p>A leader's log never loses what it has appended, so the state changes at once and nothing is rolled back. Only
 * the answers wait. If an append fails, the journal ends and the state is loaded anew.
 */
public final class Journal {
    private static final Logger LOG = LoggerFactory.getLogger(Journal.class);
    private static final int BATCH_BYTES = 512 << 10;
    private static final int MAX_UNCOMMITTED_WRITES = 100_000;
    private static final int EXPIRY_CHECKS_PER_TIMEOUT = 10;

    private final Seat seat;
    private final CoordinatorContext context;
    private final Runnable onEnded;
    private final StateMemory.Account memory;
    private final UncommittedWrites uncommitted = new UncommittedWrites();
    private final Set<Alarm> armed = new LinkedHashSet<>();
    private final Alarm expiry;
    private final Runnable watcher;
    private boolean ended;

    Journal(Seat seat, CoordinatorContext context, StateMemory.Account memory, Runnable onEnded) {
        this.memory = memory;
        this.seat = seat;
        this.context = context;
        this.onEnded = onEnded;
        this.expiry = alarm(this::expire);
        // An append can wake the watcher, and the state must not be re-entered in the middle of a change.
        this.watcher = () -> seat.shard().loop().execute(this::settle);
        seat.leader().watch(watcher);
    }

    public Seat seat() {
        return seat;
    }

    /** The state counts here what it holds. */
    public StateMemory.Account memory() {
        return memory;
    }

    public RequestScheduler scheduler() {
        return context.scheduler();
    }

    public ClusterImage image() {
        return seat.shard().image();
    }

    /** The time of day, for what is stored. */
    public long timeMs() {
        return context.clock().millis();
    }

    public Alarm alarm(Runnable task) {
        return new Alarm(seat.shard().loop(), armed, () -> runIfOpen(task));
    }

    /** Runs a task on the shard, unless the journal has ended by then. May be called on any thread. */
    public void execute(Runnable task) {
        seat.shard().loop().execute(() -> runIfOpen(task));
    }

    /** Ask before a write that a client could send again: one that cannot commit holds up its owner's reads. */
    public Outcome<Done> checkWritable() {
        Partition state = image().partition(seat.id());
        return state == null || state.isUnderMinIsr()
                ? Outcome.refused(ErrorCode.COORDINATOR_NOT_AVAILABLE, seat.name() + " has too few replicas in sync.")
                : Done.OK;
    }

    /**
     * Appends the entries. Up to {@value #BATCH_BYTES} bytes of them survive a failure together or not at all.
     *
     * @param owner the group or transactional id whose answers are to wait for them
     */
    public void write(String owner, Stream<Entry> entries) {
        append(owner, entries, () -> new BatchBuilder(Compression.NONE));
    }

    /** As {@link #write}, but a producer that the log has fenced is refused. */
    public Outcome<Done> writeInTransaction(String owner, long producerId, short epoch, Stream<Entry> entries) {
        return append(
                owner,
                entries,
                () -> new BatchBuilder(Compression.NONE)
                        .producer(producerId, epoch, -1)
                        .transactional());
    }

    /**
     * A leader that is cut off does not know that it has been replaced, and answers from a state that is out of date.
     * This holds the answer back until some write made from now on has committed, making one if need be. While
     * nothing can commit, it asks the metadata quorum instead.
     */
    public <T> Consumer<Outcome<T>> confirming(String owner, Consumer<Outcome<T>> answer) {
        long startOffset = endOffset();
        return outcome -> {
            Partition state = image().partition(seat.id());
            if (state == null || state.isUnderMinIsr()) {
                answerIfStillLeading(outcome, answer);
                return;
            }
            if (state.replicas().size() > 1 && !uncommitted.hasWriteAfter(owner, startOffset)) {
                write(owner, Stream.of(Entry.PROBE));
            }
            answer.accept(outcome);
        };
    }

    /** Runs the task once the owner's writes so far have committed, and never if the journal ends first. */
    public void afterCommit(String owner, Runnable task) {
        await(owner, task, null);
    }

    void await(String owner, Runnable onCommit, @Nullable Runnable onOverdue) {
        if (isOpen()) {
            uncommitted.await(owner, onCommit, onOverdue);
        }
    }

    /** What an earlier leader left may not have committed yet. */
    void onLoaded() {
        if (isAheadOfWatermark()) {
            uncommitted.addLoaded(endOffset(), seat.shard().loop().nowMs());
            watchForOverdue();
        }
    }

    boolean isBackedUp() {
        return uncommitted.size() >= MAX_UNCOMMITTED_WRITES;
    }

    /** Once the epoch is over, the log's watermark may pass offsets that hold another leader's records. */
    boolean isOpen() {
        if (!ended && !seat.isHeld()) {
            end();
        }
        return !ended;
    }

    void end() {
        if (!ended) {
            ended = true;
            memory.close();
            seat.leader().unwatch(watcher);
            // The state may be in the middle of a change, and set more alarms before it returns.
            seat.shard().loop().execute(() -> List.copyOf(armed).forEach(Alarm::clear));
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
                                        "Neither the replicas of " + seat.name()
                                                + " nor the controller can confirm who leads it."))));
    }

    private Outcome<Done> append(String owner, Stream<Entry> entries, Supplier<BatchBuilder> builders) {
        long nowMs = timeMs();
        for (Iterator<Entry> each = entries.iterator(); each.hasNext() && isOpen(); ) {
            BatchBuilder batch = builders.get();
            while (each.hasNext() && batch.sizeInBytes() < BATCH_BYTES) {
                Entry entry = each.next();
                batch.add(nowMs, entry.key(), entry.value(), List.of());
            }
            Outcome<Appended> appended = append(batch.build());
            if (appended.error() == ErrorCode.INVALID_PRODUCER_EPOCH) {
                return appended.refusal();
            } else if (!appended.isOk()) {
                LOG.warn("{} is loaded anew after a failed write: {}", seat.name(), appended.message());
                end();
            } else if (isAheadOfWatermark()) {
                uncommitted.add(owner, endOffset(), seat.shard().loop().nowMs());
                watchForOverdue();
            }
        }
        return Done.OK;
    }

    private Outcome<Appended> append(RecordBatch batch) {
        var outcome = new AtomicReference<Outcome<Appended>>();
        seat.leader().append(new Write(batch, Acks.NONE, 0, () -> true, outcome::set));
        return requireNonNull(outcome.get());
    }

    private void settle() {
        if (isOpen()) {
            seat.leader().watch(watcher);
            uncommitted.commitUpTo(seat.leader().highWatermark());
        }
    }

    private void expire() {
        uncommitted.expireUpTo(seat.shard().loop().nowMs() - context.timeoutMs());
        watchForOverdue();
    }

    private void watchForOverdue() {
        if (uncommitted.size() > 0 && !expiry.isSet()) {
            expiry.set(1 + context.timeoutMs() / EXPIRY_CHECKS_PER_TIMEOUT);
        }
    }

    /** Earlier writes that have committed, but whose waiters have not run, still keep later answers in order. */
    private boolean isAheadOfWatermark() {
        return uncommitted.size() > 0 || endOffset() > seat.leader().highWatermark();
    }

    private long endOffset() {
        return seat.leader().log().endOffset();
    }

    /** For an answer from elsewhere that is already on the shard. */
    public void runIfOpen(Runnable task) {
        if (isOpen()) {
            task.run();
        }
    }
}
