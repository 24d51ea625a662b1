package io.millrace.core.health;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.admin.ReplicaAdmin;
import io.millrace.core.coordinator.CoordinatorRegistry;
import io.millrace.core.logdirs.LogDirStatus;
import io.millrace.core.logdirs.LogDirUsage;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.security.ListenerAuthenticator;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.CleanerSettings;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.replication.LogIntegrity;
import io.millrace.runtime.Loop;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Answers an operator's questions about health. Each method that takes {@link Permissions} needs DESCRIBE on the cluster.
 * Call those that take a loop on that loop: whatever walks all partitions runs there, and not on the controller link's.
 */
public final class ClusterHealth {
    private static final int PLAN_TIMEOUT_MS = 5_000;

    /** Tries a broker's inter-broker listener. */
    public interface PeerProbe {
        /** Gives a sentence on what failed, or nothing if the broker answered. It must time out by itself. */
        CompletableFuture<Optional<String>> probe(RegisteredBroker broker);
    }

    private final MetadataCache metadata;
    private final ConfigCache config;
    private final ControllerClient controller;
    private final ReplicaAdmin replicas;
    private final LogDirUsage logDirs;
    private final CoordinatorRegistry coordinators;
    private final Supplier<CompletableFuture<StoreStatus>> store;
    private final Function<Permissions, CompletableFuture<List<ShareProblem>>> shareProblems;
    private final InstantSource clock;

    public ClusterHealth(
            MetadataCache metadata,
            ConfigCache config,
            ControllerClient controller,
            ReplicaAdmin replicas,
            LogDirUsage logDirs,
            CoordinatorRegistry coordinators,
            Supplier<CompletableFuture<StoreStatus>> store,
            Function<Permissions, CompletableFuture<List<ShareProblem>>> shareProblems,
            InstantSource clock) {
        this.metadata = metadata;
        this.config = config;
        this.controller = controller;
        this.replicas = replicas;
        this.logDirs = logDirs;
        this.coordinators = coordinators;
        this.store = store;
        this.shareProblems = shareProblems;
        this.clock = clock;
    }

    public CompletableFuture<Outcome<BalanceStatus>> describeBalance(
            Permissions permissions, Loop loop, int timeoutMs) {
        return replicas.planRebalance(permissions, timeoutMs)
                .thenApplyAsync(
                        planned -> planned.map(plan -> {
                            ClusterImage image = metadata.image();
                            var reassigning = PartitionSample.of(image, partition -> partition.reassignment() != null);
                            return new BalanceStatus(
                                    plan, reassigning.visibleTo(permissions), BrokerReplicaCounts.of(image));
                        }),
                        loop);
    }

    public CompletableFuture<Outcome<BrokerReplicaCounts>> describeDrain(
            Permissions permissions, Outcome<Integer> brokerId, Loop loop, int timeoutMs) {
        return permissions
                .toDescribeCluster()
                .and(brokerId)
                .then(() -> controller.currentImage(timeoutMs))
                .thenApplyAsync(
                        current -> current.flatMap(image -> BrokerReplicaCounts.of(brokerId.value(), image)), loop);
    }

    /** Whether the node can be stopped now without making a partition or the quorum unavailable. */
    public CompletableFuture<Outcome<SafeToStopCheck.Verdict>> checkStop(
            Permissions permissions, Outcome<Integer> nodeId, Loop loop, int timeoutMs) {
        return permissions
                .toDescribeCluster()
                .and(nodeId)
                .then(() -> checkLiveness(loop, timeoutMs)
                        .thenApply(liveness -> SafeToStopCheck.ofStopped(nodeId.value(), liveness)
                                .map(verdict -> new SafeToStopCheck.Verdict(
                                        verdict.quorumObjection(),
                                        verdict.partitions().visibleTo(permissions)))));
    }

    /** Gives the node's roles, if the cluster can do without it for good. */
    public CompletableFuture<Outcome<SafeToStopCheck.Roles>> checkDecommission(
            Permissions permissions, Outcome<Integer> nodeId, Loop loop, int timeoutMs) {
        return permissions
                .toDescribeCluster()
                .and(nodeId)
                .then(() -> checkLiveness(loop, timeoutMs))
                .thenApply(liveness -> liveness.flatMap(live -> SafeToStopCheck.ofRemoved(nodeId.value(), live)));
    }

