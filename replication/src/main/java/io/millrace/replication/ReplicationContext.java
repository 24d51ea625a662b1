package io.millrace.replication;

import io.millrace.metadata.image.Topic;
import io.millrace.metadata.proto.PartitionNews;
import io.millrace.remote.RemoteStorage;
import io.millrace.storage.directory.LogStore;
import io.millrace.storage.io.LogDirPools;
import java.time.InstantSource;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * What all of a broker's shards share.
 *
 * @param balancerBytesPerSecond the throttle on reassignments that the balancer starts
 * @param moveBytesPerSecond the throttle on moves between log directories
 * @param io runs whatever may block, and belongs to no one log directory
 * @param controller sends a message to the controller, and may lose it
 */
public record ReplicationContext(
        String clusterId,
        int brokerId,
        long maxLagMs,
        Function<Topic, ReplicaSettings> settings,
        Supplier<CleanerLimits> cleanerLimits,
        LongSupplier balancerBytesPerSecond,
        LongSupplier moveBytesPerSecond,
        InstantSource clock,
        LogStore store,
        RemoteStorage remoteStorage,
        Executor io,
        LogDirPools logDirPools,
        Consumer<PartitionNews> controller,
        Consumer<Throwable> onFatal) {}
