package io.millrace.storage.segment;

import java.util.LinkedHashSet;
import java.util.Set;

/**
 * Picks what a cache evicts, by the second-chance (CLOCK) algorithm. A hit only sets a bit in its entry, so hits need no
 * lock. The cache guards the queue itself.
 */
final class SecondChanceQueue<T extends SecondChanceQueue.Entry> {
    /** Compared by identity. */
    abstract static class Entry {
        private volatile boolean isRecentlyUsed;

        /** Any thread may call it. */
        final void markUsed() {
            if (!isRecentlyUsed) {
                isRecentlyUsed = true;
            }
        }

        final boolean takeMark() {
            boolean wasUsed = isRecentlyUsed;
            isRecentlyUsed = false;
            return wasUsed;
        }
    }

    private final Set<T> oldestFirst = new LinkedHashSet<>();

    int size() {
        return oldestFirst.size();
    }

    void add(T entry) {
        oldestFirst.add(entry);
    }

    void remove(T entry) {
        oldestFirst.remove(entry);
    }

    /** Removes the oldest entry that has not been used since it was last passed over. The queue must not be empty. */
    T evict() {
        // One round at most, since other threads may set the bits again meanwhile.
        for (int chances = oldestFirst.size(); ; chances--) {
            T oldest = oldestFirst.iterator().next();
            oldestFirst.remove(oldest);
            if (!oldest.takeMark() || chances == 0) {
                return oldest;
            }
            oldestFirst.add(oldest);
        }
    }
}
