package io.millrace.core.share;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Invariants;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.share.RecordRange.State;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.records.InvalidBatchException;
import io.millrace.replication.Leader;
import io.millrace.runtime.CoalescedTask;
import io.millrace.runtime.DeadlineTimer;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One share group's use of one partition, for one leader epoch. It loads the {@link ShareState}, loads it again if a write
 * fails, and gives records to the fetches that wait, in their order. Use it only on the partition's shard.
 */
final class SharePartition {
    private static final Logger LOG = LoggerFactory.getLogger(SharePartition.class);
    private static final int IDLE_MS = 60_000;
    private static final int FIRST_RELOAD_MS = 100;
    private static final int MAX_RELOAD_MS = 2000;

    /** Other share-partitions free memory without telling this one. */
    private static final int RECHECK_MS = 1000;

    /** A fetch, with the writes that had begun and the log's end when it arrived. */
    private record Waiter(PendingShareFetch fetch, long writes, long logEndOffset) {}

    private final ShareContext context;
    private final LedPartition partition;
    private final Runnable onClosed;
    private final Deque<Waiter> waiters = new ArrayDeque<>(2);
    private final CoalescedTask serveTask;
    private final Runnable watcher;
    private final DeadlineTimer timer;
    private final BatchReader reader;
    private final List<Consumer<Outcome<ShareState>>> awaitingLoad = new ArrayList<>(0);
    private @Nullable ShareState state;
    private @Nullable DeadLetterWriter deadLetters;
    private long imageVersion = -1;

    /** Nothing is delivered until this write has committed. */
    private long requiredWrite;

    private long usedMs;
    private long nextLoadMs;
    private int reloadMs = FIRST_RELOAD_MS;
    private boolean isLoading;
    private boolean isClosed;
    private String problem = "";

    SharePartition(ShareContext context, LedPartition partition, Runnable onClosed) {
        this.context = context;
        this.partition = partition;
        this.onClosed = onClosed;
        this.serveTask = new CoalescedTask(partition.loop(), this::serve);
        this.watcher = serveTask::request;
        this.timer = new DeadlineTimer(partition.loop(), this::serve);
        this.reader = new BatchReader(partition, watcher);
        this.usedMs = partition.nowMs();
        this.nextLoadMs = usedMs;
        context.memory().add(ShareMemory.BYTES_PER_PARTITION);
        serveTask.request();
    }

    void acknowledge(String memberId, List<Acknowledgement> acknowledgements, Consumer<Outcome<Done>> answer) {
        usedMs = partition.nowMs();
        followConfig();
        ShareState current = state;
        Outcome<Done> applied = current == null
                ? ShareState.notHeld(acknowledgements.get(0).firstOffset())
                : current.acknowledge(memberId, acknowledgements);
        if (current != null && applied.isOk()) {
            current.writer().afterNextWrite(answer);
        } else {
            answer.accept(applied);
        }
    }

    /** Gives the fetch what is available, and more when that comes, until it is closed. */
    void offer(PendingShareFetch fetch, boolean isAdded) {
        usedMs = partition.nowMs();
        ShareState current = state;
        if (isAdded && current != null) {
            requireWrite(current);
        }
        if (fetch.wantsMore()) {
            waiters.removeIf(waiter -> !waiter.fetch().wantsMore());
            waiters.add(new Waiter(
                    fetch,
                    current == null ? 0 : current.writer().begun(),
                    partition.leader().log().endOffset()));
            serve();
        }
    }

    void release(String memberId, Runnable onStored) {
        ShareState current = state;
        if (current != null && current.releaseAll(memberId)) {
            current.writer().afterNextWrite(written -> onStored.run());
            serveTask.request();
        } else {
            onStored.run();
        }
    }

    void takeBack(String memberId, List<AcquiredRange> ranges) {
        if (state != null) {
            state.undo(memberId, ranges);
        }
    }

    void requeue(List<Long> offsets, Consumer<Outcome<Done>> answer) {
        usedMs = partition.nowMs();
        Consumer<Outcome<ShareState>> action = loaded -> {
            Outcome<Done> applied = loaded.flatMap(current -> current.requeue(offsets));
            if (applied.isOk()) {
                loaded.value().writer().afterNextWrite(answer);
            } else {
                answer.accept(applied);
            }
        };
        if (state == null) {
            awaitingLoad.add(action);
            serveTask.request();
        } else {
            action.accept(Outcome.ok(state));
        }
    }

