package io.millrace.system.simulation;

import io.millrace.core.BrokerCore;
import io.millrace.core.Environment;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.link.KnownVoters;
import io.millrace.metadata.proto.VoterSet;
import io.millrace.storage.SimulatedDisk;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** A host with a disk, on which the production broker is started and stopped. */
final class SimBroker {
    /** Of offsets and of transactional ids. */
    static final long RETENTION_MS = 180_000;

    private static final Path LOG_DIRECTORY = Path.of("/data");
    private static final String PEERS = "peers";
    private static final int MAX_OPEN_SEGMENTS = 3;
    private static final long HAND_OVER_PATIENCE_MS = 4000;

    final int id;
    private final Timeline time;
    private final SimNetwork network;
    private final NodeConfig config;
    private SimulatedDisk disk;
    private UUID directoryId;
    private SimProcess process;
    private BrokerCore core;

    SimBroker(int id, Timeline time, SimNetwork network, long maxLagMs) {
        this.id = id;
        this.time = time;
        this.network = network;
        this.config = configOf(id, maxLagMs);
        replaceDisk();
    }

    static NodeConfig configOf(int id, long maxLagMs) {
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
                LOG_DIRECTORY.toString(),
                "min.insync.replicas",
                "2",
                "log.cleaner.backoff.ms",
                "100",
                "replica.lag.time.max.ms",
                Long.toString(maxLagMs),
                "replica.high.watermark.checkpoint.interval.ms",
                "700"));
        settings.putAll(Map.of(
                "offsets.topic.num.partitions",
                "2",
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
        return NodeConfig.of(settings);
    }

    boolean isRunning() {
        return process != null && process.isAlive();
    }

    boolean isServing() {
        return isRunning() && core.hasStarted();
    }

    BrokerCore core() {
        return core;
    }

    SimProcess process() {
        return process;
    }

    /** Also wakes it, and frees its disk. */
    void start() {
        disk.setFull(false);
        network.plugIn(id);
        if (isRunning()) {
            process.resume();
            return;
        }
        var started = new SimProcess(id, time);
        var environment = new Environment(
                Collections.nCopies(1 + time.random.nextInt(2), started),
                started,
                started.ioPool(),
                disk,
                MAX_OPEN_SEGMENTS,
                () -> Instant.ofEpochMilli(time.nowMs()),
                network.dialer(started),
                shard -> network.dialer(started),
                shard -> network.dialer(started, PEERS),
                time::fail);
        try {
            core = new BrokerCore(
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
        network.listen(process, core::acceptFollower);
        network.serve(process, PEERS, core.transactions()::acceptPeer);
        core.start(Set.of(directoryId), Map.of("PLAINTEXT", SimNetwork.addressOf(id)));
    }

    void kill() {
        if (isRunning()) {
            network.kill(process);
            disk.crash();
        }
    }

    /** Its peers hear nothing, and what it had not synced is damaged. */
    void losePower() {
        network.unplug(id);
        kill();
        disk.losePower(time.random);
    }

    void replaceDisk() {
        kill();
        disk = new SimulatedDisk(LOG_DIRECTORY);
        directoryId = new UUID(id, time.random.nextLong());
    }

    void fillDisk() {
        disk.setFull(true);
    }

    void stop() {
        if (isRunning()) {
            process.resume();
            CompletableFuture<Void> handedOver = core.handOver();
            long deadlineMs = time.nowMs() + HAND_OVER_PATIENCE_MS;
            time.runUntil("the hand-over", () -> handedOver.isDone() || time.nowMs() > deadlineMs);
            time.runUntil("the final flush", core.close()::isDone);
            kill();
        }
    }

    boolean hasFolder(String topic, int partition) {
        return disk.exists(LOG_DIRECTORY.resolve(topic + "-" + partition));
    }

    /** The partition's segments, end to end. */
    byte[] storedBytes(String topic, int partition) {
        Path folder = LOG_DIRECTORY.resolve(topic + "-" + partition);
        if (!disk.exists(folder)) {
            return new byte[0];
        }
        var bytes = new ByteArrayOutputStream();
        try {
            for (String name : new TreeSet<>(disk.list(folder))) {
                if (name.endsWith(".log")) {
                    bytes.write(disk.read(folder.resolve(name)));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return bytes.toByteArray();
    }
}
