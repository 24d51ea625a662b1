package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.balance.Balancer;
import io.millrace.metadata.balance.BalancerPlan;
import io.millrace.metadata.balance.ClusterLoad;
import io.millrace.metadata.balance.PlannedReassignment;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.MetadataRecord.ConfigsChanged;
import io.millrace.metadata.image.MetadataRecord.PartitionChanged;
import io.millrace.metadata.image.MetadataRecord.RebalanceStateChanged;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.image.RebalanceState;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.proto.BalanceReport;
import io.millrace.metadata.proto.LoadReport;
import io.millrace.metadata.proto.PartitionName;
import io.millrace.runtime.Loop;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the {@link Balancer} and starts its reassignments. Planning has its own thread, so failover never waits. */
final class BalancerDriver {
    private static final Logger LOG = LoggerFactory.getLogger(BalancerDriver.class);

    private static final long BUSY_PAUSE_MS = 100;
    private static final long IDLE_PAUSE_MS = 2000;

    /** When idle, the pause between plans is this multiple of the time that planning took. */
    private static final int IDLE_SHARE = 20;

    /** How long a new controller waits for every broker's first load report. */
    private static final long REPORT_TIMEOUT_MS = 5000;

    private static final long WARNING_INTERVAL_MS = 60_000;
    private static final int MAX_WAITING_PREVIEWS = 100;

    private final Loop loop;
    private final Executor planner;
    private final DecisionQueue decisions;
    private final Function<ClusterImage, BalanceSettings> settingsOf;
    private final LoadTracker loadTracker;
    private final PreferredLeaderElection preferredElection;
    private final long openedMs;

    private ClusterImage image;
    private BalanceSettings settings;
    private boolean planning;

    private long plannedMs;
    private long pauseMs;
    private long leadersCheckedMs;
    private long nextWarningMs;
    private int waitingPreviews;

    BalancerDriver(
            Loop loop,
            Executor planner,
            DecisionQueue decisions,
            Function<ClusterImage, BalanceSettings> settingsOf,
            ClusterImage image) {
        this.loop = loop;
        this.planner = planner;
        this.decisions = decisions;
        this.settingsOf = settingsOf;
        this.loadTracker = new LoadTracker(loop);
        this.preferredElection = new PreferredLeaderElection(decisions);
        this.image = image;
        this.settings = settingsOf.apply(image);
        openedMs = loop.nowMs();
        plannedMs = openedMs;
        leadersCheckedMs = openedMs;
        nextWarningMs = openedMs;
        loadTracker.onImage(image);
    }

    BalanceSettings settings() {
        return settings;
    }

    ClusterLoad clusterLoad() {
        return loadTracker.clusterLoad(settings);
    }

    void onReport(int brokerId, LoadReport report) {
        loadTracker.onReport(brokerId, report);
        RegisteredBroker broker = image.broker(brokerId);
        if (broker != null && broker.cordoned() != report.getCordoned()) {
            // If the queue is full, the broker's next report tries again.
            decisions.offer(draft -> {
                BrokerDecisions.cordon(draft, brokerId, report.getCordoned());
                return () -> {};
            });
        }
    }

    void onChange(ClusterImage newImage, MetadataChange change) {
        boolean reassignmentEnded =
                newImage.reassigning().size() < image.reassigning().size();
        image = newImage;
        loadTracker.onImage(image);
        if (change.records().stream().anyMatch(ConfigsChanged.class::isInstance)) {
            settings = settingsOf.apply(image);
        }
        if (reassignmentEnded || !change.records().stream().allMatch(PartitionChanged.class::isInstance)) {
            pauseMs = BUSY_PAUSE_MS;
        }
    }

    void tick() {
        long nowMs = loop.nowMs();
        if (settings.enabled() && settings.movesLeaders() && nowMs - leadersCheckedMs >= settings.leaderCheckMs()) {
            leadersCheckedMs = nowMs;
            preferredElection.check(image);
        }
        if (!planning
                && nowMs - plannedMs >= pauseMs
                && (nowMs - openedMs >= REPORT_TIMEOUT_MS || loadTracker.hasAllReports(image))) {
            planning = true;
            pauseMs = Long.MAX_VALUE;
            ClusterImage basis = image;
            runPlanner(Balancer::next, plan -> onPlan(plan, basis, loop.nowMs() - nowMs));
        }
    }

    /** Plans a rebalance without starting it. The callback runs on the controller's loop. */
    void preview(Consumer<Outcome<BalanceReport>> answer) {
        if (waitingPreviews >= MAX_WAITING_PREVIEWS) {
            answer.accept(Outcome.refused(
                    ErrorCode.THROTTLING_QUOTA_EXCEEDED, "Too many callers wait for the balancer's plan."));
            return;
        }
        waitingPreviews++;
        ClusterImage basis = image;
        runPlanner(Balancer::preview, plan -> {
            waitingPreviews--;
            answer.accept(plan.map(found -> reportOf(found, basis)));
        });
    }

