package io.millrace.core.stats;

import java.util.Arrays;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Counts durations in fixed buckets. Thread-safe. */
public final class LatencyHistogram {
    /** The upper bounds of the buckets; one more holds the rest. */
    private static final long[] BOUNDS_MICROS = {
        250,
        500,
        1_000,
        2_500,
        5_000,
        10_000,
        25_000,
        50_000,
        100_000,
        250_000,
        500_000,
        1_000_000,
        5_000_000,
        30_000_000
    };

    private final LongAdder totalNs = new LongAdder();
    private final LongAdder[] buckets =
            Stream.generate(LongAdder::new).limit(BOUNDS_MICROS.length + 1L).toArray(LongAdder[]::new);

    public static double[] boundsInSeconds() {
        return DoubleStream.concat(
                        Arrays.stream(BOUNDS_MICROS).mapToDouble(micros -> micros / 1e6),
                        DoubleStream.of(Double.POSITIVE_INFINITY))
                .toArray();
    }

    void add(long tookNs) {
        int bucket = 0;
        while (bucket < BOUNDS_MICROS.length && tookNs > BOUNDS_MICROS[bucket] * 1000) {
            bucket++;
        }
        buckets[bucket].increment();
        totalNs.add(tookNs);
    }

    public double totalSeconds() {
        return totalNs.sum() / 1e9;
    }

    /** For each of {@link #boundsInSeconds}, the durations in that bucket alone: the counts are not cumulative. */
    public long[] bucketCounts() {
        return Arrays.stream(buckets).mapToLong(LongAdder::sum).toArray();
    }
}
