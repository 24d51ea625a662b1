package io.millrace.core.health;

import io.millrace.core.admin.QuorumStatus.Member;
import io.millrace.metadata.image.ClusterImage;
import java.util.List;
import java.util.Set;

/**
 * The result of a {@link LivenessCheck}.
 *
 * @param image shows every change that was made before the check began
 * @param committedEnd the high watermark of the metadata log when the check began
 * @param heard the nodes that the controller has heard from since then
 */
public record LiveNodes(ClusterImage image, List<Member> voters, long committedEnd, Set<Integer> heard) {
    boolean isVoter(int nodeId) {
        return voters.stream().anyMatch(voter -> voter.id() == nodeId);
    }

    public boolean isSilent(int nodeId) {
        return !heard.contains(nodeId);
    }

    public long entriesBehind(Member voter) {
        return Math.max(0, committedEnd - Math.max(0, voter.endOffset()));
    }

    /** Whether the voter is live and has all committed entries, so that it can help to commit a change now. */
    boolean isCaughtUp(Member voter) {
        return !isSilent(voter.id()) && entriesBehind(voter) == 0;
    }

    /** A leader that has lost its majority still answers for a moment, from an image that may be out of date. */
    boolean hasMajority() {
        return voters.stream().filter(voter -> !isSilent(voter.id())).count() >= majorityOf(voters.size());
    }

    static int majorityOf(int voters) {
        return voters / 2 + 1;
    }
}
