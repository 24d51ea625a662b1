package io.millrace.storage.producer;

import java.security.SecureRandom;
import java.util.Objects;
import java.util.stream.Stream;
import org.agrona.collections.Long2ObjectHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Producers by id, in the order in which they were added. Eviction and snapshots depend on that order, which Agrona's
 * map does not keep, so the entries link to each other. An entry is in one such collection at a time.
 */
final class OrderedProducers {
    /** Clients choose producer ids. Without a secret they could choose ids that collide, and make each lookup a scan. */
    private static final long HASH_SECRET = new SecureRandom().nextLong();

    private static final int MAX_SLOTS_PER_ENTRY = 4;
    private static final int SPARE_SLOTS = 16;

    private final Long2ObjectHashMap<ProducerStateEntry> byId = new Long2ObjectHashMap<>();
    private @Nullable ProducerStateEntry first;
    private @Nullable ProducerStateEntry last;

    int size() {
        return byId.size();
    }

    @Nullable
    ProducerStateEntry get(long producerId) {
        return byId.get(producerId ^ HASH_SECRET);
    }

    @Nullable
    ProducerStateEntry first() {
        return first;
    }

    Stream<ProducerStateEntry> stream() {
        return Stream.iterate(first, Objects::nonNull, entry -> entry.next);
    }

    void addLast(ProducerStateEntry entry) {
        byId.put(entry.producerId() ^ HASH_SECRET, entry);
        link(entry);
    }

    void moveToEnd(ProducerStateEntry entry) {
        unlink(entry);
        link(entry);
    }

    void remove(ProducerStateEntry entry) {
        byId.remove(entry.producerId() ^ HASH_SECRET);
        unlink(entry);
        // The table never shrinks by itself, and ProducerStateEntry.heapBytes counts only so many slots.
        if (byId.capacity() > MAX_SLOTS_PER_ENTRY * byId.size() + SPARE_SLOTS) {
            byId.compact();
        }
    }

    private void link(ProducerStateEntry entry) {
        entry.previous = last;
        if (last == null) {
            first = entry;
        } else {
            last.next = entry;
        }
        last = entry;
    }

    private void unlink(ProducerStateEntry entry) {
        if (entry.previous == null) {
            first = entry.next;
        } else {
            entry.previous.next = entry.next;
        }
        if (entry.next == null) {
            last = entry.previous;
        } else {
            entry.next.previous = entry.previous;
        }
        entry.previous = null;
        entry.next = null;
    }
}
