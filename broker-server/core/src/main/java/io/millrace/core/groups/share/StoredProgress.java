package io.millrace.core.groups.share;

import io.millrace.core.proto.StoredSharePartition;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The records of one share-partition, by slot. The owner's says which leader may write. The snapshot's has all unfinished
 * records, and each later slot a change to it. Slots are reused after each snapshot, so compaction leaves a bounded number.
 */
public final class StoredProgress {
    /** A leader writes a snapshot at the latest after so many changes. */
    public static final int MAX_CHANGES = 200;

    static final int OWNER_SLOT = 0;
    static final int SNAPSHOT_SLOT = 1;
    private static final int HEAP_BYTES = 600;
    private static final int HEAP_BYTES_PER_PART = 250;
    private static final int HEAP_BYTES_PER_ROW = 32;

    /** The snapshot, and then the changes since. */
    private final List<StoredSharePartition> parts = new ArrayList<>(1);

    private final BitSet usedSlots = new BitSet();
    private StoredSharePartition owner = StoredSharePartition.getDefaultInstance();
    private long partBytes;

    /** Takes in a record, in the order of the log. The value is null for a tombstone. */
    public void apply(int slot, @Nullable StoredSharePartition value) {
        usedSlots.set(slot, value != null);
        if (slot == OWNER_SLOT) {
            owner = value == null ? StoredSharePartition.getDefaultInstance() : value;
            return;
        }
        if (slot == SNAPSHOT_SLOT) {
            parts.clear();
            partBytes = 0;
        }
        // Compaction may leave changes to a snapshot that it has removed. A later snapshot follows them.
        if (value != null && slot == SNAPSHOT_SLOT + parts.size()) {
            parts.add(value);
            partBytes += heapBytesOf(value);
        }
    }

    /** Empty until a leader has decided where the group starts. */
    public List<StoredSharePartition> parts() {
        return Collections.unmodifiableList(parts);
    }

    StoredSharePartition owner() {
        return owner;
    }

    @Nullable
    StoredSharePartition latest() {
        return parts.isEmpty() ? null : parts.get(parts.size() - 1);
    }

    IntStream usedSlots() {
        return usedSlots.stream();
    }

    long heapBytes() {
        return usedSlots.isEmpty() ? 0 : HEAP_BYTES + partBytes;
    }

    long growthBy(int slot, StoredSharePartition value) {
        long firstBytes = usedSlots.isEmpty() ? HEAP_BYTES : 0;
        return slot == OWNER_SLOT
                ? firstBytes
                : firstBytes + heapBytesOf(value) - (slot == SNAPSHOT_SLOT ? partBytes : 0);
    }

    private static long heapBytesOf(StoredSharePartition value) {
        return HEAP_BYTES_PER_PART + (long) HEAP_BYTES_PER_ROW * value.getLengthsCount();
    }
}
