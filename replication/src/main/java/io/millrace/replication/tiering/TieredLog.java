package io.millrace.replication.tiering;

import io.millrace.common.Done;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.records.RecordBatch;
import io.millrace.remote.RemoteReader;
import io.millrace.remote.RemoteTimeSearch;
import io.millrace.runtime.DeadlineTimer;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.ReadableLog;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.producer.ActiveProducer;
import io.millrace.storage.read.EmptyBatchFilter;
import io.millrace.storage.read.EmptyBatchTails;
import io.millrace.storage.read.Lease;
import io.millrace.storage.read.TimeQuery;
import io.millrace.storage.read.TimeSearch;
import java.io.IOException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A leader's log as consumers see it while it is tiered: its remote segments, and then its local ones. */
public final class TieredLog implements ReadableLog {
    /** How soon a reader tries again when the cache has had no room for it. */
    private static final long NO_ROOM_DELAY_MS = 50;

    private final TieringContext context;
    private final PartitionLog local;
    private final PartitionId id;
    private final RemoteReader reader;
    private final Runnable wakeReaders;
    private final DeadlineTimer retry;
    private RemoteLog remote = RemoteLog.EMPTY;

    /** An I/O thread raises the local start offset, and it must not move between the calls of one read. */
    private long localStartOffset;

    public TieredLog(TieringContext context, Runnable wakeReaders) {
        this.context = context;
        this.local = context.log();
        this.id = context.partitionId();
        this.reader = context.remoteStorage().reader();
        this.wakeReaders = wakeReaders;
        this.retry = context.newTimer(wakeReaders);
    }

    public void update(RemoteLog committed) {
        remote = committed;
        localStartOffset = local.startOffset();
    }

    /** See {@code ReadableReplica#loadRemote}. */
    public @Nullable CompletableFuture<Done> load(long offset) {
        CompletableFuture<Done> loaded = isRemote(offset) ? reader.load(id, remote, offset) : null;
        return loaded == null || loaded.isDone() ? null : loaded;
    }

    /** Null if the query does not reach below the local segments. */
    public @Nullable RemoteTimeSearch remoteHalfOf(TimeQuery query, long fromOffset) {
        long startOffset = Math.max(fromOffset, startOffset());
        return isRemote(startOffset)
                ? new RemoteTimeSearch(
                        context.remoteStorage().objects(),
                        id,
                        remote,
                        new TimeQuery(query.timestamp(), startOffset, query.limitOffset(), query.findsMarkers()),
                        firstLocalOffset())
                : null;
    }

    public void close() {
        retry.close();
    }

    @Override
    public UUID topicId() {
        return local.topicId();
    }

    @Override
    public long startOffset() {
        return remote.startOffset();
    }

    @Override
    public long endOffset() {
        return local.endOffset();
    }

    @Override
    public long highWatermark() {
        return local.highWatermark();
    }

    @Override
    public long sizeInBytes() {
        return local.sizeInBytes();
    }

    @Override
    public long appendedBytes() {
        return local.appendedBytes();
    }

    @Override
    public int bytesFrom(long offset, int maxBytes) {
        return isRemote(offset) ? maxBytes : local.bytesFrom(offset, maxBytes);
    }

    @Override
    public int epochAt(long offset) {
        return isRemote(offset) ? local.epochOfDeleted(offset) : local.epochAt(offset);
    }

    @Override
    public boolean hasOpenTransaction(long producerId, short epoch) {
        return local.hasOpenTransaction(producerId, epoch);
    }

    @Override
    public @Nullable ActiveProducer activeProducer(long producerId) {
        return local.activeProducer(producerId);
    }

    @Override
    public List<ActiveProducer> activeProducers() {
        return local.activeProducers();
    }

    /** Gives nothing while the store is being read, and wakes the readers after that. */
    @Override
    public Lease read(long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch) throws IOException {
        if (!isRemote(offset)) {
            return local.read(offset, limitOffset, maxBytes, atLeastOneBatch);
        }
        Lease lease = reader.read(id, remote, offset, limitOffset, maxBytes, atLeastOneBatch);
        if (lease != null) {
            return lease;
        }
        CompletableFuture<Done> loading = load(offset);
        if (loading == null) {
            retry.checkWithin(NO_ROOM_DELAY_MS);
        } else {
            loading.thenRunAsync(wakeReaders, context.loop());
        }
        return Lease.EMPTY;
    }

    @Override
    public Lease readRecords(long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch, int maxCopyBytes)
            throws IOException {
        return isRemote(offset)
                ? EmptyBatchFilter.read(
                        from -> read(from, limitOffset, maxBytes, atLeastOneBatch),
                        new EmptyBatchTails(),
                        offset,
                        limitOffset,
                        maxCopyBytes)
                : local.readRecords(offset, limitOffset, maxBytes, atLeastOneBatch, maxCopyBytes);
    }

    @Override
    public @Nullable IoTask warmUp(long offset, int maxBytes) {
        return isRemote(offset) ? null : local.warmUp(offset, maxBytes);
    }

    @Override
    public List<AbortedTransaction> abortedIn(Lease lease) throws IOException {
        long offset = lease.isEmpty()
                ? Long.MAX_VALUE
                : RecordBatch.at(lease.bytes(), 0).baseOffset();
        return isRemote(offset) ? reader.abortedIn(id, remote, offset, lease.nextOffset()) : local.abortedIn(lease);
    }

    @Override
    public @Nullable IoTask warmUpCommitted(long offset, int maxBytes) {
        return isRemote(offset) ? null : local.warmUpCommitted(offset, maxBytes);
    }

    @Override
    public TimeSearch searchTime(long timestamp, long limitOffset) {
        return local.search(new TimeQuery(timestamp, Math.max(startOffset(), firstLocalOffset()), limitOffset, true));
    }

    @Override
    public TimeSearch searchNext(long offset) {
        long from = Math.max(offset, Math.max(startOffset(), firstLocalOffset()));
        return local.search(new TimeQuery(0, from, highWatermark(), false));
    }

    private long firstLocalOffset() {
        return Math.max(localStartOffset, local.logStart().originOffset());
    }

    /** A log whose records are all local has no remote offset, not even in the batch that its start offset cuts. */
    private boolean isRemote(long offset) {
        long firstLocal = firstLocalOffset();
        return offset < firstLocal && firstLocal > remote.startOffset();
    }
}
