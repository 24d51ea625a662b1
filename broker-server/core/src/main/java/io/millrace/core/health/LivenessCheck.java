package io.millrace.core.health;

import static java.util.stream.Collectors.toSet;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.QuorumStatus;
import io.millrace.core.admin.QuorumStatus.Member;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.settings.BrokerSettings;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.runtime.Loop;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds out which nodes are live right now. One DescribeQuorum cannot tell: a node that froze a moment ago is not
 * fenced yet, and a healthy voter is often one entry behind. So this polls until the controller has heard from each
 * node again.
 */
final class LivenessCheck {
    private static final int PAUSE_MS = 50;

    /** How late a heartbeat may be. */
    private static final int GRACE_MS = 1000;

    /** The first response in the current leader epoch of the quorum. */
    private record FirstPoll(QuorumStatus status, long atMs) {}

    private final MetadataCache metadata;
    private final ControllerClient controller;
    private final Loop loop;
    private final long maxWaitMs;
    private final long responseTimeoutMs;
    private final long deadlineMs;
    private final CompletableFuture<Outcome<LiveNodes>> result = new CompletableFuture<>();
    private @Nullable FirstPoll firstPoll;

    LivenessCheck(MetadataCache metadata, NodeConfig config, ControllerClient controller, Loop loop, int timeoutMs) {
        this.metadata = metadata;
        this.controller = controller;
        this.loop = loop;
        this.maxWaitMs = (long) config.get(BrokerSettings.BROKER_HEARTBEAT_INTERVAL_MS) + GRACE_MS;
        // Long enough to time out on a frozen controller and reach its successor, unless the link has tried that
        // already.
        long failoverMs = metadata.isStale() ? 0 : config.get(BrokerSettings.BROKER_SESSION_TIMEOUT_MS);
        this.responseTimeoutMs = failoverMs + 2L * GRACE_MS;
        this.deadlineMs = loop.nowMs() + timeoutMs;
    }

    /** Call it on the loop, where it also completes. Refused unless a controller with a majority answers. */
    CompletableFuture<Outcome<LiveNodes>> run() {
        poll();
        return result;
    }

    private void poll() {
        long askedMs = loop.nowMs();
        QuorumStatus.fetch(controller, (int) Math.max(1, Math.min(responseTimeoutMs, deadlineMs - askedMs)))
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
                            ? noQuorum("No controller answers broker " + metadata.nodeId() + ".")
                            : outcome.refusal());
            return;
        }
        QuorumStatus status = outcome.value();
        FirstPoll first = firstPoll;
        if (first == null || first.status().leaderEpoch() != status.leaderEpoch()) {
            first = new FirstPoll(status, loop.nowMs());
            firstPoll = first;
        }
        // At least this much time lies between the controller's two reports, whatever the network delay.
        long waitedMs = Math.max(0, askedMs - first.atMs());
        var liveNodes = new LiveNodes(
                metadata.image(), status.voters(), first.status().highWatermark(), heardWithin(status, waitedMs));
        if (waitedMs < maxWaitMs && loop.nowMs() + 2 * PAUSE_MS < deadlineMs && !isComplete(liveNodes)) {
            loop.schedule(PAUSE_MS, this::poll);
        } else if (liveNodes.hasMajority()) {
            result.complete(Outcome.ok(liveNodes));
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

    private static boolean isComplete(LiveNodes liveNodes) {
        return liveNodes.voters().stream().allMatch(liveNodes::isCaughtUp)
                && liveNodes.image().brokers().stream()
                        .filter(RegisteredBroker::isActive)
                        .noneMatch(broker -> liveNodes.isSilent(broker.id()));
    }

    private static Outcome<LiveNodes> noQuorum(String evidence) {
        return Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "The metadata quorum is down or out of reach. " + evidence);
    }
}