    /** Each part that can hang has a time-out of its own, so there is a report even while the quorum is down. */
    public CompletableFuture<Outcome<HealthReport>> describeHealth(
            Permissions permissions, PeerProbe peers, Loop loop, int timeoutMs) {
        return permissions.toDescribeCluster().then(() -> {
            long deadlineMs = loop.nowMs() + timeoutMs;
            CompletableFuture<Map<Integer, String>> peerFailures = probeActiveBrokers(peers);
            return checkLiveness(loop, timeoutMs)
                    .thenCompose(liveness -> holds(permissions, liveness, deadlineMs - loop.nowMs())
                            .thenCombineAsync(
                                    peerFailures,
                                    (holds, failures) -> Outcome.ok(report(permissions, liveness, holds, failures)),
                                    loop));
        });
    }

    /** Other brokers ask this for {@link #describeHealth}, so a caller that the listener takes for a node needs no ACL. */
    public CompletableFuture<Outcome<NodeHealth>> describeNode(
            Permissions permissions, ListenerAuthenticator listener) {
        Outcome<Done> allowed = listener.isNode(permissions.caller()) ? Done.OK : permissions.toDescribeCluster();
        return allowed.then(() -> shareProblems
                .apply(permissions)
                .thenCompose(shares -> logDirs.nodeResources().thenCombine(store.get(), (resources, status) -> {
                    LogIntegrity integrity = logDirs.integrity();
                    var damaged = integrity.damagedReplicas().stream()
                            .filter(name -> permissions.seesTopic(name.topic()))
                            .limit(PartitionSample.MAX_LISTED)
                            .toList();
                    return Outcome.ok(new NodeHealth(
                            resources, scrubStatus(integrity), damaged, coordinatorUsage(), status, shares));
                })));
    }

    /** For the metrics. */
    public CompletableFuture<StoreStatus> storeStatus() {
        return store.get();
    }

    public LogDirStatus logDirStatus() {
        return logDirs.status();
    }

    /** Counts only, for the metrics. */
    public ScrubStatus scrubStatus() {
        return scrubStatus(logDirs.integrity());
    }

    /** Sizes only, for the metrics. */
    public List<CoordinatorUsage> coordinatorUsage() {
        return CoordinatorUsage.of(coordinators);
    }

    private ScrubStatus scrubStatus(LogIntegrity integrity) {
        return ScrubStatus.of(integrity, config.node().get(CleanerSettings.SCRUB_INTERVAL_MS), clock.millis());
    }

    private CompletableFuture<Outcome<LiveNodes>> checkLiveness(Loop loop, int timeoutMs) {
        return new LivenessCheck(metadata, config.node(), controller, loop, timeoutMs).run();
    }

    private CompletableFuture<Map<Integer, String>> probeActiveBrokers(PeerProbe peers) {
        var failures = new ConcurrentHashMap<Integer, String>();
        List<RegisteredBroker> active = metadata.image().brokers().stream()
                .filter(RegisteredBroker::isActive)
                .toList();
        return Futures.map(
                        active,
                        broker -> peers.probe(broker)
                                .thenAccept(failure -> failure.ifPresent(reason -> failures.put(broker.id(), reason))))
                .thenApply(done -> failures);
    }

    private CompletableFuture<List<String>> holds(
            Permissions permissions, Outcome<LiveNodes> liveness, long remainingMs) {
        if (!liveness.isOk()) {
            return completedFuture(List.of());
        }
        return replicas.planRebalance(permissions, (int) Math.max(1, Math.min(PLAN_TIMEOUT_MS, remainingMs)))
                .thenApply(plan -> plan.isOk()
                        ? plan.value().holds()
                        : List.of("It is not known whether repair or a drain is held back: " + plan.message()));
    }

    private HealthReport report(
            Permissions permissions,
            Outcome<LiveNodes> liveness,
            List<String> holds,
            Map<Integer, String> peerFailures) {
        ClusterImage image = metadata.image();
        List<UnreplicatedTopic> unreplicated = liveness.isOk() ? UnreplicatedTopic.in(image) : List.of();
        // A broker that has been fenced since its probe is reported as fenced, and not as unreachable too.
        peerFailures.keySet().removeIf(id -> !image.isActive(id));
        return new HealthReport(
                liveness,
                PartitionHealth.of(image).visibleTo(permissions),
                holds,
                unreplicated.size(),
                unreplicated.stream()
                        .filter(each -> permissions.seesTopic(each.topic()))
                        .limit(PartitionSample.MAX_LISTED)
                        .toList(),
                BrokerReplicaCounts.of(image),
                peerFailures);
    }
}
