package io.millrace.metadata.controller;

import static java.util.Objects.requireNonNull;

import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.balance.BalanceSettings;
import io.millrace.metadata.balance.Balancer;
import io.millrace.metadata.balance.Plan;
import io.millrace.metadata.balance.PlannedMove;
import io.millrace.metadata.balance.Sightings;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.Evening;
import io.millrace.metadata.image.MetadataChange;
import io.millrace.metadata.image.MetadataRecord.ConfigsChanged;
import io.millrace.metadata.image.MetadataRecord.EveningChanged;
import io.millrace.metadata.image.MetadataRecord.PartitionChanged;
import io.millrace.metadata.image.Move;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Protos;
import io.millrace.metadata.proto.BalanceReport;
import io.millrace.metadata.proto.LoadReport;
import io.millrace.metadata.proto.PartitionName;
import io.millrace.metadata.runtime.Loop;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks the balancer for plans and starts their moves. It plans on another thread, so that failover never waits. */
final class Steward {
    private static final Logger LOG = LoggerFactory.getLogger(Steward.class);

    private static final long BUSY_PAUSE_MS = 100;
    private static final long IDLE_PAUSE_MS = 2000;

    /** With nothing to do, planning takes at most one part in this many of a core. */
    private static final int IDLE_SHARE = 20;

    /** How long a new controller waits for every broker's first report. */
    private static final long REPORT_PATIENCE_MS = 5000;

    private static final long COMPLAINT_INTERVAL_MS = 60_000;
    private static final int MAX_WAITING_PREVIEWS = 100;

    private final Loop loop;
    private final Executor planner;
    private final DecisionQueue decisions;
    private final Function<ClusterImage, BalanceSettings> settingsOf;
    private final Observer observer;
    private final LeaderReturn leaderReturn;
    private final long openedMs;

    private ClusterImage image;
    private BalanceSettings settings;
    private boolean planning;

    private long plannedMs;
    private long pauseMs;
    private long leadersCheckedMs;
    private long nextComplaintMs;
    private int waitingPreviews;

    Steward(
            Loop loop,
            Executor planner,
            DecisionQueue decisions,
            Function<ClusterImage, BalanceSettings> settingsOf,
            ClusterImage image) {
        this.loop = loop;
        this.planner = planner;
        this.decisions = decisions;
        this.settingsOf = settingsOf;
        this.observer = new Observer(loop);
        this.leaderReturn = new LeaderReturn(decisions);
        this.image = image;
        this.settings = settingsOf.apply(image);
        openedMs = loop.nowMs();
        plannedMs = openedMs;
        leadersCheckedMs = openedMs;
        nextComplaintMs = openedMs;
        observer.onImage(image);
    }

    BalanceSettings settings() {
        return settings;
    }

    Sightings sightings() {
        return observer.sightings(settings);
    }

    void onReport(int brokerId, LoadReport report) {
        observer.onReport(brokerId, report);
    }

    void onChange(ClusterImage newImage, MetadataChange change) {
        boolean moveEnded = newImage.moving().size() < image.moving().size();
        image = newImage;
        observer.onImage(image);
        if (change.records().stream().anyMatch(ConfigsChanged.class::isInstance)) {
            settings = settingsOf.apply(image);
        }
        if (moveEnded || !change.records().stream().allMatch(PartitionChanged.class::isInstance)) {
            pauseMs = BUSY_PAUSE_MS;
        }
    }

    void tick() {
        long nowMs = loop.nowMs();
        if (settings.enabled() && settings.movesLeaders() && nowMs - leadersCheckedMs >= settings.leaderCheckMs()) {
            leadersCheckedMs = nowMs;
            leaderReturn.check(image);
        }
        if (!planning
                && nowMs - plannedMs >= pauseMs
                && (nowMs - openedMs >= REPORT_PATIENCE_MS || observer.hasHeardFromAll(image))) {
            planning = true;
            pauseMs = Long.MAX_VALUE;
            ClusterImage basis = image;
            consult(Balancer::next, plan -> onPlan(plan, basis, loop.nowMs() - nowMs));
        }
    }

    /** Answers on the loop. */
    void preview(Consumer<Outcome<BalanceReport>> answer) {
        if (waitingPreviews >= MAX_WAITING_PREVIEWS) {
            answer.accept(Outcome.refused(
                    ErrorCode.THROTTLING_QUOTA_EXCEEDED, "Too many callers wait for the balancer's plan."));
            return;
        }
        waitingPreviews++;
        ClusterImage basis = image;
        consult(Balancer::preview, plan -> {
            waitingPreviews--;
            answer.accept(plan.map(found -> reportOf(found, basis)));
        });
    }

