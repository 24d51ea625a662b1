package io.millrace.cli.top;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The cluster's load over one interval, as --json prints it. Topics, clients and shards are listed busiest first, and
 * topics and clients only if they had traffic.
 *
 * @param complete whether every broker has rates; if not, the sums are lower bounds
 */
record TopReport(
        long timeMs,
        boolean complete,
        TrafficRates perSecond,
        List<BrokerRow> brokers,
        List<TopicRow> topics,
        List<ClientRow> clients,
        List<ShardRow> shards) {
    /** The figures are null unless the same process has answered at both ends of the interval. */
    record BrokerRow(
            int id,
            LoadSample.State state,
            @Nullable String failure,
            @Nullable BrokerFigures load) {}

    record BrokerFigures(
            TrafficRates perSecond,
            double requestsPerSecond,
            double errorsPerSecond,
            long connections,
            int queuedIoTasks) {}

    record TopicRow(String topic, TrafficRates perSecond) {}

    record ClientRow(String principal, String clientId, TrafficRates perSecond) {}

    /** {@code busy} is from 0 to 1. */
    record ShardRow(int broker, int shard, double busy, int queuedTasks) {}

    /** With only so many topics, clients and shards. */
    TopReport limitedTo(int rows) {
        return new TopReport(
                timeMs, complete, perSecond, brokers, first(topics, rows), first(clients, rows), first(shards, rows));
    }

    private static <T> List<T> first(List<T> all, int count) {
        return all.subList(0, Math.min(count, all.size()));
    }
}
