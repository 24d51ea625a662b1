package io.millrace.core.authorized;

import io.millrace.common.Outcome;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.query.CachedMeasurement;
import io.millrace.core.security.Permissions;
import io.millrace.core.stats.BrokerStats;
import io.millrace.core.stats.ClientName;
import io.millrace.core.stats.TopicStats.TopicTotal;
import io.millrace.core.stats.Traffic;
import io.millrace.replication.ReplicaManager;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** This broker's own counters, for its metrics and for DescribeLoad. All of it needs DESCRIBE on the cluster. */
public final class AuthorizedStats {
    /** A {@link FollowerLag}, for front ends, which do not see the replication module. */
    public record ReplicationLag(int followerId, long records, long timeMs) {}

    /** The counters as one caller may see them. Each method reads them anew, so that a waiting scrape holds no copy. */
    public final class VisibleStats {
        private final Permissions permissions;

        private VisibleStats(Permissions permissions) {
            this.permissions = permissions;
        }

        /** Leaves out the topics that the caller may not describe. */
        public List<TopicTotal> topics() {
            return stats.topics()
                    .in(metadata.image())
                    .filter(total -> permissions.seesTopic(total.topic().name()))
                    .toList();
        }

        public Map<ClientName, Traffic> clients() {
            return stats.clients().totals();
        }

        /** For each follower, over the partitions that this broker leads. It is refused while a shard does not answer. */
        public CompletableFuture<Outcome<List<ReplicationLag>>> followerLags() {
            return followerLags.get();
        }
    }

    private final MetadataCache metadata;
    private final BrokerStats stats;
    private final CachedMeasurement<List<ReplicationLag>> followerLags;

    public AuthorizedStats(MetadataCache metadata, BrokerStats stats, ReplicaManager replicas) {
        this.metadata = metadata;
        this.stats = stats;
        this.followerLags = new CachedMeasurement<>(() -> replicas.followerLags()
                .thenApply(lags -> Outcome.ok(lags.stream()
                        .map(lag -> new ReplicationLag(lag.followerId(), lag.records(), lag.timeMs()))
                        .toList())));
    }

    public Outcome<VisibleStats> of(Permissions permissions) {
        return permissions.toDescribeCluster().map(allowed -> new VisibleStats(permissions));
    }
}
