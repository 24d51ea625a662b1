package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.BitSet;
import java.util.function.ObjIntConsumer;

/** Checks the numbered records that a reader gets. */
final class RecordTally implements ObjIntConsumer<byte[]> {
    private final RecordValues values;
    private final boolean isOrdered;
    private final int firstKept;
    private final BitSet seen = new BitSet();
    private int read;
    private int[] least = new int[0];

    RecordTally(RecordValues values, boolean isOrdered, int firstKept) {
        this.values = values;
        this.isOrdered = isOrdered;
        this.firstKept = firstKept;
    }

    /** Polls until it has so many records, and expects each only once. */
    void expect(int count, BenchmarkClient.Reader reader) {
        long startNs = System.nanoTime();
        while (read < count && System.nanoTime() - startNs < BenchmarkCluster.TIMEOUT.toNanos()) {
            reader.poll().into(this);
        }
        assertThat(seen.cardinality()).isEqualTo(read).isEqualTo(count);
    }

    @Override
    public void accept(byte[] value, int partition) {
        int number = values.numberOf(value);
        least = partition < least.length ? least : Arrays.copyOf(least, partition + 1);
        if (isOrdered && number < least[partition]) {
            throw new IllegalStateException("Record " + number + " is out of order");
        }
        least[partition] = number + 1;
        if (number >= firstKept) {
            seen.set(number);
            read++;
        }
    }
}