    SharePartitionStats stats() {
        UnfinishedRanges ranges = state == null ? new UnfinishedRanges(0) : state.ranges();
        return new SharePartitionStats(
                partition.groupId(),
                partition.id(),
                ranges.recordsIn(State.ACQUIRED),
                ranges.recordsIn(State.WAITING) + ranges.recordsIn(State.BLOCKED),
                ranges.recordsIn(State.DEAD_LETTER),
                problem.isEmpty() && deadLetters != null ? deadLetters.problem() : problem);
    }

    /** Returns false if the leader epoch has ended, which closes this object. */
    boolean checkLeader() {
        if (!isClosed && !partition.handle().isCurrent()) {
            close();
        }
        return !isClosed;
    }

    private void close() {
        isClosed = true;
        Outcome<ShareState> gone = Outcome.refused(
                ErrorCode.NOT_LEADER_OR_FOLLOWER,
                "This broker no longer leads " + partition.handle().name() + ".");
        unload(gone.message());
        answerAwaitingLoad(gone);
        waiters.forEach(waiter -> waiter.fetch().refuse(partition.id(), gone.refusal()));
        waiters.clear();
        timer.close();
        partition.leader().unwatch(watcher);
        context.memory().add(-ShareMemory.BYTES_PER_PARTITION);
        onClosed.run();
    }

    private void serve() {
        if (!checkLeader()) {
            return;
        }
        followConfig();
        ShareState current = state;
        if (current == null) {
            load();
        } else {
            Leader leader = partition.leader();
            long visibleEndOffset =
                    current.config().isReadCommitted() ? leader.lastStableOffset() : leader.highWatermark();
            current.catchUp(leader.log().startOffset(), visibleEndOffset);
            if (current.writer().hasCommitted(requiredWrite)) {
                deliver(current, visibleEndOffset);
            }
            requireNonNull(deadLetters).run();
            current.countMemory();
        }
        awaitNextEvent();
    }

    private void deliver(ShareState current, long visibleEndOffset) {
        while (!waiters.isEmpty() && current.ranges().recordsIn(State.AVAILABLE) > 0) {
            Waiter waiter = waiters.element();
            if (waiter.fetch()
                    .take(
                            partition.id(),
                            (limits, isFirst) -> acquire(current, waiter, limits, isFirst, visibleEndOffset))) {
                return; // The others would get nothing either.
            }
            waiters.remove();
        }
    }

    private PendingShareFetch.@Nullable Taken acquire(
            ShareState current, Waiter waiter, AcquireLimits limits, boolean isFirst, long visibleEndOffset) {
        var acquisition = new Acquisition(
                current,
                waiter.fetch(),
                limits,
                isFirst,
                partition.nowMs(),
                context.clock().millis());
        Outcome<AcquiredBatches> failure = null;
        try {
            acquisition.run(reader, visibleEndOffset);
        } catch (IOException e) {
            failure = Refusals.unreadable(partition.handle().name(), e);
        } catch (InvalidBatchException e) {
            failure = Outcome.refused(
                    ErrorCode.CORRUPT_MESSAGE,
                    "A batch of " + partition.handle().name() + " is malformed: " + e.getMessage());
        }
        AcquiredBatches acquired = acquisition.result(partition.loop());
        reader.release();
        problem = failure == null ? "" : failure.message();
        if (acquisition.wasInterrupted()) {
            serveTask.requestAfter(0); // A timer, unlike a task, lets the shard serve its sockets first.
        }
        if (acquired == null) {
            return failure == null ? null : new PendingShareFetch.Taken(failure, completedFuture(Done.OK));
        }
        var confirmed = new CompletableFuture<Outcome<Done>>();
        if (hasLedSince(waiter)) {
            confirmed.complete(Done.OK);
        } else {
            current.writer().afterWrite(waiter.writes() + 1, confirmed::complete);
        }
        return new PendingShareFetch.Taken(Outcome.ok(acquired), confirmed);
    }

    /**
     * A deposed leader would deliver records that its successor has seen accepted. A record that was appended after the fetch
     * arrived, and has committed, rules that out. So does a write of the state, which costs a round trip.
     */
    private boolean hasLedSince(Waiter waiter) {
        Partition replicas = partition.image().partition(partition.id());
        return partition.leader().highWatermark() > waiter.logEndOffset()
                || (replicas != null && replicas.replicas().size() == 1);
    }

