package io.millrace.metadata.ratis.internal;

import static io.millrace.metadata.ratis.internal.RatisMember.field;

import java.util.concurrent.atomic.AtomicReference;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.leader.LogAppender;
import org.apache.ratis.server.raftlog.RaftLog;

/**
 * Sends entries again when nothing commits. A Ratis leader that misses a follower's reply learns nothing from later
 * heartbeats (RATIS-976), so with a bare majority it would wait for ever. For the thread that makes the rounds.
 */
public final class StalledAppendRetry {
    private static final int FIRST_PATIENCE_ROUNDS = 3;

    private long term;
    private long commitIndex;
    private long stalledRounds;
    private long patienceRounds;

    public void poll(RaftServer.Division division) {
        RaftLog log = division.getRaftLog();
        long termNow = division.getInfo().getCurrentTerm();
        long committed = log.getLastCommittedIndex();
        if (termNow != term || committed != commitIndex || committed + 1 >= log.getNextIndex()) {
            term = termNow;
            commitIndex = committed;
            stalledRounds = 0;
            patienceRounds = FIRST_PATIENCE_ROUNDS;
        } else if (++stalledRounds >= patienceRounds) {
            // The followers may only be slow, and copies must not make them slower.
            patienceRounds *= 2;
            resend(division);
        }
    }

    private void resend(RaftServer.Division division) {
        Object leader = ((AtomicReference<?>) field(field(division, "role"), "leaderState")).get();
        if (leader == null) {
            return;
        }
        for (Object sender : (Iterable<?>) field(leader, "senders")) {
            var appender = (LogAppender) sender;
            long unconfirmed = Math.max(commitIndex, appender.getFollower().getMatchIndex()) + 1;
            appender.getFollower().computeNextIndex(next -> Math.min(next, unconfirmed));
            appender.notifyLogAppender();
        }
    }
}