    private interface Planning {
        Plan plan(ClusterImage image, Sightings sightings, BalanceSettings settings);
    }

    /** A fault in the balancer would stop one controller after the other, and the cluster can do without it. */
    private void consult(Planning task, Consumer<Outcome<Plan>> sequel) {
        ClusterImage basis = image;
        Sightings sightings = sightings();
        BalanceSettings inForce = settings;
        CompletableFuture.supplyAsync(() -> task.plan(basis, sightings, inForce), planner)
                .whenComplete((plan, failure) -> loop.execute(() -> {
                    if (failure != null) {
                        LOG.error("The balancer failed", failure);
                    }
                    sequel.accept(
                            failure == null
                                    ? Outcome.ok(plan)
                                    : Outcome.refused(
                                            ErrorCode.UNKNOWN_SERVER_ERROR,
                                            "The balancer failed: " + failure.getMessage()));
                }));
    }

    private void onPlan(Outcome<Plan> outcome, ClusterImage basis, long tookMs) {
        Runnable rest = () -> {
            planning = false;
            plannedMs = loop.nowMs();
            pauseMs = Math.min(pauseMs, Math.max(IDLE_PAUSE_MS, IDLE_SHARE * tookMs));
        };
        if (!outcome.isOk()) {
            rest.run();
            return;
        }
        Plan plan = outcome.value();
        observer.onPlan(plan);
        complain(plan.holds());
        boolean queued = decisions.offer(draft -> {
            boolean current = isCurrent(plan, basis, draft.image());
            if (current) {
                plan.moves().forEach(move -> MoveDecisions.start(draft, move));
                if (plan.evening() != basis.evening()) {
                    draft.add(new EveningChanged(plan.evening()));
                }
            }
            return () -> {
                if (current) {
                    announce(plan, basis);
                }
                pauseMs = current && plan.moves().isEmpty() ? pauseMs : BUSY_PAUSE_MS;
                rest.run();
            };
        });
        if (!queued) {
            rest.run();
        }
    }

    /** Whether brokers, settings and the partitions to be moved are as they were when the plan was made. */
    private static boolean isCurrent(Plan plan, ClusterImage basis, ClusterImage now) {
        return List.copyOf(basis.brokers()).equals(List.copyOf(now.brokers()))
                && basis.evening() == now.evening()
                && basis.configs(ConfigResource.CLUSTER).equals(now.configs(ConfigResource.CLUSTER))
                && plan.moves().stream().map(PlannedMove::id).allMatch(id -> {
                    Partition before = requireNonNull(basis.partition(id));
                    Partition after = now.partition(id);
                    return after != null
                            && after.replicas().equals(before.replicas())
                            && after.pinned() == before.pinned()
                            && Objects.equals(after.move(), before.move());
                });
    }

    private static void announce(Plan plan, ClusterImage basis) {
        for (PlannedMove planned : plan.moves()) {
            Move move = planned.move();
            LOG.info(
                    "{} moves from {} to {}: {}",
                    PartitionResults.label(nameOf(planned, basis)),
                    move.origin(),
                    move.target(),
                    move.cause().inWords());
        }
    }

    private void complain(List<String> holds) {
        // Every rolling restart holds evening out back, so only what lasts is worth a warning.
        if (holds.isEmpty()) {
            nextComplaintMs = loop.nowMs() + REPORT_PATIENCE_MS;
        } else if (loop.nowMs() >= nextComplaintMs) {
            nextComplaintMs = loop.nowMs() + COMPLAINT_INTERVAL_MS;
            holds.forEach(hold -> LOG.warn("{}", hold));
        }
    }

    private BalanceReport reportOf(Plan plan, ClusterImage basis) {
        var report = BalanceReport.newBuilder()
                .setEnabled(settings.enabled())
                .setEvening(basis.evening() == Evening.REQUESTED
                        || (basis.evening() == Evening.AUTOMATIC && settings.enabled()))
                .setPartial(plan.partial())
                .addAllHolds(plan.holds());
        plan.moves()
                .forEach(planned -> report.addMovesBuilder()
                        .setName(nameOf(planned, basis))
                        .setMove(Protos.of(planned.move()))
                        .setBytes(planned.bytes()));
        return report.build();
    }

    private static PartitionName nameOf(PlannedMove planned, ClusterImage basis) {
        return PartitionResults.name(
                requireNonNull(basis.topic(planned.id().topicId())),
                planned.id().index());
    }
}
