package io.millrace.metadata.ratis;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.ratis.conf.RaftProperties;
import org.apache.ratis.grpc.GrpcConfigKeys;
import org.apache.ratis.server.RaftServerConfigKeys;
import org.apache.ratis.util.SizeInBytes;
import org.apache.ratis.util.TimeDuration;

/** Overrides the defaults of Ratis that do not suit a small log whose leader must be replaced within a second. */
final class RatisTuning {
    /** A larger entry would fail, and depose the leader. */
    static final int MAX_ENTRY_BYTES = 4 << 20;

    private RatisTuning() {}

    static RaftProperties properties(QuorumSettings settings, Path directory) {
        var properties = new RaftProperties();
        RaftServerConfigKeys.setStorageDir(properties, List.of(directory.toFile()));
        if (!settings.bind().host().isEmpty()) {
            GrpcConfigKeys.Server.setHost(properties, settings.bind().host());
        }
        GrpcConfigKeys.Server.setPort(properties, settings.bind().port());
        // SecureRaftChannels replaces one channel for entries and one for heartbeats. Any other would lack TLS.
        GrpcConfigKeys.Server.setStubPoolSize(properties, 1);
        GrpcConfigKeys.Server.setHeartbeatChannel(properties, true);
        tuneElections(properties, settings.leaderTimeoutMs());
        tuneLog(properties, settings.snapshotEntries());
        return properties;
    }

    /** The first election's timeouts also bound the wait for votes, so very short ones suit only a sole voter. */
    static void tuneFirstElection(RaftProperties properties, boolean alone) {
        // Ratis reads both whenever it needs them, so the maximum must never be below the minimum.
        RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMin(properties, millis(1));
        RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMax(properties, millis(alone ? 2 : 300));
        RaftServerConfigKeys.Rpc.setFirstElectionTimeoutMin(properties, millis(alone ? 1 : 150));
    }

    private static void tuneElections(RaftProperties properties, long leaderTimeoutMs) {
        // These apply only to a leader that is frozen or unreachable: see FastElection.
        RaftServerConfigKeys.Rpc.setTimeoutMin(properties, millis(leaderTimeoutMs));
        RaftServerConfigKeys.Rpc.setTimeoutMax(properties, millis(leaderTimeoutMs * 4 / 3));
        // A leader that lost its majority would otherwise stay out of elections for ten seconds. This is also the
        // longest JVM pause after which a leader keeps its leadership.
        RaftServerConfigKeys.LeaderElection.setLeaderStepDownWaitTime(
                properties, millis(Math.max(1000, leaderTimeoutMs)));
        // A long pause would otherwise close the server and leave the process running.
        RaftServerConfigKeys.setCloseThreshold(properties, TimeDuration.valueOf(3650, TimeUnit.DAYS));
        RaftServerConfigKeys.setStagingTimeout(properties, millis(30_000));
        RaftServerConfigKeys.Log.Appender.setRetryPolicy(properties, "1ms,10,100ms,100000000");
    }

    private static void tuneLog(RaftProperties properties, long snapshotEntries) {
        int entryWithHeader = MAX_ENTRY_BYTES + (16 << 10);
        RaftServerConfigKeys.Log.Appender.setBufferByteLimit(properties, SizeInBytes.valueOf(entryWithHeader));
        RaftServerConfigKeys.Log.setWriteBufferSize(properties, SizeInBytes.valueOf(entryWithHeader + 1024L));
        RaftServerConfigKeys.Log.setSegmentSizeMax(properties, SizeInBytes.valueOf("1MB"));
        RaftServerConfigKeys.Log.setPreallocatedSize(properties, SizeInBytes.valueOf("1MB"));
        RaftServerConfigKeys.Snapshot.setAutoTriggerEnabled(properties, true);
        RaftServerConfigKeys.Snapshot.setAutoTriggerThreshold(properties, snapshotEntries);
        RaftServerConfigKeys.Snapshot.setRetentionFileNum(properties, 2);
        // A dead voter would otherwise block purging.
        RaftServerConfigKeys.Log.setPurgeUptoSnapshotIndex(properties, true);
        RaftServerConfigKeys.Log.setPurgeGap(properties, 1);
    }

    private static TimeDuration millis(long millis) {
        return TimeDuration.valueOf(millis, TimeUnit.MILLISECONDS);
    }
}
