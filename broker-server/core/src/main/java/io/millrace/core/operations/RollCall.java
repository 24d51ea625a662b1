package io.millrace.core.operations;

import static java.util.stream.Collectors.toSet;

import io.millrace.core.BrokerCore;
import io.millrace.core.QuorumStatus;
import io.millrace.core.QuorumStatus.Member;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Broker;
import io.millrace.metadata.runtime.Loop;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds out who is there now. A node that froze a moment ago is not yet fenced, and a sound voter is often an entry
 * behind, so one look tells neither. This looks again until the controller has heard from each node anew.
 */
public final class RollCall {
    private static final int PAUSE_MS = 50;

    /** How late a heartbeat may be. */
    private static final int GRACE_MS = 1000;

    /** The first look under one leader. */
    private record Opening(QuorumStatus status, long atMs) {}

    private final BrokerCore core;
    private final Loop loop;
    private final long patienceMs;
    private final long answerTimeoutMs;
    private final long deadlineMs;
    private final CompletableFuture<Outcome<Attendance>> result = new CompletableFuture<>();
    private @Nullable Opening opening;

    private RollCall(BrokerCore core, Loop loop, int timeoutMs) {
        this.core = core;
        this.loop = loop;
        this.patienceMs = (long) core.config().get(BrokerSettings.BROKER_HEARTBEAT_INTERVAL_MS) + GRACE_MS;
        // Long enough to give up on a frozen controller and reach its successor, unless that was tried already.
        long failoverMs = core.isImageStale() ? 0 : core.config().get(BrokerSettings.BROKER_SESSION_TIMEOUT_MS);
        this.answerTimeoutMs = failoverMs + 2L * GRACE_MS;
        this.deadlineMs = loop.nowMs() + timeoutMs;
    }

    /** Call it on the loop, where it also completes. Refused unless a leader with a majority answers. */
    public static CompletableFuture<Outcome<Attendance>> take(BrokerCore core, Loop loop, int timeoutMs) {
        var rollCall = new RollCall(core, loop, timeoutMs);
        rollCall.look();
        return rollCall.result;
    }

    private void look() {
        long askedMs = loop.nowMs();
        core.describeQuorum((int) Math.max(1, Math.min(answerTimeoutMs, deadlineMs - askedMs)))
                .thenAcceptAsync(status -> consider(status, askedMs), loop)
                .whenComplete((done, failure) -> {
                    if (failure != null) {
                        result.completeExceptionally(failure);
                    }
                });
    }

    private void consider(Outcome<QuorumStatus> outcome, long askedMs) {
        if (!outcome.isOk()) {
            result.complete(
                    outcome.error() == ErrorCode.REQUEST_TIMED_OUT
                            ? noQuorum("No controller answers broker " + core.nodeId() + ".")
                            : outcome.refusal());
            return;
        }
        QuorumStatus status = outcome.value();
        Opening first = opening;
        if (first == null || first.status().leaderEpoch() != status.leaderEpoch()) {
            first = new Opening(status, loop.nowMs());
            opening = first;
        }
        // At least this long lies between the controller's two reports, whatever the network took.
        long waitedMs = Math.max(0, askedMs - first.atMs());
        var attendance = new Attendance(
                core.image(), status.voters(), first.status().highWatermark(), heardWithin(status, waitedMs));
        if (waitedMs < patienceMs && loop.nowMs() + 2 * PAUSE_MS < deadlineMs && !isComplete(attendance)) {
            loop.schedule(PAUSE_MS, this::look);
        } else if (attendance.hasMajority()) {
            result.complete(Outcome.ok(attendance));
        } else {
            result.complete(noQuorum("The controller, node " + status.leaderId() + ", hears from too few voters."));
        }
    }

    private static Set<Integer> heardWithin(QuorumStatus status, long spanMs) {
        return Stream.concat(status.voters().stream(), status.observers().stream())
                .filter(member -> member.silentMs() >= 0 && member.silentMs() <= spanMs)
                .map(Member::id)
                .collect(toSet());
    }

    private static boolean isComplete(Attendance attendance) {
        return attendance.voters().stream().allMatch(attendance::isSound)
                && attendance.image().brokers().stream()
                        .filter(Broker::isActive)
                        .noneMatch(broker -> attendance.isSilent(broker.id()));
    }

    private static Outcome<Attendance> noQuorum(String evidence) {
        return Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "The metadata quorum is down or out of reach. " + evidence);
    }
}
