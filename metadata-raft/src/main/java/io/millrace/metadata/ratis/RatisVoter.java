package io.millrace.metadata.ratis;

import io.millrace.common.Address;
import io.millrace.metadata.ratis.internal.RatisElections;
import java.util.function.Consumer;
import org.apache.ratis.server.RaftServer;
import org.jspecify.annotations.Nullable;

/** Carries out the decisions of {@link FastElection} on the local Ratis server. */
final class RatisVoter implements FastElection.Voter {
    private final RaftGroupView group;
    private final int nodeId;

    RatisVoter(RaftGroupView group, int nodeId) {
        this.group = group;
        this.nodeId = nodeId;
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
        return division == null ? 0 : RatisElections.lastRpcElapsedMs(division);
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
                RatisElections.clearLeader(division);
            }
        });
    }

    @Override
    public void startElection() {
        whileFollowing(division -> {
            // A leader that is leaving the voters has an id, but no address.
            if (division.getInfo().getLeaderId() == null) {
                RatisElections.startElection(division);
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
