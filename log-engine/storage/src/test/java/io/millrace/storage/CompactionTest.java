package io.millrace.storage;

import static io.millrace.storage.Cleaning.COMPACT;
import static io.millrace.storage.Cleaning.KEEP_TOMBSTONES_MS;
import static io.millrace.storage.Cleaning.NEVER;
import static io.millrace.storage.Cleaning.readCommitted;
import static io.millrace.storage.Cleaning.stored;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.producer.SequenceVerdict;
import io.millrace.storage.read.Lease;
import io.millrace.storage.read.TimeSearch;
import io.millrace.storage.read.TimedOffset;
import io.millrace.storage.segment.CleanupPolicy;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CompactionTest {
    private static final Path DIRECTORY = Path.of("/data");

    private final SimulatedDisk disk = new SimulatedDisk(DIRECTORY);
    private TestStore broker;
    private CleanupPolicy policy = COMPACT;
    private long purgeOffset = Long.MAX_VALUE;

    @BeforeEach
    void start() throws IOException {
        broker = new TestStore(disk, DIRECTORY);
    }

    @Test
    void segmentsMergeAndRemovedBatchesBecomeOneGapForEachEpoch() throws IOException {
        for (int epoch : new int[] {0, 0, 0, 2, 2, 2}) {
            broker.log().appendAsLeader(batch("a=" + epoch), epoch);
            roll();
        }

        assertThat(compact()).isTrue();

        assertThat(stored(broker.log()))
                .extracting(each -> each.baseOffset() + "-" + each.lastOffset() + "@" + each.leaderEpoch()
                        + (each.isGap() ? " gap" : ""))
                .containsExactly("0-2@0 gap", "3-4@2 gap", "5-5@2");
        assertThat(broker.directory().segmentOffsets()).containsExactly(0L, 6L);
        assertThat(broker.log().compactor().msUntilDue(goals())).isEqualTo(NEVER);
    }

    @Test
    void aTombstoneGoesOnlyAfterItsTimeAndOnceEveryReplicaIsPastIt() throws IOException {
        write("a=1", "b=1", "a");
        compact();
        broker.nowMs += KEEP_TOMBSTONES_MS - 1;
        broker.restart();
        assertThat(broker.log().compactor().msUntilDue(goals())).isEqualTo(1);

        broker.nowMs++;
        purgeOffset = 2;
        assertThat(compact()).isFalse();
        write("c=1");
        assertThat(compact()).isTrue();
        assertThat(readCommitted(broker.log()).values()).containsExactly("b=1", "a", "c=1");

        purgeOffset = 3;
        assertThat(compact()).isTrue();
        assertThat(readCommitted(broker.log()).values()).containsExactly("b=1", "c=1");
        assertThat(compact()).isFalse();
    }

    @Test
    void aMarkerOutlastsItsRecordsAndWaitsForEveryReplica() throws IOException {
        append(Cleaning.keyed(
                new BatchBuilder(Compression.NONE).producer(1, (short) 0, 0).transactional(), 5, "a=1"));
        append(Logs.marker(1, 1, false));
        append(Logs.marker(1, 2, false));
        broker.nowMs += KEEP_TOMBSTONES_MS;
        for (int pass = 0; pass < 2; pass++) {
            assertThat(markersAfterAPass()).containsExactly(1L, 2L);
        }

        broker.nowMs += KEEP_TOMBSTONES_MS;
        purgeOffset = 1;
        assertThat(markersAfterAPass()).containsExactly(1L, 2L);
        purgeOffset = 3;
        assertThat(markersAfterAPass()).as("the last one fences").containsExactly(2L);
    }

    @Test
    void nothingIsCompactedBeyondAnOpenTransaction() throws IOException {
        write("a=1");
        append(Cleaning.keyed(
                new BatchBuilder(Compression.NONE).producer(1, (short) 0, 0).transactional(), 5, "b=1"));
        write("a=2");

        compact();

        assertThat(readCommitted(broker.log())).isEqualTo(Map.of(0L, "a=1"));
    }

    @Test
    void aProducersHeadersStaySoThatAReplayKnowsIt() throws IOException {
        RecordBatch sent = Cleaning.keyed(new BatchBuilder(Compression.LZ4).producer(7, (short) 0, 0), 5, "a=1", "a=2");
        append(sent);
        write("a=3");
        compact();
        broker.stop();
        broker.directory().removeSideFiles(0, 0);
        broker.start();

        assertThat(stored(broker.log()).get(0).recordCount()).isZero();
        assertThat(broker.log().checkSequence(sent).kind()).isEqualTo(SequenceVerdict.Kind.DUPLICATE);
    }

    @Test
    void keysThatDoNotFitTakeSeveralPassesWhateverTheDirtyRatio() throws IOException {
        broker.settings = Logs.ONE_SEGMENT;
        write(IntStream.range(0, 200).mapToObj(n -> "k" + n % 100 + "=" + n).toArray(String[]::new));
        policy = new CleanupPolicy(false, -1, -1, true, 0, 0.9, 0, NEVER);

        int passes = 0;
        while (Cleaning.compact(broker.log(), goals(), 1024)) {
            passes++;
        }

        assertThat(passes).isEqualTo(10);
        assertThat(readCommitted(broker.log()).keySet())
                .containsExactlyElementsOf(LongStream.range(100, 200).boxed().toList());
    }

    @Test
    void theOffsetMapGrowsToItsLimitAndNoFurther() {
        var keys = new OffsetMap(1 << 20);
        int count = 0;
        while (keys.put(ByteBuffer.allocate(4).putInt(0, count), count)) {
            count++;
        }

        assertThat(count).isBetween((1 << 20) / 48, (1 << 20) / 36);
        assertThat(IntStream.range(0, count))
                .allMatch(n -> keys.get(ByteBuffer.allocate(4).putInt(0, n)) == n);
        assertThat(keys.get(ByteBuffer.allocate(5))).isEqualTo(-1);
    }

    @Test
    void theDirtyRatioYieldsToTheMaximumLagWhichAlsoRollsAnIdleLog() throws IOException {
        write("a=1", "b=1", "c=1", "d=1", "e=1", "f=1");
        compact();
        policy = new CleanupPolicy(false, -1, -1, true, 0, 0.9, 0, 500);
        write("a=2");
        append(batch("b=2"));
        assertThat(broker.log().compactor().msUntilDue(goals())).isEqualTo(500);

        broker.nowMs += 500;
        assertThat(compact()).isTrue();
        assertThat(readCommitted(broker.log())).doesNotContainKeys(0L, 1L);
    }

    @Test
    void theMinimumLagProtectsYoungRecords() throws IOException {
        policy = new CleanupPolicy(false, -1, -1, true, 0, 0, 500, NEVER);
        write("a=1", "a=2");
        assertThat(broker.log().compactor().msUntilDue(goals())).isEqualTo(500);

        broker.nowMs += 500;
        write("a=3");
        compact();
        assertThat(readCommitted(broker.log()).values()).containsExactly("a=2", "a=3");
    }

    @Test
    void aPassIsCancelledAfterATruncationADeletionOrAFallOfThePurgeOffset() throws IOException {
        List<IoTask> events = List.of(
                () -> broker.log().truncateTo(broker.log().endOffset() - 1),
                () -> purgeOffset = 0,
                () -> Cleaning.moveStart(broker.log(), 1));
        write("a=1");
        compact();
        for (IoTask event : events) {
            write("a=2", "a=3");
            write("a=4");
            Compaction pass = broker.log().compactor().begin(goals(), 1024);
            pass.draft(Long.MAX_VALUE);
            event.run();

            assertThat(pass.install(purgeOffset)).isNull();
            pass.close();
            assertThat(disk.exists(broker.directory().compactionDraft())).isFalse();
        }
    }

    @Test
    void aFullDiskFailsThePassAndHarmsNothing() throws IOException {
        write("a=1", "a=2");
        disk.setFull(true);
        assertThatThrownBy(this::compact).hasMessageContaining("No space left");
        assertThat(readCommitted(broker.log()).values()).containsExactly("a=1", "a=2");

        disk.setFull(false);
        compact();
        assertThat(readCommitted(broker.log()).values()).containsExactly("a=2");
    }

    @Test
    void aReadAfterABatchsLastSurvivorReturnsTheNextRecord() throws IOException {
        write("a=1", "b=1", "c=1");
        write("b=2");
        write("c=2", "b=3");
        compact();

        try (Lease lease = broker.log().readRecords(1, Long.MAX_VALUE, 1, true, 0)) {
            assertThat(Logs.values(lease)).containsExactly("2", "3");
        }
    }

    @Test
    void timeLookupsPassOverRemovedRecords() throws IOException {
        for (long timestamp : new long[] {900, 100, 300}) {
            append(Cleaning.keyed(new BatchBuilder(Compression.NONE), timestamp, timestamp == 300 ? "b=1" : "a=1"));
        }
        roll();
        compact();

        assertThat(broker.log().searchTime(200, 9).run()).isEqualTo(new TimedOffset(2, 300, 0));
        assertThat(broker.log().searchTime(TimeSearch.LARGEST, 9).run()).isEqualTo(new TimedOffset(2, 300, 0));
    }

    private List<Long> markersAfterAPass() throws IOException {
        write("tick=1");
        assertThat(compact()).isTrue();
        return stored(broker.log()).stream()
                .filter(RecordBatch::isControl)
                .map(RecordBatch::baseOffset)
                .toList();
    }

    private RecordBatch batch(String... pairs) {
        return Cleaning.keyed(new BatchBuilder(Compression.NONE), broker.nowMs, pairs);
    }

    private void write(String... pairs) throws IOException {
        append(batch(pairs));
        roll();
    }

    private void append(RecordBatch batch) throws IOException {
        broker.log().appendAsLeader(batch, 0);
        Cleaning.commitAndFlush(broker.log());
    }

    private void roll() throws IOException {
        broker.log().roll();
        Cleaning.commitAndFlush(broker.log());
    }

    private CompactionGoals goals() {
        return new CompactionGoals(policy, 0, purgeOffset);
    }

    private boolean compact() throws IOException {
        return Cleaning.compact(broker.log(), goals(), 1 << 20);
    }
}
