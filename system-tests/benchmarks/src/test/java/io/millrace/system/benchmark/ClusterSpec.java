package io.millrace.system.benchmark;

import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;

/**
 * The cluster that a workload runs on.
 *
 * @param shards of each broker; if absent, each product has its default threads
 */
record ClusterSpec(
        int nodes, boolean hasTls, boolean hasStore, OptionalInt shards, Map<String, String> brokerSettings) {
    private static final int KAFKA_DEFAULT_NETWORK_THREADS = 3;

    static ClusterSpec of(BenchmarkWorkload workload, BenchmarkOptions options) {
        return new ClusterSpec(
                workload.nodes(options),
                workload.needsTls(),
                workload.needsStore(),
                options.shards == null ? workload.shards() : OptionalInt.of(options.shards),
                workload.brokerSettings());
    }

    /** Kafka gets as many network threads as Millrace has shards, but keeps its default if that is more. */
    Map<String, String> settingsFor(Product product) {
        var settings = new HashMap<>(brokerSettings);
        shards.ifPresent(count -> {
            if (product == Product.MILLRACE) {
                settings.put("num.shards", Integer.toString(count));
            } else {
                settings.put("num.network.threads", Integer.toString(Math.max(count, KAFKA_DEFAULT_NETWORK_THREADS)));
            }
        });
        return settings;
    }
}
