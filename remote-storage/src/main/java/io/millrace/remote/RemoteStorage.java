package io.millrace.remote;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.metadata.image.StoreClaim;
import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.ObjectStores;
import io.millrace.remote.store.ObjectStores.StoreWork;
import io.millrace.remote.store.StoreException;
import io.millrace.remote.store.StoreUrl;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** A broker's object store, with the threads and the cache that all its partitions share. Thread-safe. */
public final class RemoteStorage {
    /** A task that blocks. */
    public interface StoreTask<T> {
        T run() throws IOException;
    }

    private final SegmentObjects objects;
    private final ObjectStores stores;
    private final LongSupplier nonces;
    private final Consumer<Throwable> onFatal;
    private final RemoteStats stats = new RemoteStats();
    private final RemoteReader reader;

    public RemoteStorage(
            SegmentObjects objects,
            ObjectStores stores,
            long cacheBytes,
            LongSupplier clockMs,
            LongSupplier nonces,
            Consumer<Throwable> onFatal) {
        this.objects = objects;
        this.stores = stores;
        this.nonces = nonces;
        this.onFatal = onFatal;
        this.reader = new RemoteReader(objects, stores.poolFor(StoreWork.READ), cacheBytes, clockMs, stats, onFatal);
    }

    public SegmentObjects objects() {
        return objects;
    }

    public ObjectStore store() {
        return objects.store();
    }

    public ObjectKeys keys() {
        return objects.keys();
    }

    public RemoteReader reader() {
        return reader;
    }

    public RemoteStats stats() {
        return stats;
    }

    /** Another store, with this broker's credentials. The caller closes it. */
    public ObjectStore open(StoreUrl url) {
        return stores.open(url);
    }

    public long newNonce() {
        return nonces.getAsLong();
    }

    /** Runs a task on the store's threads. Then one of the two callbacks runs on the executor. */
    public <T> void run(
            StoreWork work,
            StoreTask<T> task,
            Executor callbacks,
            Consumer<T> onDone,
            Consumer<IOException> onFailure) {
        stores.poolFor(work).execute(() -> {
            Runnable callback;
            try {
                T result = task.run();
                callback = () -> onDone.accept(result);
            } catch (IOException e) {
                callback = () -> onFailure.accept(e);
            } catch (RuntimeException | Error e) {
                onFatal.accept(e);
                return;
            }
            try {
                callbacks.execute(callback);
            } catch (RejectedExecutionException stopped) {
                // A broker does not wait for its store when it stops.
            }
        });
    }

    /** The same, with a failure as a refusal. */
    public <T> CompletableFuture<Outcome<T>> call(StoreWork work, StoreTask<T> task, Executor callbacks) {
        var result = new CompletableFuture<Outcome<T>>();
        run(
                work,
                task,
                callbacks,
                value -> result.complete(Outcome.ok(value)),
                failure -> result.complete(Outcome.refused(ErrorCode.KAFKA_STORAGE_ERROR, failure.getMessage() + ".")));
        return result;
    }

    /** Throws unless the store is the one that the cluster has claimed. It precedes every write and deletion. Blocks. */
    public void checkClaimed(StoreClaim claim) throws IOException {
        if (!claim.isConfirmed()) {
            throw new StoreException("The cluster has not claimed its object store. To see why: millrace store check");
        }
        try {
            store().read(keys().markerOf(claim), 0, ByteBuffer.allocate(1));
        } catch (StoreException e) {
            throw e.isMissing()
                    ? new StoreException(e.getMessage() + ", so this is not the store that the cluster has claimed."
                            + " Check remote.storage.url, and that a directory is mounted")
                    : e;
        }
    }

    /** Gives the object a name that no other attempt has. Blocks. */
    public RemoteSegment upload(
            StoreClaim claim, PartitionId id, long sequence, SegmentContent content, RemoteIndex index)
            throws IOException {
        RemoteSegment segment = index.toSegment(sequence, newNonce());
        try {
            checkClaimed(claim);
            objects.write(id, segment, content, index);
        } catch (StoreException e) {
            stats.uploadErrors().increment();
            throw e;
        }
        stats.uploadedBytes().add(segment.dataBytes());
        return segment;
    }

    /** Blocks. */
    public void delete(StoreClaim claim, List<String> keys) throws IOException {
        if (keys.isEmpty()) {
            return;
        }
        try {
            checkClaimed(claim);
            store().delete(keys);
        } catch (IOException e) {
            stats.deleteErrors().increment();
            throw e;
        }
        stats.deletedObjects().add(keys.size());
    }
}
