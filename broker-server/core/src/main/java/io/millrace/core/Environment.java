package io.millrace.core;

import io.millrace.core.link.source.SourceConnector;
import io.millrace.core.peer.PeerTransport;
import io.millrace.core.stats.ThreadStats;
import io.millrace.metadata.proto.BrokerMessage;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.remote.store.ObjectStores;
import io.millrace.replication.LeaderDialers;
import io.millrace.runtime.Dialer;
import io.millrace.runtime.Loop;
import io.millrace.storage.io.Disk;
import io.millrace.storage.io.LogDirPools;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * The threads, disk, clock and network that a broker runs on. A node gives it real ones, a simulation others.
 *
 * @param linkLoop carries heartbeats, so it must not be one of the shards
 * @param io runs whatever may block, and belongs to no one log directory
 * @param unusableDirectories the log directories that could not be locked, and why
 * @param leaderDialers how each shard reaches the leaders that it follows
 * @param peerTransport how this broker calls other brokers
 * @param sources how links reach other clusters
 */
public record Environment(
        List<Loop> shards,
        Loop linkLoop,
        Executor io,
        LogDirPools logDirPools,
        ObjectStores objectStores,
        ThreadStats threadStats,
        Disk disk,
        Map<Path, String> unusableDirectories,
        int maxOpenSegments,
        InstantSource clock,
        Supplier<UUID> newIds,
        Dialer<BrokerMessage, ControllerMessage> controllerDialer,
        LeaderDialers leaderDialers,
        PeerTransport peerTransport,
        SourceConnector sources,
        Consumer<Throwable> onFatal) {}
