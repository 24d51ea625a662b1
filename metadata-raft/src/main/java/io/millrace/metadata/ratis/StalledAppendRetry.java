package io.millrace.metadata.ratis;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ratis.RaftConfigKeys;
import org.apache.ratis.conf.Parameters;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcFactory;
import org.apache.ratis.protocol.RaftPeerId;
import org.apache.ratis.rpc.RpcFactory;
import org.apache.ratis.rpc.RpcType;
import org.apache.ratis.server.RaftServer;
import org.apache.ratis.server.leader.FollowerInfo;
import org.apache.ratis.server.leader.LeaderState;
import org.apache.ratis.server.leader.LogAppender;
import org.apache.ratis.server.raftlog.RaftLog;

/**
 * Sends entries again when nothing commits. A Ratis leader that misses a follower's response learns nothing from later
 * heartbeats (RATIS-976), so with a bare majority it would wait for ever.
 */
final class StalledAppendRetry {
    private static final String PARAMETER = StalledAppendRetry.class.getName();
    private static final int POLLS_BEFORE_FIRST_RETRY = 3;

    /** The latest for each follower. Ratis adds to it on its own threads. */
    private final Map<RaftPeerId, LogAppender> appenders = new ConcurrentHashMap<>();

    private long term;
    private long commitIndex;
    private long stalledPolls;
    private long pollsBeforeRetry;

    /** Configures a server that is yet to be built to report its log appenders to this object. */
    void install(RaftProperties properties, Parameters parameters) {
        RaftConfigKeys.Rpc.setType(properties, new AppenderTrackingRpcType());
        parameters.put(PARAMETER, this, StalledAppendRetry.class);
    }

    /** Call it at regular intervals, from one thread. Does nothing unless the division leads. */
    void poll(RaftServer.Division division) {
        if (!division.getInfo().isAlive() || !division.getInfo().isLeader()) {
            return;
        }
        RaftLog log = division.getRaftLog();
        long termNow = division.getInfo().getCurrentTerm();
        long committed = log.getLastCommittedIndex();
        if (termNow != term || committed != commitIndex || committed + 1 >= log.getNextIndex()) {
            term = termNow;
            commitIndex = committed;
            stalledPolls = 0;
            pollsBeforeRetry = POLLS_BEFORE_FIRST_RETRY;
        } else if (++stalledPolls >= pollsBeforeRetry) {
            // The followers may only be slow, and duplicates must not make them slower.
            pollsBeforeRetry *= 2;
            appenders.values().stream().filter(LogAppender::isRunning).forEach(this::resend);
        }
    }

    private void resend(LogAppender appender) {
        long firstUnconfirmed = Math.max(commitIndex, appender.getFollower().getMatchIndex()) + 1;
        appender.getFollower().computeNextIndex(next -> Math.min(next, firstUnconfirmed));
        appender.notifyLogAppender();
    }

    /** Ratis's own gRPC transport, so the wire is the same. Ratis instantiates this class from its {@link #name}. */
    static final class AppenderTrackingRpcType implements RpcType {
        @Override
        public String name() {
            return getClass().getName();
        }

        @Override
        public RpcFactory newFactory(Parameters parameters) {
            StalledAppendRetry retry = requireNonNull(parameters.get(PARAMETER, StalledAppendRetry.class));
            return new GrpcFactory(parameters) {
                @Override
                public LogAppender newLogAppender(
                        RaftServer.Division division, LeaderState state, FollowerInfo follower) {
                    LogAppender appender = super.newLogAppender(division, state, follower);
                    retry.appenders.put(follower.getId(), appender);
                    return appender;
                }
            };
        }
    }
}
