package io.millrace.core.query;

import io.millrace.core.fetch.FetchService;
import io.millrace.core.fetch.OffsetLookup;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.core.health.StoreStatus;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.share.ShareService;
import io.millrace.core.stats.BrokerStats;
import io.millrace.core.stats.NodeResources;
import io.millrace.replication.LogIntegrity;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The parts of this broker that queries are answered from. */
public record QuerySources(
        MetadataCache metadata,
        OffsetLookup offsets,
        FetchService fetch,
        GroupCoordinator groups,
        ShareService shares,
        BrokerStats stats,
        Supplier<LogIntegrity> integrity,
        Supplier<CompletableFuture<NodeResources>> resources,
        Supplier<CompletableFuture<StoreStatus>> store) {}
