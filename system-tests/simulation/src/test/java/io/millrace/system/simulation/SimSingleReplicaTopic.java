package io.millrace.system.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.BrokerServer;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.metadata.image.Topic;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import io.millrace.replication.Acks;
import io.millrace.storage.TopicPartition;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * Writes to a partition with one replica, and damages its log: bits flip, and while the broker is stopped, segments are
 * cut short or deleted. No offset may be used twice, and only the damaged batches may be missing.
 */
final class SimSingleReplicaTopic implements Workload {
    static final String TOPIC = "sole";

    private static final TopicPartition NAME = new TopicPartition(TOPIC, 0);
    private static final FetchLimits LIMITS = new FetchLimits(0, 1, 1 << 20);

    private final SimCluster cluster;
    private final Timeline time;
    private final NavigableMap<Long, String> known = new TreeMap<>();
    private final Set<Long> damaged = new HashSet<>();
    private final Set<Long> readInThisRound = new HashSet<>();
    private List<SimDisks> disks = List.of();
    private long position;
    private int sent;
    private int acknowledged;
    private boolean stopped;

    SimSingleReplicaTopic(SimCluster cluster) {
        this.cluster = cluster;
        this.time = cluster.time;
        // With an fsync for each write, a power cut takes nothing that was acknowledged.
        cluster.createTopic(
                TOPIC,
                List.of(List.of(1 + time.random.nextInt(3))),
                Map.of("segment.bytes", "1024", "flush.messages", "1"));
        tick();
    }

    /** Between two faults of the history, this workload may damage its log. */
    @Override
    public void check() {
        List<SimBroker> holders = cluster.replicasOf(TOPIC, 0);
        SimBroker holder = holders.get(0);
        if (holders.size() > 1 || holder.disks().hasFailedDirectory() || time.random.nextInt(3) > 0) {
            return;
        }
        try {
            if (time.random.nextInt(4) == 0) {
                shortenWhileStopped(holder);
            } else {
                flipBit(holder.disks());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void verify() {
        int before = acknowledged;
        time.runUntil("writes to the sole replica", () -> acknowledged > before);
        stopped = true;
        time.runFor(1000);
        position = 0;
        readInThisRound.clear();
        time.runUntil("a reader getting past the damage", () -> position > known.lastKey());
        assertThat(known.keySet())
                .filteredOn(offset -> !readInThisRound.contains(offset))
                .as("the lost offsets")
                .isSubsetOf(damaged);
    }

    private void flipBit(SimDisks own) throws IOException {
        List<Path> segments = own.segments(NAME);
        if (segments.isEmpty() || !own.isIntact(NAME)) {
            return;
        }
        Path segment = segments.get(time.random.nextInt(segments.size()));
        byte[] bytes = own.disk.read(segment);
        int spot = time.random.nextInt(Math.max(1, bytes.length));
        int start = 0;
        for (RecordBatch batch : RecordBatches.in(ByteBuffer.wrap(bytes))) {
            if (spot >= start && spot < start + batch.sizeInBytes()) {
                noteDamaged(batch);
                own.flip(segment, spot, time.random.nextInt(Byte.SIZE));
            }
            start += batch.sizeInBytes();
        }
    }

    private void shortenWhileStopped(SimBroker holder) throws IOException {
        holder.start();
        // Longer than any recovery here. A stop that cuts it short records no log end, and then nothing can tell a cut.
        time.runFor(200);
        if (!holder.isRunning()) {
            return; // The controller has rejected its release, so it has had no clean shutdown either.
        }
        holder.stop();
        SimDisks own = holder.disks();
        List<Path> segments = own.segments(NAME);
        if (!segments.isEmpty() && own.isIntact(NAME)) {
            Path segment = segments.get(time.random.nextInt(segments.size()));
            byte[] bytes = own.disk.read(segment);
            int kept = time.random.nextBoolean() ? 0 : time.random.nextInt(bytes.length + 1);
            int end = 0;
            for (RecordBatch batch : RecordBatches.in(ByteBuffer.wrap(bytes))) {
                end += batch.sizeInBytes();
                if (end > kept) {
                    noteDamaged(batch);
                }
            }
            own.shorten(segment, kept);
        }
        holder.start();
    }

    private void noteDamaged(RecordBatch batch) {
        forgetIfDiskIsNew();
        damaged.add(batch.baseOffset());
    }

    private void tick() {
        SimBroker leader = cluster.supposedLeader(TOPIC, 0);
        if (leader != null) {
            if (!stopped) {
                write(leader.core());
            }
            read(leader.core());
        }
        time.after(1 + time.random.nextInt(stopped ? 20 : 300), this::tick);
    }

    private void write(BrokerServer core) {
        String value = "sole:" + sent++;
        RecordBatch batch = new BatchBuilder(Compression.NONE)
                .add(time.nowMs(), null, value.getBytes(UTF_8), List.of())
                .build();
        core.produce().append(topic(), 0, batch.bytes(), Acks.ALL, 1500).thenAccept(outcome -> {
            if (outcome.isOk()) {
                acknowledged++;
                expect(outcome.value().baseOffset(), value);
            }
        });
    }

    private void read(BrokerServer core) {
        forgetIfDiskIsNew();
        long from = position;
        core.fetchService()
                .fetch(new FetchPosition(topic(), 0, -1, from, -1, LIMITS.maxBytes()), LIMITS)
                .thenAccept(outcomes -> {
                    if (outcomes.get(0).isOk()) {
                        try (FetchedRecords fetched = outcomes.get(0).value()) {
                            take(from, fetched.records());
                        }
                    }
                });
    }

    private void take(long from, ByteBuffer batches) {
        long next = from;
        for (RecordBatch batch : RecordBatches.in(batches)) {
            time.require(batch.isCrcValid(), () -> "a damaged batch was served at offset " + batch.baseOffset());
            try (RecordCursor records = batch.records()) {
                while (records.next()) {
                    expect(records.offset(), new String(records.toRecord().value(), UTF_8));
                    readInThisRound.add(records.offset());
                }
            }
            next = batch.nextOffset();
        }
        if (position == from) {
            position = next == from && !stopped ? 0 : next;
        }
    }

    private void expect(long offset, String value) {
        forgetIfDiskIsNew();
        String earlier = known.putIfAbsent(offset, value);
        time.require(
                earlier == null || earlier.equals(value),
                () -> "offset " + offset + " was used for both " + earlier + " and " + value);
    }

    /** A broker with a new disk cannot know which offsets the old one used. */
    private void forgetIfDiskIsNew() {
        List<SimDisks> current = cluster.brokers.stream().map(SimBroker::disks).toList();
        if (!current.equals(disks)) {
            disks = current;
            known.clear();
            position = 0;
        }
    }

    private Topic topic() {
        return cluster.quorum.image().topic(TOPIC);
    }
}
