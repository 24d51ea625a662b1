package io.millrace.http.metrics;

import static java.util.stream.Collectors.toMap;

import io.millrace.core.authorized.AuthorizedStats.ReplicationLag;
import io.millrace.core.authorized.AuthorizedStats.VisibleStats;
import io.millrace.core.stats.BrokerStats;
import io.millrace.core.stats.ConnectionStats.ConnectionCount;
import io.millrace.core.stats.RequestStats;
import io.millrace.core.stats.ThreadStats;
import io.millrace.core.stats.ThreadStats.ShardSample;
import io.millrace.core.stats.TopicStats;
import io.millrace.core.stats.Traffic;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Who causes a broker's load, and where work waits. */
final class LoadMetrics {
    private LoadMetrics() {}

    static void addTraffic(ScrapeBuilder scrape, BrokerStats stats, VisibleStats visible) {
        addTraffic(
                scrape, "", "this leader", Map.of(Labels.EMPTY, stats.topics().total()));
        addTraffic(
                scrape,
                "topic_",
                "this leader, by topic",
                visible.topics().stream()
                        .collect(toMap(
                                total -> Labels.of("topic", total.topic().name()), TopicStats.TopicTotal::traffic)));
        var clients = new HashMap<Labels, Traffic>();
        visible.clients()
                .forEach((name, traffic) ->
                        clients.put(Labels.of("principal", name.principal(), "client_id", name.clientId()), traffic));
        addTraffic(scrape, "client_", "the cluster through this broker, by client", clients);
        scrape.counter(
                "refused_batches", "Batches that this broker did not acknowledge.", (double) stats.refusedWrites());
        scrape.counter("follower_fetched_bytes", "Bytes that clients have read from this broker's followers.", (double)
                stats.followerFetchedBytes());
    }

    private static void addTraffic(ScrapeBuilder scrape, String prefix, String place, Map<Labels, Traffic> traffic) {
        String produced = " acknowledged by " + place + ".";
        String fetched = " that clients have read from " + place + ".";
        scrape.counters(prefix + "produced_bytes", "Bytes" + produced, traffic, Traffic::producedBytes);
        scrape.counters(prefix + "produced_records", "Records" + produced, traffic, Traffic::producedRecords);
        scrape.counters(prefix + "fetched_bytes", "Bytes" + fetched, traffic, Traffic::fetchedBytes);
        scrape.counters(prefix + "fetched_records", "Records" + fetched, traffic, Traffic::fetchedRecords);
    }

    static void addRequests(ScrapeBuilder scrape, List<RequestStats.Api> apis) {
        Map<Labels, RequestStats.Api> byLabels =
                index(apis, api -> Labels.of("protocol", api.protocol(), "api", api.name()));
        scrape.counters("requests", "Requests from clients.", byLabels, RequestStats.Api::requests);
        scrape.histograms(
                "request_duration_seconds",
                "From the start of a request until its answer, waits for replicas or records included.",
                byLabels,
                RequestStats.Api::latency);
        var errors = new HashMap<Labels, Long>();
        byLabels.forEach((labels, api) ->
                api.errors().forEach((error, count) -> errors.put(labels.add("error", error.name()), count)));
        scrape.counters("request_errors", "Errors in responses. Each partition's error counts.", errors);
    }

    static void addConnections(ScrapeBuilder scrape, List<ConnectionCount> counts) {
        Map<Labels, ConnectionCount> byLabels =
                index(counts, count -> Labels.of("listener", count.listener(), "protocol", count.protocol()));
        scrape.gauges(
                "connections", "Open connections, those of other brokers included.", byLabels, ConnectionCount::open);
        scrape.counters("connections_opened", "Connections that have been opened.", byLabels, ConnectionCount::opened);
    }

    static void addThreads(ScrapeBuilder scrape, ThreadStats threads) {
        Map<Labels, ShardSample> shards =
                index(threads.shards(), shard -> Labels.of("shard", Integer.toString(shard.shard())));
        scrape.counters(
                "shard_busy_seconds",
                "CPU time of a shard's thread. Its rate is the shard's busy share.",
                shards,
                shard -> shard.busyNs() / 1e9);
        scrape.gauges("shard_queued_tasks", "Tasks that wait for a shard.", shards, ShardSample::queuedTasks);
        scrape.counters(
                "shard_handoffs", "Tasks that other threads have given a shard.", shards, ShardSample::handOffs);
        scrape.counters(
                "shard_lock_waits",
                "Times that a shard has waited for a lock.",
                shards,
                shard -> shard.lockWaits().count());
        scrape.counters(
                "shard_lock_wait_seconds",
                "Time that a shard has waited for locks, since the first scrape.",
                shards,
                shard -> shard.lockWaits().timeMs() / 1000.0);
        scrape.gauge("io_queued_tasks", "Tasks that wait for a thread of the I/O pool.", threads.queuedIoTasks());
        scrape.histograms(
                "fsync_duration_seconds",
                "Each fsync in the log directories.",
                Map.of(Labels.EMPTY, threads),
                ThreadStats::fsyncs);
    }

    static void addReplicationLags(ScrapeBuilder scrape, List<ReplicationLag> lags) {
        Map<Labels, ReplicationLag> byLabels =
                index(lags, lag -> Labels.of("follower", Integer.toString(lag.followerId())));
        scrape.gauges(
                "replication_lag_records",
                "Offsets that a follower lacks, over the partitions led here.",
                byLabels,
                ReplicationLag::records);
        scrape.gauges(
                "replication_lag_seconds",
                "The longest that a follower has been behind in a partition led here.",
                byLabels,
                lag -> lag.timeMs() / 1000.0);
    }

    private static <T> Map<Labels, T> index(List<T> items, Function<T, Labels> labels) {
        return items.stream().collect(toMap(labels, item -> item));
    }
}
