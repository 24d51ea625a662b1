package io.millrace.metadata.ratis;

import static io.millrace.metadata.ratis.internal.RatisMember.call;
import static io.millrace.metadata.ratis.internal.RatisMember.field;

import io.millrace.common.Address;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.util.Timestamp;
import org.jspecify.annotations.Nullable;

/** Steers Ratis's elections. Its one public way to start one skips the pre-vote, and so could depose a sound leader. */
final class RatisVoter implements FastElection.Voter {
    private final RaftGroupView group;
    private final int nodeId;

    RatisVoter(RaftGroupView group, int nodeId) {
        this.group = group;
        this.nodeId = nodeId;
    }

    /**
     * Ratis closes without the lock under which it changes roles. So a vote that is under way can start a new timer
     * after the last was stopped, and that thread would never end.
     */
    static void stopElectionTimer(RaftServer.Division closed) {
        synchronized (closed) {
            call(field(closed, "role"), "shutdownFollowerState");
        }
    }

    @Override
    public boolean isFollower() {
        RaftServer.Division division = group.division();
        return division != null && division.getInfo().isFollower() && group.isVoting();
    }

    @Override
    public @Nullable Address leader() {
        return group.leaderAddress();
    }

    @Override
    public long quietMs() {
        RaftServer.Division division = group.division();
        // Ratis reports it only while there is a leader.
        Object state =
                division == null ? null : ((AtomicReference<?>) field(field(division, "role"), "followerState")).get();
        return state == null ? 0 : ((Timestamp) field(state, "lastRpcTime")).elapsedTimeMs();
    }

    @Override
    public int rankAfter(Address leader) {
        return (int) group.voters().entrySet().stream()
                .filter(voter -> voter.getKey() < nodeId && !voter.getValue().equals(leader))
                .count();
    }

    @Override
    public void clearLeader(Address leader) {
        whileFollowing(division -> {
            if (leader.equals(leader())) {
                call(field(division, "state"), "setLeader", null, "a refused connection");
            }
        });
    }

    @Override
    public void startElection() {
        whileFollowing(division -> {
            // A leader that is leaving the voters has an id, but no address.
            if (division.getInfo().getLeaderId() == null) {
                boolean skipsPreVote = false;
                call(division, "changeToCandidate", skipsPreVote);
            }
        });
    }

    private void whileFollowing(Consumer<RaftServer.Division> change) {
        RaftServer.Division division = group.division();
        if (division != null) {
            // The lock under which Ratis changes roles.
            synchronized (division) {
                if (isFollower()) {
                    change.accept(division);
                }
            }
        }
    }
}