    private void awaitNextEvent() {
        ShareState current = state;
        long nowMs = partition.nowMs();
        boolean isBusy = isLoading
                || (current != null
                        && (!current.writer().isIdle()
                                || current.ranges().recordsIn(State.ACQUIRED)
                                                + current.ranges().recordsIn(State.DEAD_LETTER)
                                        > 0));
        waiters.removeIf(waiter -> !waiter.fetch().wantsMore());
        if (!isBusy && waiters.isEmpty() && awaitingLoad.isEmpty() && nowMs - usedMs >= IDLE_MS) {
            close();
            return;
        }
        long deadlineMs = nowMs
                + (current != null && !waiters.isEmpty() && current.ranges().recordsIn(State.AVAILABLE) > 0
                        ? RECHECK_MS
                        : IDLE_MS);
        if (current != null) {
            deadlineMs = Math.min(
                    deadlineMs,
                    Math.min(
                            current.nextDeadlineMs(),
                            requireNonNull(deadLetters).nextDeadlineMs()));
        } else if (!isLoading && nextLoadMs > nowMs) {
            deadlineMs = nextLoadMs;
        }
        timer.checkWithin(Math.max(0, deadlineMs - nowMs));
        if (!waiters.isEmpty()) {
            partition.leader().watch(watcher);
        }
    }

    private void followConfig() {
        ClusterImage image = partition.image();
        if (state != null && image.version() != imageVersion) {
            imageVersion = image.version();
            if (!state.reconfigure(context.configOf(partition.groupId(), image))) {
                unload("The group's key ordering or delay has changed.");
                serveTask.request();
            }
        }
    }

    private void requireWrite(ShareState current) {
        requiredWrite = current.writer().begun() + 1;
        current.writer().afterNextWrite(written -> {});
    }

    private void load() {
        long nowMs = partition.nowMs();
        // After a failure only a request starts a load, so that a deleted group costs nothing.
        boolean isWanted = problem.isEmpty()
                || !awaitingLoad.isEmpty()
                || waiters.stream().anyMatch(waiter -> waiter.fetch().wantsMore());
        if (!isLoading && isWanted && nowMs >= nextLoadMs) {
            isLoading = true;
            ShareStateLoader.load(context, partition)
                    .whenComplete((loaded, failure) -> partition.loop().execute(() -> {
                        Invariants.check(failure == null, "loading a share-partition has failed: " + failure);
                        onLoaded(loaded);
                    }));
        }
    }

    private void onLoaded(Outcome<ShareStateLoader.Loaded> loaded) {
        isLoading = false;
        if (!checkLeader()) {
            return;
        }
        if (loaded.isOk()) {
            var current = new ShareState(
                    context, partition, loaded.value().ranges(), loaded.value().ownerEpoch(), watcher, this::onWritten);
            state = current;
            deadLetters = new DeadLetterWriter(context, partition, current, watcher);
            problem = "";
            // The fetches that wait are older than any write of this state.
            List<Waiter> waiting = List.copyOf(waiters);
            waiters.clear();
            waiting.forEach(waiter -> waiters.add(new Waiter(waiter.fetch(), 0, waiter.logEndOffset())));
            // Stores where the group starts, or that the log was truncated, before anything depends on it.
            requireWrite(current);
            answerAwaitingLoad(Outcome.ok(current));
        } else {
            onFailure("Its state cannot be loaded: " + loaded.message());
            answerAwaitingLoad(loaded.refusal());
        }
        serve();
    }

    private void onWritten(Outcome<Done> written) {
        if (written.isOk()) {
            reloadMs = FIRST_RELOAD_MS;
        } else {
            unload("The state of " + partition + " could not be stored: " + written.message());
            if (written.error() != ErrorCode.FENCED_STATE_EPOCH) {
                onFailure("Its state cannot be stored: " + written.message());
            }
        }
        serve();
    }

    private void onFailure(String reason) {
        if (!reason.equals(problem) && reloadMs > FIRST_RELOAD_MS) {
            LOG.warn("Delivering nothing from {}. {}", partition, Text.printable(reason));
        }
        problem = reloadMs > FIRST_RELOAD_MS ? reason : "Its state is being loaded again.";
        nextLoadMs = partition.nowMs() + reloadMs;
        reloadMs = Math.min(MAX_RELOAD_MS, 2 * reloadMs);
    }

    private void unload(String reason) {
        ShareState current = state;
        state = null;
        deadLetters = null;
        if (current != null) {
            current.close(reason);
        }
    }

    private void answerAwaitingLoad(Outcome<ShareState> loaded) {
        List<Consumer<Outcome<ShareState>>> actions = List.copyOf(awaitingLoad);
        awaitingLoad.clear();
        actions.forEach(action -> action.accept(loaded));
    }
}
