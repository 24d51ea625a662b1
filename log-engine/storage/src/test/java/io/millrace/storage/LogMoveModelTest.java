package io.millrace.storage;

import static io.millrace.storage.Logs.PARTITION;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.storage.directory.LogMove;
import io.millrace.storage.producer.SequenceVerdict;
import io.millrace.storage.read.Lease;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/**
 * Moves a log between three log directories while it is written, truncated, compacted and trimmed, and halts the machine
 * at any change to the disk.
 */
class LogMoveModelTest {
    private static final List<Path> DIRECTORIES = List.of(Path.of("/a"), Path.of("/b"), Path.of("/c"));
    private static final long PRODUCER = 7;

    private final SimulatedDisk disk = new SimulatedDisk(DIRECTORIES.toArray(Path[]::new));

    /** By offset. Each has a key of its own, so compaction keeps it. */
    private final NavigableMap<Long, String> written = new TreeMap<>();

    private Random random;
    private TestStore node;
    private PartitionLog log;
    private long flushedEnd;
    private int count;

    @Property(seed = "1", tries = 400, edgeCases = EdgeCasesMode.NONE, shrinking = ShrinkingMode.OFF)
    void aCrashAtAnyStepLeavesOneLogWithAllThatWasPromised(@ForAll long seed) throws IOException {
        new LogMoveModelTest().run(seed);
    }

    private void run(long seed) throws IOException {
        random = new Random(seed);
        node = new TestStore(disk, DIRECTORIES.toArray(Path[]::new));
        log = node.log();
        append(25);
        Cleaning.commitAndFlush(log);
        flushedEnd = log.endOffset();
        for (int round = 0; round < 4; round++) {
            disk.haltAfter(random.nextInt(400));
            try {
                move();
                move();
            } catch (IOException halted) {
                assertThat(halted).hasMessageMatching(".*(has halted|is offline)");
            }
            restartAndVerify();
        }
    }

    /** The steps are those of replication's ReplicaMover. */
    private void move() throws IOException {
        node.store.moves().moveTo(PARTITION, log, DIRECTORIES.get(random.nextInt(DIRECTORIES.size())));
        LogMove move = node.store.moves().of(PARTITION);
        if (move == null) {
            return;
        }
        LogCopy copy = move.logCopy();
        for (int steps = random.nextInt(5); steps > 0; steps--) {
            LogCopy.Step step = copy.prepare(1 + random.nextInt(2000));
            work();
            move.copy(step);
        }
        if (random.nextInt(6) == 0) {
            move.cancel();
            move.cleanUp();
            return;
        }
        assertThat(copy.pauseCompaction()).isTrue();
        LogCopy.Step synced = copy.prepare(Integer.MAX_VALUE);
        append(random.nextInt(12));
        move.copy(synced);
        assertThat(synced.isComplete()).isTrue();
        move.copy(copy.prepareTail(Integer.MAX_VALUE));
        try (Lease held = log.read(log.endOffset() - 1, Long.MAX_VALUE, 1000, true)) {
            List<String> before = Logs.values(held);
            move.switchOver();
            append(random.nextInt(12));
            move.commit();
            move.cleanUp();
            assertThat(Logs.values(held)).isEqualTo(before);
        }
        assertThat(disk.isDirectory(move.target().resolve(PARTITION.toString())))
                .isTrue();
        work();
    }

    private void work() throws IOException {
        append(random.nextInt(8));
        switch (random.nextInt(6)) {
            case 0 -> {
                Cleaning.commitAndFlush(log);
                flushedEnd = log.endOffset();
                node.store.checkpoint();
            }
            case 1 -> {
                long end = Math.max(log.highWatermark(), log.endOffset() - 3);
                written.tailMap(end).clear();
                flushedEnd = Math.min(flushedEnd, end);
                log.truncateTo(end);
            }
            case 2 -> Cleaning.compact(log, new CompactionGoals(Cleaning.COMPACT, 0, 0), 1 << 16);
            case 3 -> {
                long start = (log.startOffset() + log.highWatermark()) / 2;
                written.headMap(start).clear();
                Cleaning.moveStart(log, start);
            }
            default -> {}
        }
    }

    /** A record's sequence number is its offset. Every other one is overwritten, for compaction to remove. */
    private void append(int records) throws IOException {
        for (int i = 0; i < records; i++) {
            long offset = log.endOffset();
            String pair = (count++ % 2 == 0 ? "k" + count : "same") + "=" + count;
            log.appendAsLeader(batchAt(offset, pair), 0);
            if (pair.startsWith("k")) {
                written.put(offset, pair);
            }
        }
    }

    private static RecordBatch batchAt(long offset, String pair) {
        return Cleaning.keyed(
                new BatchBuilder(Compression.NONE).producer(PRODUCER, (short) 0, (int) offset), 1000, pair);
    }

    private void restartAndVerify() throws IOException {
        boolean losesUnflushed = crash();
        if (random.nextInt(3) == 0) {
            losesUnflushed = true;
            startWithoutOneDirectory();
        }
        disk.haltAfter(random.nextInt(20));
        try {
            node.start();
        } catch (IOException halted) {
            assertThat(halted).hasMessageContaining("has halted");
        }
        losesUnflushed |= crash();
        node.start();
        log = node.log();

        expectRecords(losesUnflushed);
        assertThat(log.checkSequence(batchAt(log.endOffset() - 1, "a=1")).kind())
                .isEqualTo(SequenceVerdict.Kind.DUPLICATE);
        LogMove resumed = node.store.moves().of(PARTITION);
        if (resumed != null) {
            resumed.cancel();
            resumed.cleanUp();
        }
        node.store.checkpoint();
        var directories = new ArrayList<String>();
        for (Path directory : DIRECTORIES) {
            disk.list(directory).stream()
                    .filter(name -> disk.isDirectory(directory.resolve(name)))
                    .forEach(directories::add);
        }
        assertThat(directories).containsExactly(PARTITION.toString());
    }

    /** The log is either offline, or the one that counts: what is written to it must be there once all are back. */
    private void startWithoutOneDirectory() throws IOException {
        disk.fail(DIRECTORIES.get(random.nextInt(DIRECTORIES.size())));
        node.start();
        node.store.expect(PARTITION, Logs.TOPIC_ID);
        if (!node.store.isOffline(PARTITION, Logs.TOPIC_ID)) {
            log = node.log();
            expectRecords(true);
            append(3);
            Cleaning.commitAndFlush(log);
            flushedEnd = log.endOffset();
        }
        disk.crash();
        disk.repair(random);
    }

    private void expectRecords(boolean losesUnflushed) throws IOException {
        assertThat(log.endOffset()).isGreaterThanOrEqualTo(flushedEnd);
        assertThat(log.damage().exists()).isFalse();
        if (losesUnflushed) {
            written.tailMap(log.endOffset()).clear();
        }
        Cleaning.commitAndFlush(log);
        flushedEnd = log.endOffset();
        assertThat(Cleaning.readCommitted(log).entrySet()).containsAll(written.entrySet());
    }

    /** Returns whether the power was lost. */
    private boolean crash() {
        boolean losesPower = random.nextBoolean();
        if (losesPower) {
            disk.losePower(random);
        } else {
            disk.crash();
        }
        return losesPower;
    }
}
