package io.millrace.remote;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.remote.RemoteIndex.Block;
import io.millrace.remote.store.StoreException;
import io.millrace.storage.producer.AbortedTransaction;
import io.millrace.storage.read.Lease;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves consumers from the object store, block by block, through a cache. No method blocks. Thread-safe. */
public final class RemoteReader {
    private static final Logger LOG = LoggerFactory.getLogger(RemoteReader.class);
    private static final int READ_AHEAD_BLOCKS = 4;
    private static final int INDEX_SHARE = 8;

    /** For consumers that follow each other closely. */
    private static final long MAX_FINISHED_BYTES = 64 << 20;

    /** An index takes about this many times its stored size on the heap, and a cache entry this much more. */
    private static final int INDEX_HEAP_FACTOR = 3;

    private static final int ENTRY_BYTES = 512;
    private static final long WARNING_INTERVAL_MS = 10_000;

    private record SegmentKey(PartitionId id, RemoteSegment segment) {}

    private record BlockKey(SegmentKey of, Block block) {}

    private final SegmentObjects objects;
    private final Executor pool;
    private final long cacheBytes;
    private final LongSupplier clockMs;
    private final RemoteStats stats;
    private final Consumer<Throwable> onFatal;
    private final LoadingCache<SegmentKey, RemoteIndex> indexes;
    private final LoadingCache<BlockKey, Lease> blocks;

    private final BlockBuffers buffers = new BlockBuffers();

    private volatile long nextWarningMs = Long.MIN_VALUE;

    RemoteReader(
            SegmentObjects objects,
            Executor pool,
            long cacheBytes,
            LongSupplier clockMs,
            RemoteStats stats,
            Consumer<Throwable> onFatal) {
        this.objects = objects;
        this.pool = pool;
        this.cacheBytes = cacheBytes;
        this.clockMs = clockMs;
        this.stats = stats;
        this.onFatal = onFatal;
        this.indexes = new LoadingCache<>(cacheBytes / INDEX_SHARE, 0, clockMs, index -> index, index -> {});
        this.blocks = new LoadingCache<>(
                cacheBytes - cacheBytes / INDEX_SHARE, MAX_FINISHED_BYTES, clockMs, Lease::share, Lease::close);
    }

    /**
     * Loads what a {@link #read} at this offset needs. The future completes on any thread, also if the load fails. It is
     * null if the cache has no room now.
     */
    public @Nullable CompletableFuture<Done> load(PartitionId id, RemoteLog log, long offset) {
        try {
            var key = new SegmentKey(id, segmentAt(log, offset));
            RemoteIndex index = indexes.get(key);
            if (index != null) {
                return loadBlock(new BlockKey(key, index.blocks().get(index.blockAt(offset))), false);
            }
            CompletableFuture<Done> indexLoaded = loadIndex(key, false);
            return indexLoaded == null
                    ? null
                    : indexLoaded.thenCompose(
                            done -> Objects.requireNonNullElse(load(id, log, offset), completedFuture(done)));
        } catch (IOException metByTheRead) {
            return completedFuture(Done.DONE);
        }
    }

    /**
     * Whole batches of one block, with the limits of {@link io.millrace.storage.ReadableLog#read}. Null if the block is
     * not loaded.
     */
    public @Nullable Lease read(
            PartitionId id, RemoteLog log, long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch)
            throws IOException {
        var key = new SegmentKey(id, segmentAt(log, offset));
        RemoteIndex index = indexes.get(key);
        if (index == null) {
            return null;
        }
        var blockKey = new BlockKey(key, index.blocks().get(index.blockAt(offset)));
        Lease block = blocks.get(blockKey);
        if (block == null) {
            return null;
        }
        Lease lease = narrow(block, offset, limitOffset, maxBytes, atLeastOneBatch);
        if (lease.nextOffset() == block.nextOffset()) {
            blocks.markFinished(blockKey);
            readAhead(id, log, block.nextOffset());
        }
        return lease;
    }

    /** For batches that have just been read. */
    public List<AbortedTransaction> abortedIn(PartitionId id, RemoteLog log, long fromOffset, long toOffset)
            throws IOException {
        RemoteIndex index = indexes.get(new SegmentKey(id, segmentAt(log, fromOffset)));
        if (index == null) {
            throw new StoreException("The index of offset " + fromOffset + " has left the cache");
        }
        return index.abortedIn(fromOffset, toOffset);
    }

