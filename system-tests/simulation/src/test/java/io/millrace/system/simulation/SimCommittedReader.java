package io.millrace.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.Isolation;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import java.util.ArrayDeque;
import java.util.function.LongSupplier;

/**
 * Reads the numbers of a {@link SimTransactionalProducer} with {@code read_committed}, and expects each once and in
 * order.
 */
final class SimCommittedReader {
    private static final FetchLimits LIMITS = new FetchLimits(800, 1, 1 << 20, Isolation.READ_COMMITTED);

    private final SimCluster cluster;
    private final SimCalls calls;
    private final Topic topic;
    private final int partition;
    private final LongSupplier mayBeCommitted;
    private long position;
    private long count;

    /** {@code mayBeCommitted} gives the count of numbers whose commit the producer has requested. */
    SimCommittedReader(SimCluster cluster, SimCalls calls, Topic topic, int partition, LongSupplier mayBeCommitted) {
        this.cluster = cluster;
        this.calls = calls;
        this.topic = topic;
        this.partition = partition;
        this.mayBeCommitted = mayBeCommitted;
        poll();
    }

    long count() {
        return count;
    }

    /** Never true while a transaction hangs, since that holds back the last stable offset. */
    boolean isAtTheEnd() {
        return position == cluster.invariants.committedEnd(new PartitionId(topic.id(), partition));
    }

    private void poll() {
        var wanted = new FetchPosition(topic, partition, -1, position, -1, LIMITS.maxBytes());
        calls.onLeader(
                        topic.name(),
                        partition,
                        core -> core.fetchService()
                                .fetch(wanted, LIMITS)
                                .thenApply(all -> all.get(0).map(this::take)))
                .thenAccept(done -> cluster.time.after(150, this::poll));
    }

    /** A response that arrives after its retry's is still valid, so batches before the position are skipped. */
    private long take(FetchedRecords fetched) {
        try (fetched) {
            var abortedFrom = new ArrayDeque<>(fetched.abortedTransactions());
            boolean isAborted = false;
            for (RecordBatch batch : RecordBatches.in(fetched.records())) {
                while (!abortedFrom.isEmpty() && abortedFrom.peek().firstOffset() <= batch.baseOffset()) {
                    abortedFrom.remove();
                    isAborted = true;
                }
                isAborted &= !batch.isControl();
                if (!isAborted && !batch.isControl() && batch.baseOffset() >= position) {
                    expect(numberIn(batch));
                }
                position = Math.max(position, batch.nextOffset());
            }
        }
        return position;
    }

    private void expect(long number) {
        cluster.time.require(number == count, () -> number + " was read in the place of " + count);
        cluster.time.require(number < mayBeCommitted.getAsLong(), () -> number + " was read before its commit");
        count++;
    }

    private static long numberIn(RecordBatch batch) {
        try (RecordCursor records = batch.records()) {
            records.next();
            return Long.parseLong(new String(records.toRecord().value(), UTF_8));
        }
    }
}
