package io.millrace.system.simulation;

import io.millrace.core.BrokerServer;
import io.millrace.core.Environment;
import io.millrace.core.link.source.SourceConnector;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.stats.ThreadStats;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.metadata.proto.VoterSet;
import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.ObjectStores;
import io.millrace.remote.store.StoreUrl;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.directory.LogStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A host with a disk, on which the production broker is started and stopped. */
final class SimBroker {
    /** The retention of committed offsets and of transactional ids. */
    static final long RETENTION_MS = 180_000;

    static final long SCRUB_INTERVAL_MS = 8000;

    static final List<NodeConfig> CONFIGS = configsWith(Map.of());
    static final List<NodeConfig> TIERING_CONFIGS = configsWith(storeSettings(false));
    static final List<NodeConfig> BACKUP_CONFIGS = configsWith(storeSettings(true));

    private static final int MAX_OPEN_SEGMENTS = 3;
    private static final long CONTROLLED_SHUTDOWN_TIMEOUT_MS = 4000;

    final int id;
    final SimOldRelease oldRelease;
    private final Timeline time;
    private final SimNetwork network;
    private final NodeConfig config;
    private final Function<StoreUrl, ObjectStore> stores;
    private final Consumer<SimBroker> check;
    private final SourceConnector sources;

    private SimDisks disks;
    private long clockSkewMs;
    private long latestWallClockMs;
    private boolean runsOldRelease;
    private SimProcess process;
    private BrokerServer core;

    /** {@code check} runs after every task of the broker's process. */
    SimBroker(
            NodeConfig config,
            Timeline time,
            SimNetwork network,
            Function<StoreUrl, ObjectStore> stores,
            SourceConnector sources,
            Consumer<SimBroker> check) {
        this.sources = sources;
        this.check = check;
        this.id = config.nodeId();
        this.stores = stores;
        this.time = time;
        this.network = network;
        this.oldRelease = new SimOldRelease(time);
        this.config = config;
        replaceDisk();
    }

    private static List<NodeConfig> configsWith(Map<String, String> more) {
        return IntStream.rangeClosed(1, 4).mapToObj(id -> configOf(id, more)).toList();
    }

    private static Map<String, String> storeSettings(boolean backsUp) {
        return Map.of(
                "remote.log.storage.system.enable", "true",
                "remote.storage.url", SimObjectStore.URL,
                "remote.storage.sweep.interval.ms", "1500",
                "remote.storage.cache.bytes", "30000",
                "log.retention.check.interval.ms", "300",
                "backup.enable", Boolean.toString(backsUp),
                "backup.interval.ms", "500",
                "backup.retention.ms", "4000");
    }

    private static NodeConfig configOf(int id, Map<String, String> more) {
        var settings = new HashMap<>(Map.of(
                "node.id",
                Integer.toString(id),
                "process.roles",
                "broker",
                "listeners",
                "PLAINTEXT://host:" + id,
                "controller.listener.names",
                "CONTROLLER",
                "controller.quorum.voters",
                "101@host:101",
                "log.dirs",
                SimDisks.DIRECTORIES.stream().map(Path::toString).collect(Collectors.joining(",")),
                "min.insync.replicas",
                "2",
                "log.cleaner.backoff.ms",
                "100",
                "replica.lag.time.max.ms",
                Long.toString(SimCluster.MAX_LAG_MS),
                "replica.high.watermark.checkpoint.interval.ms",
                "700"));
        settings.putAll(Map.of(
                "offsets.topic.num.partitions",
                "2",
                "log.scrub.interval.ms",
                Long.toString(SCRUB_INTERVAL_MS),
                "transaction.state.log.num.partitions",
                "2",
                "offsets.retention.minutes",
                Long.toString(RETENTION_MS / 60_000),
                "offsets.retention.check.interval.ms",
                "1000",
                "transactional.id.expiration.ms",
                Long.toString(RETENTION_MS),
                "transaction.remove.expired.transaction.cleanup.interval.ms",
                "1000"));
        settings.putAll(Map.of(
                "group.consumer.min.session.timeout.ms",
                "1000",
                "group.consumer.min.heartbeat.interval.ms",
                "100",
                "group.share.min.session.timeout.ms",
                "1000",
                "group.share.min.heartbeat.interval.ms",
                "100",
                "group.share.min.record.lock.duration.ms",
                "1000",
                "group.share.min.partition.max.record.locks",
                "1"));
        settings.putAll(more);
        return NodeConfig.of(settings);
    }

    boolean isRunning() {
        return process != null && process.isAlive();
    }

    boolean isServing() {
        return isRunning() && core.metadata().hasStarted();
    }

    BrokerServer core() {
        return core;
    }

    SimProcess process() {
        return process;
    }

    SimDisks disks() {
        return disks;
    }

    /** The broker's registration in its own image, or null. */
    RegisteredBroker registration() {
        return isRunning() ? core.metadata().image().broker(id) : null;
    }

