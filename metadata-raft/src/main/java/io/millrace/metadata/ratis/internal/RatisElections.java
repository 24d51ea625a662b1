package io.millrace.metadata.ratis.internal;

import java.util.concurrent.atomic.AtomicReference;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.util.Timestamp;
import org.jspecify.annotations.Nullable;

/**
 * The parts of Ratis's leader election that have no public API. The one public way to start an election skips the
 * pre-vote, and so could depose a healthy leader.
 */
public final class RatisElections {
    private RatisElections() {}

    /**
     * The time since a follower last heard from a leader, granted a vote or lost an election; 0 in any other role.
     * {@code DivisionInfo} reports it only while a leader is known.
     */
    public static long lastRpcElapsedMs(RaftServer.Division division) {
        Thread timer = electionTimer(division);
        return timer == null ? 0 : ((Timestamp) RatisMember.LAST_RPC_TIME.get(timer)).elapsedTimeMs();
    }

    /** The caller holds the division's monitor, under which Ratis changes roles. */
    public static void clearLeader(RaftServer.Division division) {
        RatisMember.SET_LEADER.invoke(RatisMember.SERVER_STATE.get(division), null, "a refused connection");
    }

    /** Starts with the pre-vote. The caller holds the division's monitor. */
    public static void startElection(RaftServer.Division division) {
        boolean skipsPreVote = false;
        RatisMember.CHANGE_TO_CANDIDATE.invoke(division, skipsPreVote);
    }

    /**
     * Ratis closes a division without the monitor under which it changes roles. So a vote in progress can start a new
     * election timer after the last one was stopped, and that thread would never end.
     */
    public static void stopElectionTimer(RaftServer.Division closed) {
        synchronized (closed) {
            RatisMember.SHUTDOWN_FOLLOWER_STATE.invoke(RatisMember.SERVER_ROLE.get(closed));
        }
    }

    /** Ratis's {@code FollowerState}, which exists only on a follower. */
    private static @Nullable Thread electionTimer(RaftServer.Division division) {
        var state = (AtomicReference<?>) RatisMember.FOLLOWER_STATE.get(RatisMember.SERVER_ROLE.get(division));
        return (Thread) state.get();
    }
}
