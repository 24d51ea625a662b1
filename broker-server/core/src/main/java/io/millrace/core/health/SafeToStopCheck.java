package io.millrace.core.health;

import static java.util.stream.Collectors.joining;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.QuorumStatus.Member;
import io.millrace.metadata.image.Partition;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Whether the cluster can do without a node, for a while or for good. It counts only on nodes that have just answered. */
public final class SafeToStopCheck {
    /**
     * What cannot spare a node.
     *
     * @param quorumObjection a sentence
     */
    public record Verdict(@Nullable String quorumObjection, PartitionSample partitions) {
        public boolean isSafe() {
            return quorumObjection == null && partitions.count() == 0;
        }
    }

    public record Roles(boolean isBroker, boolean isVoter) {}

    private SafeToStopCheck() {}

    /** What is not known is not safe, so a roll call that failed is an objection. */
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

    /** Refuses unless a broker and a working quorum would be left. Its replicas are the drain's to judge. A broker that has been removed has no roles. */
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

    /** A replica that is out of sync is needed too while the others are too few: it may be the one that is catching up. */
    private static boolean needs(Partition partition, int nodeId, LiveNodes liveNodes) {
        return partition.replicas().contains(nodeId)
                && partition.isr().stream()
                                .filter(id -> id != nodeId && !liveNodes.isSilent(id))
                                .count()
                        < Math.max(1, partition.minIsr());
    }

    /** Null if the other voters make a majority in a quorum of that size. */
    private static @Nullable String shortfall(int nodeId, LiveNodes liveNodes, int quorumSize) {
        List<Member> others = liveNodes.voters().stream()
                .filter(voter -> voter.id() != nodeId)
                .toList();
        if (others.isEmpty()) {
            return "It is the quorum's only voter.";
        }
        long sound = others.stream().filter(liveNodes::isCaughtUp).count();
        int needed = LiveNodes.majorityOf(quorumSize);
        if (sound >= needed) {
            return null;
        }
        String faults = others.stream()
                .filter(voter -> !liveNodes.isCaughtUp(voter))
                .map(voter -> "voter " + voter.id() + (liveNodes.isSilent(voter.id()) ? " is silent" : " is behind"))
                .collect(joining(", "));
        return "A quorum of " + quorumSize + " needs " + needed + " voters, and would have " + sound
                + (faults.isEmpty() ? "." : ": " + faults + ".");
    }
}