    /** Call it now and then, so that an idle cache gives its memory back. */
    public void expire() {
        indexes.expire();
        blocks.expire();
        buffers.freeSpare();
    }

    public long cachedBytes() {
        return indexes.sizeBytes() + blocks.sizeBytes();
    }

    private static RemoteSegment segmentAt(RemoteLog log, long offset) throws StoreException {
        RemoteSegment segment = log.holding(offset);
        if (segment == null || segment.isProvisional()) {
            throw new StoreException("Offset " + offset + " is in no replica, and is being looked for in the store");
        }
        return segment;
    }

    private static Lease narrow(Lease block, long offset, long limitOffset, int maxBytes, boolean atLeastOneBatch) {
        int position = 0;
        int size = 0;
        long nextOffset = -1;
        for (RecordBatch batch : RecordBatches.in(block.bytes())) {
            if (batch.nextOffset() <= offset) {
                position += batch.sizeInBytes();
            } else if (batch.nextOffset() <= limitOffset
                    && (batch.sizeInBytes() <= maxBytes - size || (size == 0 && atLeastOneBatch))) {
                size += batch.sizeInBytes();
                nextOffset = batch.nextOffset();
            } else {
                break;
            }
        }
        if (size == 0) {
            block.close();
            return Lease.EMPTY;
        }
        return block.narrowTo(position, size, nextOffset);
    }

    /** Stops at an index that is not loaded yet; the next read goes on from there. */
    private void readAhead(PartitionId id, RemoteLog log, long fromOffset) {
        long offset = fromOffset;
        try {
            for (int ahead = 0; ahead < READ_AHEAD_BLOCKS && offset < log.stableEndOffset(); ahead++) {
                var key = new SegmentKey(id, segmentAt(log, offset));
                RemoteIndex index = indexes.get(key);
                if (index == null) {
                    loadIndex(key, true);
                    return;
                }
                Block block = index.blocks().get(index.blockAt(offset));
                if (loadBlock(new BlockKey(key, block), true) == null) {
                    return;
                }
                offset = block.endOffset();
            }
        } catch (IOException metByALaterRead) {
            // The records that were asked for are intact.
        }
    }

    private @Nullable CompletableFuture<Done> loadIndex(SegmentKey key, boolean isReadAhead) {
        long bytes = ENTRY_BYTES + (long) INDEX_HEAP_FACTOR * key.segment().indexBytes();
        return indexes.load(
                key, bytes, isReadAhead, () -> start(indexes, key, () -> objects.readIndex(key.id(), key.segment())));
    }

    private @Nullable CompletableFuture<Done> loadBlock(BlockKey key, boolean isReadAhead) {
        if (buffers.takenBytes() - blocks.sizeBytes() > cacheBytes) {
            return null;
        }
        long bytes = (long) ENTRY_BYTES + BlockBuffers.capacityFor(key.block().sizeBytes());
        return blocks.load(key, bytes, isReadAhead, () -> start(blocks, key, () -> fetch(key)));
    }

    private Lease fetch(BlockKey key) throws IOException {
        Block block = key.block();
        ByteBuffer bytes = buffers.take(block.sizeBytes());
        try (Lease lease = Lease.owning(bytes, block.endOffset(), () -> buffers.giveBack(bytes))) {
            objects.readBlocks(key.of().id(), key.of().segment(), List.of(block), bytes);
            stats.fetchedBytes().add(block.sizeBytes());
            return lease.share();
        }
    }

    private <K, V> void start(LoadingCache<K, V> cache, K key, RemoteStorage.StoreTask<V> task) {
        pool.execute(() -> {
            try {
                cache.complete(key, task.run(), null);
            } catch (IOException e) {
                stats.fetchErrors().increment();
                warn(e);
                cache.complete(key, null, e);
            } catch (RuntimeException | Error e) {
                onFatal.accept(e);
            }
        });
    }

    private void warn(IOException cause) {
        long nowMs = clockMs.getAsLong();
        if (nowMs >= nextWarningMs) {
            nextWarningMs = nowMs + WARNING_INTERVAL_MS;
            LOG.warn("A consumer cannot be served from the object store: {}", cause.getMessage());
        }
    }
}
