package io.millrace.system.benchmark;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/** Offsets of a topic's partitions, of which none may be added twice. */
final class OffsetSet {
    private final Map<Integer, BitSet> byPartition = new HashMap<>();

    void addNew(int partition, long offset) {
        BitSet offsets = byPartition.computeIfAbsent(partition, absent -> new BitSet());
        if (offsets.get(Math.toIntExact(offset))) {
            throw new IllegalStateException("Offset " + offset + " of partition " + partition + " has come twice");
        }
        offsets.set(Math.toIntExact(offset));
    }
}
