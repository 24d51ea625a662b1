package io.millrace.core.coordinator;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.runtime.DeadlineTimer;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * All that a {@link CoordinatorState} sees of the broker: its partition's log, timers, the clock and the cluster image.
 * It is open for one leader epoch. Use it only on the partition's shard.
 *
 * <p>A leader never loses what it has appended, so the state changes at once and nothing is rolled back. Only responses
 * wait for the records to commit.
 */
public interface CoordinatorLog {
    /** Where the state counts the heap that it holds. */
    CoordinatorMemory.Account memory();

    RequestScheduler scheduler();

    ClusterImage image();

    /** Wall-clock time, for timestamps that are stored. */
    long timeMs();

    /** Makes a timer that never fires once this log has closed. */
    DeadlineTimer timer(Runnable task);

    /** Runs the task later on the shard, unless this log has closed by then. May be called on any thread. */
    void execute(Runnable task);

    /** Runs the task at once, unless this log has closed. For callbacks that arrive on the shard. */
    void runIfOpen(Runnable task);

    /**
     * Refuses with {@link ErrorCode#COORDINATOR_NOT_AVAILABLE} while the partition is under its minimum ISR. Call it
     * before a write that the client can retry: a write that cannot commit blocks all responses for its owner.
     */
    Outcome<Done> checkWritable();

    /**
     * Appends the records. Up to 512 KiB of them share a batch, and so survive a failure together or not at all.
     *
     * @param owner the group id or transactional id whose responses must wait for these records
     */
    void write(String owner, Stream<CoordinatorRecord> records);

    /** Like {@link #write}, but inside the producer's transaction. A fenced producer epoch is refused. */
    Outcome<Done> writeInTransaction(String owner, long producerId, short epoch, Stream<CoordinatorRecord> records);

    /** Runs the task once all records that were written for the owner have committed; never if this log closes first. */
    void afterCommit(String owner, Runnable task);

    /**
     * Wraps a callback so that a deposed leader, which may not know that it was replaced, cannot respond from stale
     * state. The response waits until a record written from now on has committed; a probe record is written if there is
     * no other. Under the minimum ISR, where nothing commits, the metadata quorum confirms the leadership instead.
     */
    <T> Consumer<Outcome<T>> afterLeadershipCheck(String owner, Consumer<Outcome<T>> answer);
}
