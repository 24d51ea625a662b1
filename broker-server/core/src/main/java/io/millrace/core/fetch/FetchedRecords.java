package io.millrace.core.fetch;

import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.stats.BrokerStats;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.replication.Leader;
import io.millrace.replication.PartitionTraffic;
import io.millrace.replication.ReadableReplica;
import io.millrace.storage.io.FileStart;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.read.Lease;
import io.millrace.storage.segment.EpochEnd;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Whole batches from one partition, leased from the log's memory mapping. Close it once they are sent or copied. */
public final class FetchedRecords implements AutoCloseable {
    public static final int NO_REPLICA = -1;

    private final Lease lease;
    /** Null at a follower. */
    private final @Nullable PartitionTraffic traffic;

    private final BrokerStats stats;
    private final UUID topicId;
    private final long highWatermark;
    private final long lastStableOffset;
    private final long logStartOffset;

    private final List<AbortedTransaction> aborted;
    private final @Nullable EpochEnd divergence;
    private int sizeInBytes;
    private boolean isCutShort;
    private int preferredReadReplica = NO_REPLICA;
    private ClientMemory.@Nullable Charge copy;

    FetchedRecords(
            Lease lease,
            ReadableReplica replica,
            Isolation isolation,
            List<AbortedTransaction> aborted,
            @Nullable EpochEnd divergence,
            BrokerStats stats) {
        this.stats = stats;
        this.topicId = replica.log().topicId();
        this.isCutShort = !lease.isEmpty() && lease.nextOffset() < isolation.endOffset(replica);
        this.aborted = aborted;
        this.lastStableOffset = replica.lastStableOffset();
        this.lease = lease;
        this.traffic = replica instanceof Leader leader ? leader.traffic() : null;
        this.highWatermark = replica.highWatermark();
        this.logStartOffset = replica.logStartOffset();
        this.divergence = divergence;
        this.sizeInBytes = lease.sizeInBytes();
    }

    private FetchedRecords(FetchedRecords served) {
        this.lease = Lease.EMPTY;
        this.traffic = served.traffic;
        this.stats = served.stats;
        this.topicId = served.topicId;
        this.highWatermark = served.highWatermark;
        this.lastStableOffset = served.lastStableOffset;
        this.logStartOffset = served.logStartOffset;
        this.aborted = List.of();
        this.divergence = served.divergence;
    }

    public static long sizeOf(Collection<Outcome<FetchedRecords>> outcomes) {
        long bytes = 0;
        for (Outcome<FetchedRecords> outcome : outcomes) {
            bytes += outcome.isOk() ? outcome.value().sizeInBytes() : 0;
        }
        return bytes;
    }

    /** Whether the reader must hear of this at once, however few bytes there are. */
    static boolean endsWait(Outcome<FetchedRecords> outcome) {
        return !outcome.isOk()
                || outcome.value().divergence != null
                || outcome.value().preferredReadReplica != NO_REPLICA;
    }

    public static void close(Collection<Outcome<FetchedRecords>> outcomes) {
        for (Outcome<FetchedRecords> outcome : outcomes) {
            if (outcome.isOk()) {
                outcome.value().close();
            }
        }
    }

    /** A new read-only view. The first batch may start before the offset that was asked for. */
    public ByteBuffer records() {
        return lease.bytes().slice(0, sizeInBytes);
    }

    /** Where the records start in their segment's file, for {@code sendfile}. Null if they are a copy. */
    public @Nullable FileStart fileStart() {
        return lease.fileStart();
    }

    public int sizeInBytes() {
        return sizeInBytes;
    }

    public long highWatermark() {
        return highWatermark;
    }

    public long lastStableOffset() {
        return lastStableOffset;
    }

    /** The aborted transactions among the records, oldest first. Empty unless the isolation is READ_COMMITTED. */
    public List<AbortedTransaction> abortedTransactions() {
        return sizeInBytes == 0 ? List.of() : aborted;
    }

    public long logStartOffset() {
        return logStartOffset;
    }

    /** The follower that the client should read from, in which case there are no records; or {@link #NO_REPLICA}. */
    public int preferredReadReplica() {
        return preferredReadReplica;
    }

    /** The diverging epoch: set if the client has read records that the log has since truncated. */
    public @Nullable EpochEnd divergence() {
        return divergence;
    }

    /**
     * Counts the batches in their topic's metrics, and returns the number of records. Call it once it is certain that they
     * are sent: a client that is throttled, or a broker that lacks room, fetches them again.
     */
    public int countAsSent() {
        if (sizeInBytes == 0) {
            return 0;
        }
        int records = RecordBatches.recordCount(records());
        stats.topics().onFetched(topicId, records, sizeInBytes);
        if (traffic == null) {
            stats.onFetchedFromFollower(sizeInBytes);
        }
        return records;
    }

    @Override
    public void close() {
        lease.close();
        if (copy != null) {
            copy.close();
        }
    }

    FetchedRecords withoutRecords() {
        return lease.isEmpty() ? this : new FetchedRecords(this);
    }

    /** The offset after the batches that were read, before any {@link #trim}. */
    long nextOffset() {
        return lease.nextOffset();
    }

    FetchedRecords redirectTo(int followerId) {
        preferredReadReplica = followerId;
        return this;
    }

    /** Batches that were copied to the heap, to skip compaction gaps, count as client memory until {@link #close}. */
    void chargeIfCopied(ClientMemory memory) {
        if (!lease.isEmpty() && !lease.bytes().isDirect()) {
            copy = memory.unowned();
            copy.set((long) ClientMemory.HEAP_WEIGHT * lease.bytes().capacity());
        }
    }

    /** Counts towards the partition's read rate. */
    void countAsServed() {
        if (traffic != null) {
            traffic.onRead(sizeInBytes);
        }
    }

    /** Whether more records were available, beyond the byte limit or the end of a segment. */
    boolean isCutShort() {
        return isCutShort;
    }

    /** Keeps the whole batches that fit. With {@code keepFirst}, an oversized first batch is kept too (KIP-74). */
    void trim(int maxBytes, boolean keepFirst) {
        if (sizeInBytes > maxBytes) {
            isCutShort = true;
            int first = keepFirst ? RecordBatch.at(records(), 0).sizeInBytes() : 0;
            sizeInBytes = Math.max(first, RecordBatches.wholeBytesWithin(records(), maxBytes));
        }
    }
}
