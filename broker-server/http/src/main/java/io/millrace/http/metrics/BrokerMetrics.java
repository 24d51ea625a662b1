package io.millrace.http.metrics;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedQueries;
import io.millrace.core.authorized.AuthorizedQueries.LocalLags;
import io.millrace.core.authorized.AuthorizedQueries.VisibleShareLoads;
import io.millrace.core.authorized.AuthorizedStats;
import io.millrace.core.authorized.AuthorizedStats.VisibleStats;
import io.millrace.core.health.ClusterHealth;
import io.millrace.core.health.CoordinatorUsage;
import io.millrace.core.health.PartitionHealth;
import io.millrace.core.health.PartitionSample;
import io.millrace.core.health.ScrubStatus;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.link.LinkQueries;
import io.millrace.core.logdirs.LogDirStatus;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.security.AuthenticationCounts;
import io.millrace.core.security.Permissions;
import io.millrace.core.share.ShareCounts;
import io.millrace.core.stats.BrokerStats;
import io.millrace.core.stats.LeadershipStats;
import io.millrace.core.stats.ThrottleStats;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.image.ClusterImage;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A broker's own traffic, partitions and groups. Summed over the brokers, each is the cluster's. */
public final class BrokerMetrics {
    private final MetadataCache metadata;
    private final BrokerStats stats;
    private final ClientMemory clients;
    private final ClusterHealth health;
    private final Supplier<List<AuthenticationCounts>> authentications;
    private final AuthorizedQueries queries;
    private final AuthorizedStats authorizedStats;
    private final LinkQueries links;

    public BrokerMetrics(
            MetadataCache metadata,
            BrokerStats stats,
            ClientMemory clients,
            ClusterHealth health,
            AuthorizedQueries queries,
            AuthorizedStats authorizedStats,
            LinkQueries links,
            Supplier<List<AuthenticationCounts>> authentications) {
        this.authentications = authentications;
        this.authorizedStats = authorizedStats;
        this.links = links;
        this.metadata = metadata;
        this.stats = stats;
        this.clients = clients;
        this.health = health;
        this.queries = queries;
    }