    private interface Planning {
        BalancerPlan plan(ClusterImage image, ClusterLoad clusterLoad, BalanceSettings settings);
    }

    /** A bug in the balancer is only logged: if it were fatal, it would stop one controller after another. */
    private void runPlanner(Planning task, Consumer<Outcome<BalancerPlan>> onResult) {
        ClusterImage basis = image;
        ClusterLoad clusterLoad = clusterLoad();
        BalanceSettings inForce = settings;
        CompletableFuture.supplyAsync(() -> task.plan(basis, clusterLoad, inForce), planner)
                .whenComplete((plan, failure) -> loop.execute(() -> {
                    if (failure != null) {
                        LOG.error("The balancer failed", failure);
                    }
                    onResult.accept(
                            failure == null
                                    ? Outcome.ok(plan)
                                    : Outcome.refused(
                                            ErrorCode.UNKNOWN_SERVER_ERROR,
                                            "The balancer failed: " + failure.getMessage()));
                }));
    }

    private void onPlan(Outcome<BalancerPlan> outcome, ClusterImage basis, long tookMs) {
        Runnable rest = () -> {
            planning = false;
            plannedMs = loop.nowMs();
            pauseMs = Math.min(pauseMs, Math.max(IDLE_PAUSE_MS, IDLE_SHARE * tookMs));
        };
        if (!outcome.isOk()) {
            rest.run();
            return;
        }
        BalancerPlan plan = outcome.value();
        loadTracker.onPlan(plan);
        warnOfBlockers(plan.blockers());
        boolean queued = decisions.offer(draft -> {
            boolean current = isCurrent(plan, basis, draft.image());
            if (current) {
                plan.reassignments().forEach(planned -> ReassignmentDecisions.start(draft, planned));
                if (plan.rebalanceState() != basis.rebalanceState()) {
                    draft.add(new RebalanceStateChanged(plan.rebalanceState()));
                }
            }
            return () -> {
                if (current) {
                    logStarted(plan, basis);
                }
                pauseMs = current && plan.reassignments().isEmpty() ? pauseMs : BUSY_PAUSE_MS;
                rest.run();
            };
        });
        if (!queued) {
            rest.run();
        }
    }

    /** Whether the brokers, the settings and the plan's partitions are as they were when the plan was made. */
    private static boolean isCurrent(BalancerPlan plan, ClusterImage basis, ClusterImage now) {
        return List.copyOf(basis.brokers()).equals(List.copyOf(now.brokers()))
                && basis.rebalanceState() == now.rebalanceState()
                && basis.configs(ConfigResource.CLUSTER).equals(now.configs(ConfigResource.CLUSTER))
                && plan.reassignments().stream().map(PlannedReassignment::id).allMatch(id -> {
                    Partition before = requireNonNull(basis.partition(id));
                    Partition after = now.partition(id);
                    return after != null
                            && after.replicas().equals(before.replicas())
                            && after.pinned() == before.pinned()
                            && Objects.equals(after.reassignment(), before.reassignment());
                });
    }

    private static void logStarted(BalancerPlan plan, ClusterImage basis) {
        for (PlannedReassignment planned : plan.reassignments()) {
            PartitionReassignment reassignment = planned.reassignment();
            LOG.info(
                    "Reassigning {} from {} to {}: {}",
                    PartitionResults.label(nameOf(planned, basis)),
                    reassignment.origin(),
                    reassignment.target(),
                    reassignment.cause().description());
        }
    }

    private void warnOfBlockers(List<String> blockers) {
        // Every rolling restart blocks rebalancing briefly, so only a blocker that lasts is logged.
        if (blockers.isEmpty()) {
            nextWarningMs = loop.nowMs() + REPORT_TIMEOUT_MS;
        } else if (loop.nowMs() >= nextWarningMs) {
            nextWarningMs = loop.nowMs() + WARNING_INTERVAL_MS;
            blockers.forEach(hold -> LOG.warn("{}", hold));
        }
    }

    private BalanceReport reportOf(BalancerPlan plan, ClusterImage basis) {
        var report = BalanceReport.newBuilder()
                .setEnabled(settings.enabled())
                .setEvening(basis.rebalanceState() == RebalanceState.REQUESTED
                        || (basis.rebalanceState() == RebalanceState.AUTOMATIC && settings.enabled()))
                .setPartial(plan.partial())
                .addAllHolds(plan.blockers());
        plan.reassignments()
                .forEach(planned -> report.addMovesBuilder()
                        .setName(nameOf(planned, basis))
                        .setMove(MetadataProtos.of(planned.reassignment()))
                        .setBytes(planned.bytes()));
        return report.build();
    }

    private static PartitionName nameOf(PlannedReassignment planned, ClusterImage basis) {
        return PartitionResults.name(
                requireNonNull(basis.topic(planned.id().topicId())),
                planned.id().index());
    }
}
