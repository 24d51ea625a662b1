package io.millrace.metadata.ratis;

import io.millrace.common.Address;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has a voter stand for election without waiting out Ratis's time-out, which is long so that a busy leader keeps its
 * place. There is no need to wait if the leader's port is closed, or if there is no leader. It only decides when to ask
 * for votes, so it has no bearing on safety.
 */
final class FastElection {
    /** A process that dies may close its streams before its port. */
    static final long SUSPICION_MS = 500;
    /** For the others to forget the leader too, since they would vote for nobody else. */
    static final long FIRST_TURN_MS = 20;
    /** Voters that stand at the same time split the vote. */
    static final long TURN_MS = 150;

    private static final Logger LOG = LoggerFactory.getLogger(FastElection.class);

    /** This node in the quorum. */
    interface Voter {
        /** False while it leads, asks for votes or has no vote. */
        boolean isFollower();

        @Nullable
        Address leader();

        /** Since it last heard a leader, gave a vote or lost an election. */
        long quietMs();

        /** How many voters have their turn before it, if that leader is gone. */
        int rankAfter(Address leader);

        /** Does nothing if it has come to follow another. */
        void clearLeader(Address leader);

        /** Does nothing if it has come to know of a leader. */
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

    /** May block for a probe. Returns whether the next round should come soon. */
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
