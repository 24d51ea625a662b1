package io.millrace.storage;

import io.millrace.storage.io.IoTask;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.producer.ActiveProducer;
import io.millrace.storage.read.Lease;
import io.millrace.storage.read.TimeSearch;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a partition's log offers to those who only read it: fetches, ListOffsets and the coordinators. Only replication
 * holds the {@link PartitionLog}, which can also append and truncate. Call it on the thread that owns the log.
 */
public interface ReadableLog {
    UUID topicId();

    /** Any thread may ask. */
    long startOffset();

    long endOffset();

    long highWatermark();

    long sizeInBytes();

    /** The bytes appended since the log was opened. */
    long appendedBytes();

    /** An upper bound on the bytes from an offset to the log's end, or {@code maxBytes} if that is less. It never blocks. */
    int bytesFrom(long offset, int maxBytes);

    /** -1 if no batch holds the offset. */
    int epochAt(long offset);

    /** Whether the producer has written in a transaction, has no marker for it yet, and is in this epoch. */
    boolean hasOpenTransaction(long producerId, short epoch);

    @Nullable
    ActiveProducer activeProducer(long producerId);

    List<ActiveProducer> activeProducers();

    /**
     * Whole batches of one segment, from the one that holds an offset. All lie below the limit, and they fit into
     * {@code maxBytes} unless one batch is asked for regardless. Call {@link #warmUp} first. Where compaction has
     * removed records, empty batches stand in for them, so a reader always moves on by {@link Lease#nextOffset}.
     *
     * @throws CorruptLogException if the first batch is damaged; a later one ends the read
     */
    Lease read(long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch) throws IOException;

    /**
     * Like {@link #read}, for a consumer, who gets an empty batch only if no record follows it, and nothing while too
     * many segments are leased.
     *
     * @param maxCopyBytes how much may be copied to the heap to leave empty batches out; beyond it the read ends early
     */
    Lease readRecords(long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch, int maxCopyBytes)
            throws IOException;

    /**
     * A task that loads a read's pages into the page cache, or null if they are there. A page fault in a mapping would
     * stall the JVM.
     */
    @Nullable
    IoTask warmUp(long offset, int maxBytes);

    /** The aborted transactions among batches just read from below the last stable offset, oldest first. */
    List<AbortedTransaction> abortedIn(Lease lease) throws IOException;

    /** Like {@link #warmUp}, for a read that {@link #abortedIn} will follow. */
    @Nullable
    IoTask warmUpCommitted(long offset, int maxBytes);

    TimeSearch searchTime(long timestamp, long limitOffset);

    /** Finds the next record with a timestamp that a reader at this offset would be given. */
    TimeSearch searchNext(long offset);
}
