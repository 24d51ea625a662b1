package io.millrace.core.health;

import static java.util.stream.Collectors.joining;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.QuorumStatus.Member;
import io.millrace.metadata.image.Partition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a node can be stopped or removed. It relies only on nodes that a {@link LivenessCheck} found live.
 */
public final class SafeToStopCheck {
    /**
     * What would become unavailable if the node stopped.
     *
     * @param quorumObjection a sentence on why the quorum needs the node, or null
     */
    public record Verdict(@Nullable String quorumObjection, PartitionSample partitions) {
        public boolean isSafe() {
            return quorumObjection == null && partitions.count() == 0;
        }
    }

    public record Roles(boolean isBroker, boolean isVoter) {}

    private SafeToStopCheck() {}

    /** A failed liveness check counts as an objection, since nothing is then known to be safe. */
    static Outcome<Verdict> ofStopped(int nodeId, Outcome<LiveNodes> liveness) {
        if (!liveness.isOk()) {
            return Outcome.ok(new Verdict(liveness.message(), PartitionSample.NONE));
        }
        LiveNodes liveNodes = liveness.value();
        return rolesOf(nodeId, liveNodes)
                .map(roles -> new Verdict(
                        roles.isVoter()
                                ? shortfall(
                                        nodeId, liveNodes, liveNodes.voters().size())
                                : null,
                        PartitionSample.of(
                                liveNodes.image(),
                                partition -> needs(partition, nodeId, liveNodes),
                                liveNodes::isSilent)));
    }

    /**
     * Refuses unless a broker and a working quorum would be left. Replicas are not considered, since the drain
     * reassigns them. A broker that is unregistered already has no roles.
     */
    static Outcome<Roles> ofRemoved(int nodeId, LiveNodes liveNodes) {
        Outcome<Roles> held = rolesOf(nodeId, liveNodes);
        if (!held.isOk() && liveNodes.image().lastKnownBroker(nodeId) != null) {
            return Outcome.ok(new Roles(false, false));
        }
        return held.flatMap(roles -> {
            String objection = roles.isVoter()
                    ? shortfall(nodeId, liveNodes, liveNodes.voters().size() - 1)
                    : null;
            boolean isLastBroker = roles.isBroker()
                    && liveNodes.image().brokers().stream()
                            .noneMatch(broker -> broker.id() != nodeId && broker.isActive());
            if (objection == null && !isLastBroker) {
                return Outcome.ok(roles);
            }
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST,
                    "Node " + nodeId + " cannot be removed. "
                            + (objection == null ? "No other broker is live." : objection));
        });
    }

    private static Outcome<Roles> rolesOf(int nodeId, LiveNodes liveNodes) {
        var roles = new Roles(liveNodes.image().broker(nodeId) != null, liveNodes.isVoter(nodeId));
        return roles.isBroker() || roles.isVoter()
                ? Outcome.ok(roles)
                : Outcome.refused(
                        ErrorCode.BROKER_ID_NOT_REGISTERED,
                        "Node " + nodeId + " is neither a registered broker nor a voter.");
    }

    /**
     * A replica outside the ISR is needed too while the ISR is below its minimum: it may be the one that is catching
     * up.
     */
    private static boolean needs(Partition partition, int nodeId, LiveNodes liveNodes) {
        return partition.replicas().contains(nodeId)
                && partition.isr().stream()
                                .filter(id -> id != nodeId && !liveNodes.isSilent(id))
                                .count()
                        < Math.max(1, partition.minIsr());
    }

    /** Why the other voters make no majority in a quorum of this size; null if they do. */
    private static @Nullable String shortfall(int nodeId, LiveNodes liveNodes, int quorumSize) {
        List<Member> others = liveNodes.voters().stream()
                .filter(voter -> voter.id() != nodeId)
                .toList();
        if (others.isEmpty()) {
            return "It is the quorum's only voter.";
        }
        long caughtUp = others.stream().filter(liveNodes::isCaughtUp).count();
        int needed = LiveNodes.majorityOf(quorumSize);
        if (caughtUp >= needed) {
            return null;
        }
        String faults = others.stream()
                .filter(voter -> !liveNodes.isCaughtUp(voter))
                .map(voter -> "voter " + voter.id() + (liveNodes.isSilent(voter.id()) ? " is silent" : " is behind"))
                .collect(joining(", "));
        return "A quorum of " + quorumSize + " needs " + needed + " voters, and would have " + caughtUp
                + (faults.isEmpty() ? "." : ": " + faults + ".");
    }
}