    /** The partition's log, or null unless it is open, online and of that topic id. */
    PartitionLog log(TopicPartition name, UUID topicId) {
        LogStore store = core.logDirUsage().store();
        PartitionLog log = store.find(name);
        return log != null && log.belongsTo(topicId) && !store.isOffline(name, topicId) ? log : null;
    }

    void skewClock(long ms) {
        latestWallClockMs = latestWallClockMs();
        clockSkewMs = ms;
    }

    /** The latest time that the wall clock has ever shown. */
    long latestWallClockMs() {
        return Math.max(latestWallClockMs, time.nowMs() + clockSkewMs);
    }

    /** Restarts the broker on the old release, which it keeps until it is healed. */
    void rollBack() {
        kill();
        runsOldRelease = true;
        start();
    }

    /** Starts the broker with the new release, repaired directories and a correct clock. */
    void heal() {
        if (runsOldRelease) {
            kill();
            runsOldRelease = false;
        }
        if (disks.hasFailedDirectory()) {
            kill();
            disks.repair();
        }
        skewClock(0);
        start();
    }

    /** Starts the broker, or resumes it if it is paused or stuck. Also frees a full disk and plugs the host in. */
    void start() {
        disks.disk.setFull(false);
        disks.disk.onWrite(file -> {});
        network.plugIn(id);
        if (isRunning()) {
            process.slowDisk(0);
            core.setStuckShards(0);
            process.resume();
            return;
        }
        var started = new SimProcess(id, time);
        var peerTransport = new SimPeerTransport(time, network, started);
        var environment = new Environment(
                Collections.nCopies(1 + time.random.nextInt(2), started),
                started,
                started.ioPool(),
                (directory, kind) -> started.ioPool(),
                new ObjectStores() {
                    @Override
                    public ObjectStore open(StoreUrl url) {
                        return stores.apply(url);
                    }

                    @Override
                    public Executor poolFor(StoreWork work) {
                        return started.ioPool();
                    }
                },
                new ThreadStats(List.of(), () -> 0),
                disks.disk,
                Map.of(),
                MAX_OPEN_SEGMENTS,
                () -> Instant.ofEpochMilli(Math.max(0, time.nowMs() + clockSkewMs)),
                () -> new UUID(time.random.nextLong(), time.random.nextLong()),
                runsOldRelease ? oldRelease.around(network.dialer(started)) : network.dialer(started),
                (shard, leaderShard) -> network.dialer(started),
                peerTransport,
                sources,
                failure -> onFatal(started, failure));
        try {
            core = new BrokerServer(
                    config,
                    SimCluster.ID,
                    new KnownVoters(
                            SimQuorum.HOSTS.stream().map(SimNetwork::addressOf).toList(),
                            VoterSet.getDefaultInstance(),
                            voters -> {}),
                    environment);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        process = started;
        process.afterEachTask(() -> check.accept(this));
        network.listen(process, core::acceptFollower);
        peerTransport.serve(core.peers());
        core.start(Set.of(disks.id), Map.of("PLAINTEXT", SimNetwork.addressOf(id)));
    }

    /** The one fatal error that is expected: the old release has been rejected by a finalized cluster. */
    private void onFatal(SimProcess failed, Throwable failure) {
        if (runsOldRelease && String.valueOf(failure.getMessage()).contains("broker " + id + " runs release 0.1.0")) {
            time.after(0, () -> {
                if (process == failed) {
                    kill();
                }
            });
        } else {
            time.fail(failure);
        }
    }

    void kill() {
        if (isRunning()) {
            network.kill(process);
            disks.disk.crash();
        }
    }

    /** Cuts the power: no connection is closed, and whatever was not synced may be lost or damaged. */
    void losePower() {
        network.unplug(id);
        kill();
        disks.disk.losePower(time.random);
    }

    void replaceDisk() {
        kill();
        disks = new SimDisks(time.random);
    }

    /** Each write in the directory takes so long by the process's clock, until the next {@link #start}. */
    void slowWrites(Path directory, long ms) {
        disks.disk.onWrite(file -> process.advanceClock(file.startsWith(directory) ? ms : 0));
    }

    void fillDisk() {
        disks.disk.setFull(true);
    }

    void stop() {
        if (isRunning()) {
            process.resume();
            CompletableFuture<Void> shutDown = core.controlledShutdown();
            long deadlineMs = time.nowMs() + CONTROLLED_SHUTDOWN_TIMEOUT_MS;
            time.runUntil("the controlled shutdown", () -> shutDown.isDone() || time.nowMs() > deadlineMs);
            time.runUntil("the final flush", core.close()::isDone);
            kill();
        }
    }

    boolean hasDirectory(String topic, int partition) {
        return !disks.files(new TopicPartition(topic, partition)).isEmpty();
    }

    byte[] storedBytes(String topic, int partition) {
        return disks.storedBytes(new TopicPartition(topic, partition));
    }
}
