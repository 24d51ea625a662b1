package io.millrace.remote;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import java.io.IOException;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What has been read from the object store, within a bound in bytes that counts the loads under way. A value is not
 * evicted before its first use, unless that takes long. So when there are more readers than room, they take turns, and
 * no load is wasted. Thread-safe.
 */
final class LoadingCache<K, V> {
    private static final long IDLE_MS = 10_000;

    /** For so long a failed load is not repeated, and its readers get its error. */
    private static final long FAILURE_MS = 1000;

    private static final class Entry<V> {
        final long bytes;
        final CompletableFuture<Done> done = new CompletableFuture<>();

        @Nullable
        V value;

        @Nullable
        IOException failure;

        long sinceMs;

        Entry(long bytes) {
            this.bytes = bytes;
        }
    }

    private final long maxBytes;
    private final long maxFinishedBytes;
    private final LongSupplier clockMs;
    private final UnaryOperator<V> share;
    private final Consumer<V> release;
    private final Map<K, Entry<V>> loading = new HashMap<>();

    // Each is in order of time.
    private final Map<K, Entry<V>> unused = new LinkedHashMap<>();
    private final Map<K, Entry<V>> used = new LinkedHashMap<>();
    private final Map<K, Entry<V>> finished = new LinkedHashMap<>();
    private final Map<K, Entry<V>> failed = new LinkedHashMap<>();

    private long totalBytes;
    private long usedBytes;
    private long finishedBytes;

    /** {@code share} gives a reader a value that stays valid after {@code release} has been given the cache's own. */
    LoadingCache(
            long maxBytes, long maxFinishedBytes, LongSupplier clockMs, UnaryOperator<V> share, Consumer<V> release) {
        this.maxBytes = maxBytes;
        this.maxFinishedBytes = maxFinishedBytes;
        this.clockMs = clockMs;
        this.share = share;
        this.release = release;
    }

    /** Null if the value is not loaded. Throws the error of a load that has just failed. */
    synchronized @Nullable V get(K key) throws IOException {
        expire();
        Entry<V> failure = failed.get(key);
        if (failure != null) {
            throw requireNonNull(failure.failure);
        }
        Entry<V> entry = used.remove(key);
        if (entry == null) {
            entry = finished.remove(key);
            finishedBytes -= entry == null ? 0 : entry.bytes;
            entry = entry == null ? unused.remove(key) : entry;
            if (entry == null) {
                return null;
            }
            usedBytes += entry.bytes;
        }
        entry.sinceMs = clockMs.getAsLong();
        used.put(key, entry);
        return share.apply(requireNonNull(entry.value));
    }

    /**
     * Runs {@code start} unless the value is loaded or on its way; it must lead to {@link #complete}. The future
     * completes when {@link #get} has the result, and is null if there is no room now.
     *
     * @param isReadAhead whether nobody waits for it yet, in which case it leaves half of the room to those who do
     */
    @Nullable
    CompletableFuture<Done> load(K key, long bytes, boolean isReadAhead, Runnable start) {
        var entry = new Entry<V>(bytes);
        synchronized (this) {
            expire();
            for (Map<K, Entry<V>> entries : List.of(used, finished, unused, loading, failed)) {
                Entry<V> known = entries.get(key);
                if (known != null) {
                    return known.done;
                }
            }
            long keptBytes = totalBytes - usedBytes - finishedBytes;
            boolean isAlone = keptBytes == 0 && !isReadAhead;
            if (!isAlone && keptBytes + bytes > (isReadAhead ? maxBytes / 2 : maxBytes)) {
                return null;
            }
            totalBytes += bytes;
            finishedBytes -= evictWhile(finished, oldest -> totalBytes > maxBytes);
            usedBytes -= evictWhile(used, oldest -> totalBytes > maxBytes);
            loading.put(key, entry);
        }
        start.run();
        return entry.done;
    }

    /** Exactly one of the value and the failure is given. */
    void complete(K key, @Nullable V value, @Nullable IOException failure) {
        Entry<V> entry;
        synchronized (this) {
            entry = requireNonNull(loading.remove(key));
            entry.value = value;
            entry.failure = failure;
            entry.sinceMs = clockMs.getAsLong();
            (failure == null ? unused : failed).put(key, entry);
            totalBytes -= failure == null ? 0 : entry.bytes;
        }
        entry.done.complete(Done.DONE);
    }

    /** Says that a reader has had all of a value. Few such values are kept, so that one pass over a log takes little memory. */
    synchronized void markFinished(K key) {
        Entry<V> entry = used.remove(key);
        if (entry != null) {
            usedBytes -= entry.bytes;
            finishedBytes += entry.bytes;
            finished.put(key, entry);
            long keptBytes = totalBytes - finishedBytes + maxFinishedBytes;
            finishedBytes -= evictWhile(finished, oldest -> totalBytes > keptBytes);
        }
    }

    synchronized long sizeBytes() {
        return totalBytes;
    }

    /** Frees what has been idle. */
    synchronized void expire() {
        long nowMs = clockMs.getAsLong();
        usedBytes -= evictWhile(used, oldest -> nowMs - oldest.sinceMs >= IDLE_MS);
        finishedBytes -= evictWhile(finished, oldest -> nowMs - oldest.sinceMs >= IDLE_MS);
        evictWhile(unused, oldest -> nowMs - oldest.sinceMs >= IDLE_MS);
        evictWhile(failed, oldest -> nowMs - oldest.sinceMs >= FAILURE_MS);
    }

    private long evictWhile(Map<K, Entry<V>> entries, Predicate<Entry<V>> mustGo) {
        long before = totalBytes;
        for (Iterator<Entry<V>> oldestFirst = entries.values().iterator(); oldestFirst.hasNext(); ) {
            Entry<V> entry = oldestFirst.next();
            if (!mustGo.test(entry)) {
                break;
            }
            oldestFirst.remove();
            if (entry.value != null) {
                totalBytes -= entry.bytes;
                release.accept(entry.value);
            }
        }
        return before - totalBytes;
    }
}
