package io.millrace.metadata.ratis;

import io.millrace.common.Address;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts a Raft election without waiting for Ratis's election timeout, which is long so that a busy leader is not
 * replaced. There is no need to wait if the leader's port is closed, or if there is no leader. This class only decides
 * when to ask for votes, so it does not affect safety.
 */
final class FastElection {
    /** How long the leader is probed after its stream breaks: a dying process may close streams before its port. */
    static final long SUSPICION_MS = 500;
    /** Time for the other voters to clear their leader too, since until then they refuse to vote. */
    static final long FIRST_TURN_MS = 20;
    /** The gap between two voters' elections. Voters that start at the same time split the vote. */
    static final long TURN_MS = 150;

    private static final Logger LOG = LoggerFactory.getLogger(FastElection.class);

    /** This node's role in the Raft group. */
    interface Voter {
        /** False while this node is the leader, a candidate or not a voter. */
        boolean isFollower();

        @Nullable
        Address leader();

        /** The time since this node last heard from a leader, granted a vote or lost an election. */
        long quietMs();

        /** How many voters start an election before this one, if that leader is gone. */
        int rankAfter(Address leader);

        /** Does nothing if this node follows another leader by now. */
        void clearLeader(Address leader);

        /** Does nothing if this node knows of a leader by now. */
        void startElection();
    }

    private record Wait(long sinceMs, long forMs) {}

    private final Voter voter;
    private final Predicate<Address> isRefused;
    private final LongSupplier clockMs;
    private volatile long suspectUntilMs = Long.MIN_VALUE;
    private @Nullable Wait wait;

    FastElection(Voter voter, Predicate<Address> isRefused, LongSupplier clockMs) {
        this.voter = voter;
        this.isRefused = isRefused;
        this.clockMs = clockMs;
    }

    /** Called on any thread. */
    void onLeaderStreamBroken() {
        suspectUntilMs = clockMs.getAsLong() + SUSPICION_MS;
    }

    /** May block for a probe. Returns whether the next poll should come soon. */
    boolean poll() {
        if (!voter.isFollower()) {
            wait = null;
            return false;
        }
        Address leader = voter.leader();
        if (leader == null) {
            startElectionWhenDue();
            return true;
        }
        wait = null;
        boolean isSuspect = clockMs.getAsLong() < suspectUntilMs;
        if (isSuspect && isRefused.test(leader)) {
            LOG.info("The quorum needs a new leader: {} refuses connections", leader);
            voter.clearLeader(leader);
            wait = new Wait(clockMs.getAsLong(), FIRST_TURN_MS + voter.rankAfter(leader) * TURN_MS);
        }
        return isSuspect;
    }

    private void startElectionWhenDue() {
        long nowMs = clockMs.getAsLong();
        if (wait == null || voter.quietMs() < nowMs - wait.sinceMs()) {
            wait = new Wait(nowMs, ThreadLocalRandom.current().nextLong(TURN_MS, 2 * TURN_MS));
        } else if (nowMs - wait.sinceMs() >= wait.forMs()) {
            wait = null;
            voter.startElection();
        }
    }
}
