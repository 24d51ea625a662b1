package io.millrace.core.stats;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Counts and times the requests of each API. Thread-safe. */
public final class RequestStats {
    /** The upper bounds of the latency buckets; one more holds the rest. */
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

    /** Bounded by the number of APIs that the front ends serve. */
    private final Map<String, Api> apis = new ConcurrentSkipListMap<>();

    public static final class Api {
        private final String protocol;
        private final String name;
        private final LongAdder requests = new LongAdder();
        private final LongAdder totalNs = new LongAdder();
        private final LongAdder[] buckets =
                Stream.generate(LongAdder::new).limit(BOUNDS_MICROS.length + 1L).toArray(LongAdder[]::new);

        private Api(String protocol, String name) {
            this.protocol = protocol;
            this.name = name;
        }

        public void onRequest() {
            requests.increment();
        }

        public void onResponse(long tookNs) {
            int bucket = 0;
            while (bucket < BOUNDS_MICROS.length && tookNs > BOUNDS_MICROS[bucket] * 1000) {
                bucket++;
            }
            buckets[bucket].increment();
            totalNs.add(tookNs);
        }

        public String protocol() {
            return protocol;
        }

        public String name() {
            return name;
        }

        public long requests() {
            return requests.sum();
        }

        public double totalSeconds() {
            return totalNs.sum() / 1e9;
        }

        /** For each of {@link #boundsInSeconds}, the responses in that bucket alone: the counts are not cumulative. */
        public long[] bucketCounts() {
            return Arrays.stream(buckets).mapToLong(LongAdder::sum).toArray();
        }
    }

    RequestStats() {}

    public static double[] boundsInSeconds() {
        return DoubleStream.concat(
                        Arrays.stream(BOUNDS_MICROS).mapToDouble(micros -> micros / 1e6),
                        DoubleStream.of(Double.POSITIVE_INFINITY))
                .toArray();
    }

    /** The name must come from a dispatch table, and never from a client. */
    public Api of(String protocol, String name) {
        return apis.computeIfAbsent(protocol + " " + name, key -> new Api(protocol, name));
    }

    /** The APIs that have had a request. */
    public List<Api> used() {
        return apis.values().stream().filter(api -> api.requests() > 0).toList();
    }
}
