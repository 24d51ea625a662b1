package io.millrace.storage;

import static io.millrace.storage.Cleaning.NEVER;
import static io.millrace.storage.Cleaning.moveStart;
import static io.millrace.storage.Logs.BATCH_BYTES;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.storage.producer.SequenceVerdict.Kind;
import io.millrace.storage.read.Lease;
import io.millrace.storage.read.TimeSearch;
import io.millrace.storage.read.TimedOffset;
import io.millrace.storage.segment.CleanupPolicy;
import io.millrace.storage.segment.EpochEnd;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RetentionTest {
    private static final Path DIRECTORY = Path.of("/data");

    private final SimulatedDisk disk = new SimulatedDisk(DIRECTORY);
    private TestStore broker;

    @BeforeEach
    void start() throws IOException {
        broker = new TestStore(disk, DIRECTORY);
    }

    @Test
    void sizeDropsWholeSegmentsAndKeepsAtLeastTheLimit() throws IOException {
        fill(35);

        assertThat(front().retainedFrom(retention(-1, 15L * BATCH_BYTES))).isEqualTo(20);
        assertThat(front().retainedFrom(retention(-1, 15L * BATCH_BYTES + 1))).isEqualTo(10);
        assertThat(front().retainedFrom(retention(-1, -1))).isZero();
    }

    @Test
    void timeGoesByTimestampsAndStopsAtTheHighWatermark() throws IOException {
        fill(25);
        long ageMs = broker.nowMs - 1000;
        assertThat(front().retainedFrom(retention(ageMs + 7, -1))).isZero();
        assertThat(front().msUntilExpiry(retention(ageMs + 7, -1))).isEqualTo(7);
        assertThat(front().retainedFrom(retention(ageMs, -1))).isEqualTo(25);
        assertThat(front().retainedFrom(new CleanupPolicy(false, 0, 0, true, 0, 0, 0, NEVER)))
                .isZero();

        Logs.fill(broker.log(), 1);
        assertThat(front().retainedFrom(retention(ageMs, -1))).isEqualTo(20);
    }

    @Test
    void recordsWithoutTimestampsKeepTheirAgeThroughRestartsAndCompaction() throws IOException {
        disk.setClock(() -> broker.nowMs);
        for (int restart = 0; restart < 3; restart++) {
            broker.log()
                    .appendAsLeader(
                            Cleaning.keyed(new BatchBuilder(Compression.NONE), -1, "same=1", restart + "=1"), 0);
            Cleaning.commitAndFlush(broker.log());
            broker.nowMs += 1000;
            broker.restart();
        }
        assertThat(front().retainedFrom(retention(2500, -1))).isEqualTo(2);

        var policy = new CleanupPolicy(true, 2500, -1, true, 0, 0, 0, NEVER);
        assertThat(Cleaning.compact(broker.log(), new CompactionGoals(policy, 0, 0), 1 << 20))
                .isTrue();
        broker.restart();
        assertThat(front().retainedFrom(retention(2500, -1))).isEqualTo(2);
    }

    @Test
    void tinySegmentsGrowOnceTheNodeHasTooManyAndShrinkWhenTheyAreGone() throws IOException {
        broker.heapBytes = 20 * 8192;
        broker.restart();
        fill(1000);
        assertThat(broker.directory().segmentOffsets()).hasSize(21);

        moveStart(broker.log(), 1000);
        fill(30);
        assertThat(broker.directory().segmentOffsets()).hasSize(3);
    }

    @Test
    void theSnapshotsOfTinySegmentsWeighLessThanTheirRecords() throws IOException {
        for (int id = 0; id < 2000; id++) {
            broker.log().appendAsLeader(Logs.sequenced(id, 0, 0, 1), 0);
            broker.log().prepareFlush(false).run();
        }
        long bytes = 0;
        for (long offset : broker.directory().snapshotOffsets()) {
            bytes += disk.size(broker.directory().snapshot(offset));
        }
        assertThat(bytes).isLessThan(broker.log().sizeInBytes());

        Cleaning.commitAndFlush(broker.log());
        moveStart(broker.log(), 1995);
        disk.crash();
        broker.start();
        assertThat(broker.log().checkSequence(Logs.sequenced(0, 0, 0, 1)).kind())
                .isEqualTo(Kind.DUPLICATE);
    }

    @Test
    void anEmptiedLogKeepsItsOffsetsEpochsAndProducers() throws IOException {
        broker.log().appendAsLeader(Logs.sequenced(9, 2, 0, 3), 4);
        broker.log().setHighWatermark(3);
        moveStart(broker.log(), 3);
        broker.stop();
        disk.losePower(new Random(1));
        broker.start();

        assertThat(broker.directory().segmentOffsets()).containsExactly(3L);
        assertThat(broker.log().endOfEpoch(4)).isEqualTo(new EpochEnd(4, 3));
        assertThat(broker.log().checkSequence(Logs.sequenced(9, 2, 3, 1)).kind())
                .isEqualTo(Kind.ACCEPT);
        assertThat(broker.log().checkSequence(Logs.sequenced(9, 1, 0, 1)).kind())
                .isEqualTo(Kind.STALE_EPOCH);
        assertThat(front().msUntilExpiry(retention(0, -1))).isEqualTo(NEVER);
    }

    @Test
    void aFullDiskCanBeFreedAndLeasesLast() throws IOException {
        Logs.fill(broker.log(), 25);
        broker.log().setHighWatermark(25);
        disk.setFull(true);
        try (Lease lease = broker.log().read(0, 2, 1 << 20, true)) {
            moveStart(broker.log(), 25);
            assertThat(Logs.values(lease)).isEqualTo(Logs.numbered(2));
        }
        disk.crash();
        broker.start();

        assertThat(broker.directory().segmentOffsets()).containsExactly(25L);
        assertThat(broker.log().startOffset()).isEqualTo(25);
    }

    @Test
    void timeLookupsRespectACutInsideABatch() throws IOException {
        broker.log().appendAsLeader(Logs.timed(Compression.GZIP, 90, 20, 40, 30), 0);
        broker.log().appendAsLeader(Logs.timed(Compression.NONE, 35), 0);
        broker.log().setHighWatermark(5);
        moveStart(broker.log(), 1);

        assertThat(broker.log().searchTime(0, 5).run()).isEqualTo(new TimedOffset(1, 20, 0));
        assertThat(broker.log().searchTime(50, 5).run()).isNull();
        assertThat(broker.log().searchTime(TimeSearch.LARGEST, 5).run()).isEqualTo(new TimedOffset(2, 40, 0));
    }

    @ParameterizedTest
    @ValueSource(strings = {"orders-0/00000000000000000015.start", "partitions.checkpoint"})
    void eitherRecordOfTheLogStartOffsetIsEnough(String file) throws IOException {
        fill(25);
        moveStart(broker.log(), 15);
        broker.stop();
        assertThat(disk.exists(DIRECTORY.resolve(file))).isTrue();
        disk.delete(DIRECTORY.resolve(file));
        broker.start();

        assertThat(broker.log().startOffset()).isEqualTo(15);
        assertThat(broker.log().endOffset()).isEqualTo(25);
        assertThat(broker.store.hasLostData()).isFalse();
    }

    @Test
    void aMissingFirstSegmentIsALossAndNotADeletion() throws IOException {
        fill(25);
        moveStart(broker.log(), 15);
        broker.stop();
        disk.delete(broker.directory().segment(10));
        broker.start();

        assertThat(broker.store.hasLostData()).isTrue();
        assertThat(broker.log().startOffset()).isEqualTo(15);
        assertThat(broker.log().endOffset()).isEqualTo(25);
        assertThat(Repairs.alone(broker.log())).isEqualTo(5);
    }

    @Test
    void aTruncationBelowTheLogStartOffsetEmptiesTheLog() throws IOException {
        fill(25);
        moveStart(broker.log(), 15);
        broker.store.checkpoint();
        broker.log().truncateTo(12);
        fill(3);
        disk.losePower(new Random(1));
        broker.start();

        assertThat(broker.log().startOffset()).isZero();
        assertThat(Logs.values(broker.log())).isEqualTo(Logs.numbered(3));
        assertThat(broker.store.hasLostData()).isFalse();
    }

    private LogStart front() throws IOException {
        return broker.log().logStart();
    }

    private void fill(int count) throws IOException {
        Logs.fill(broker.log(), count);
        Cleaning.commitAndFlush(broker.log());
    }

    private static CleanupPolicy retention(long ms, long bytes) {
        return new CleanupPolicy(true, ms, bytes, false, 0, 0, 0, NEVER);
    }
}