    /**
     * Starts the measurements that take time, and then gives what adds this broker's metrics to a scrape.
     *
     * @param isImageCurrent if not, the metrics that rest on the image are left out
     */
    CompletableFuture<Consumer<ScrapeBuilder>> measure(Permissions permissions, boolean isImageCurrent) {
        Outcome<VisibleStats> visible = authorizedStats.of(permissions);
        CompletableFuture<Outcome<LocalLags>> groupLags = isImageCurrent
                ? queries.localLags(permissions)
                : completedFuture(Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "This node cannot tell."));
        return visible.then(() -> visible.value().followerLags())
                .<Outcome<LocalLags>, Consumer<ScrapeBuilder>>thenCombine(groupLags, (followerLags, lags) -> scrape -> {
                    if (visible.isOk()) {
                        LoadMetrics.addTraffic(scrape, stats, visible.value());
                    }
                    LoadMetrics.addReplicationLags(scrape, followerLags.orElse(List.of()));
                    addTo(scrape, isImageCurrent, lags);
                })
                .thenCombine(
                        health.storeStatus(),
                        (others, store) -> others.andThen(scrape -> StoreMetrics.addTo(scrape, store, isImageCurrent)))
                .thenCombine(links.local(), (others, own) -> others.andThen(scrape -> LinkMetrics.addTo(scrape, own)))
                .thenCombine(
                        queries.localShareLoads(permissions),
                        (others, loads) -> others.andThen(
                                scrape -> addShares(scrape, queries.localShareCounts(permissions), loads)));
    }

    private void addTo(ScrapeBuilder scrape, boolean isImageCurrent, Outcome<LocalLags> lags) {
        LoadMetrics.addRequests(scrape, stats.requests().used());
        LoadMetrics.addConnections(scrape, stats.connections().counts());
        AuthenticationMetrics.addTo(scrape, authentications.get());
        LoadMetrics.addThreads(scrape, stats.threads());
        addThrottles(scrape, stats.throttles());
        addLeadership(scrape, stats.leadership());
        scrape.gauge(
                "stuck_shards",
                "Shards that have made no progress for seconds. The broker is fenced meanwhile.",
                metadata.stuckShards());
        addScrub(scrape, health.scrubStatus());
        addLogDirs(scrape, health.logDirStatus());
        addMemory(scrape);
        if (isImageCurrent) {
            addPartitions(scrape, metadata.image());
        }
        if (lags.isOk()) {
            LagMetrics.addTo(scrape, lags.value());
        }
    }

    private static void addShares(ScrapeBuilder scrape, Outcome<ShareCounts> counts, Outcome<VisibleShareLoads> loads) {
        if (counts.isOk()) {
            ShareMetrics.addCounts(scrape, counts.value());
        }
        if (loads.isOk()) {
            ShareMetrics.addLoads(scrape, loads.value());
        }
    }

    private void addPartitions(ScrapeBuilder scrape, ClusterImage image) {
        scrape.gauge(
                "leader_partitions",
                "Partitions that this broker leads.",
                PartitionSample.of(image, partition -> partition.leader() == metadata.nodeId())
                        .count());
        var partitions = PartitionHealth.reportedBy(metadata.nodeId(), image);
        String leaderless = " The active broker with the lowest id also counts those without a leader.";
        scrape.gauge(
                "under_replicated_partitions",
                "Partitions led here with a replica out of sync." + leaderless,
                partitions.underReplicated().count());
        scrape.gauge(
                "under_min_isr_partitions",
                "Partitions led here that are below min.insync.replicas." + leaderless,
                partitions.underMinIsr().count());
    }

    private void addMemory(ScrapeBuilder scrape) {

        scrape.gauge("client_memory_bytes", "Memory charged to clients' requests and responses.", (double)
                clients.heldBytes());
        scrape.gauge("client_memory_max_bytes", "The budget for client memory.", (double) clients.maxBytes());
        scrape.gauge(
                "client_memory_pause_bytes", "Above it, connections with requests in flight are not read.", (double)
                        clients.scarceBytes());
        scrape.gauge("client_memory_waiting_fetches", "Fetches that wait for client memory.", clients.waitingFetches());
        scrape.counter(
                "client_evictions",
                "Connections and calls evicted to keep within the budget for client memory.",
                (double) clients.evictions());
        var used = new HashMap<Labels, Long>();
        var limits = new HashMap<Labels, Long>();
        for (CoordinatorUsage each : health.coordinatorUsage()) {
            Labels labels = Labels.of("coordinator", each.coordinator());
            used.put(labels, each.usedBytes());
            limits.put(labels, each.limitBytes());
        }
        scrape.gauges("coordinator_state_bytes", "The heap that a coordinator's state takes, estimated.", used);
        scrape.gauges(
                "coordinator_state_limit_bytes", "Beyond it, new groups or transactional ids are refused.", limits);
    }

    private static void addThrottles(ScrapeBuilder scrape, ThrottleStats throttles) {
        var counts = new HashMap<Labels, Long>();
        for (QuotaKind kind : QuotaKind.values()) {
            if (!kind.isByteRate()) {
                counts.put(Labels.of("limit", kind.key()), 0L);
            }
        }
        throttles.counts().forEach((limit, count) -> counts.put(Labels.of("limit", limit), count));
        scrape.counters("throttled", "Requests and connections that a limit has delayed or refused.", counts);
    }

    private static void addLogDirs(ScrapeBuilder scrape, LogDirStatus status) {
        scrape.gauge(
                "future_replicas", "Replicas that are being moved between log directories.", status.futureReplicas());
        scrape.gauge("future_replica_max_lag", "Offsets that the furthest behind of them has yet to copy.", (double)
                status.maxOffsetLag());
        scrape.counter("log_dir_moved_bytes", "Bytes copied between log directories.", (double) status.copiedBytes());
        scrape.gauge("cordoned_log_dirs", "Log directories that take no new replicas.", status.cordonedDirectories());
        scrape.gauge("slow_log_dirs", "Log directories in which writes are slow.", status.slowDirectories());
    }

    private static void addScrub(ScrapeBuilder scrape, ScrubStatus scrub) {
        scrape.counter("scrubbed_bytes", "Bytes that the scrub has checked.", (double) scrub.scrubbedBytes());
        scrape.gauges(
                "scrub_last_end_time_seconds",
                "When the last pass of the scrub ended, since 1970.",
                scrub.lastScrubEndMs() < 0 ? Map.of() : Map.of(Labels.EMPTY, scrub.lastScrubEndMs() / 1000.0));
        scrape.gauge("scrub_overdue", "1 while a pass outlasts log.scrub.interval.ms.", scrub.isOverdue() ? 1 : 0);
        scrape.counter("damaged_batches", "Damaged batches found by the scrub, a read or recovery.", (double)
                scrub.damagedBatches());
        scrape.gauge("damaged_replicas", "Replicas here that await their repair.", scrub.damagedReplicas());
        scrape.counter(
                "lost_offsets", "Offsets skipped because no replica had an intact copy.", (double) scrub.lostOffsets());
    }

    private static void addLeadership(ScrapeBuilder scrape, LeadershipStats leadership) {
        scrape.counter(
                "leader_elections", "Partitions that this broker has taken over.", (double) leadership.elections());
        scrape.counter("isr_shrinks", "Times that a partition led here lost an in-sync replica.", (double)
                leadership.isrShrinks());
        scrape.counter("isr_expansions", "Times that a partition led here gained an in-sync replica.", (double)
                leadership.isrExpansions());
    }
}
