package io.millrace.system.upgrade;

import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;

/**
 * Checks what a reader gets of the numbers from 0, which are written to the partitions in turn: each once, and in order.
 * It uses only the JDK, since {@link ClientWorkload} has nothing else.
 */
final class NumberSequence {
    static final int PARTITIONS = 6;

    private final AtomicLongArray counts = new AtomicLongArray(PARTITIONS);

    void add(int partition, String value) {
        long expected = counts.get(partition) * PARTITIONS + partition;
        if (!value.equals(Long.toString(expected))) {
            throw new AssertionError("Partition " + partition + " has " + value + " where " + expected + " belongs");
        }
        counts.incrementAndGet(partition);
    }

    /** The first number that has not come. */
    long firstMissing() {
        return IntStream.range(0, PARTITIONS)
                .mapToLong(partition -> counts.get(partition) * PARTITIONS + partition)
                .min()
                .orElseThrow();
    }

    long size() {
        return IntStream.range(0, PARTITIONS).mapToLong(counts::get).sum();
    }
}
