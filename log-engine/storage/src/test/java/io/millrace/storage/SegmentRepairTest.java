package io.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.storage.producer.SequenceVerdict.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What damage costs a replica, alone and with a peer. */
class SegmentRepairTest {
    private static final Path DIRECTORY = Path.of("/data");

    enum Finder {
        SCRUB,
        RECOVERY,
        RECOVERY_WITHOUT_SIDE_FILES,
        RECOVERY_AFTER_A_KILL
    }

    private interface Injury {
        void inflict() throws IOException;
    }

    private SimulatedDisk disk;
    private TestStore broker;

    /** In the first batch, a segment's last, the first of an epoch, and the log's last. */
    @ParameterizedTest
    @EnumSource
    void aFlipAnywhereCostsASoleReplicaAtMostThatBatch(Finder finder) throws IOException {
        for (int offset : List.of(0, 9, 12, 24)) {
            for (int position = 0; position < Logs.BATCH_BYTES; position++) {
                start();
                for (int next = 0; next < 25; next++) {
                    append(Logs.batch(Logs.valueAt(next)), next / 12);
                }
                int at = offset % 10 * Logs.BATCH_BYTES + position;
                injure(finder, () -> disk.flip(broker.directory().segment(offset / 10 * 10L), at, at % Byte.SIZE));

                long lost = Repairs.alone(broker.log());
                Logs.fill(broker.log(), 1);
                broker.restart();
                var expected = new ArrayList<>(Logs.numbered(26));
                expected.subList(offset, offset + (int) lost).clear();
                assertThat(lost).as("offset %d, position %d", offset, position).isBetween(0L, position <= 16 ? 0L : 1L);
                assertThat(Logs.values(broker.log()))
                        .as("offset %d, position %d", offset, position)
                        .isEqualTo(expected);
                assertThat(broker.log().lastEpoch()).isLessThanOrEqualTo(9);
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void zeroedSectorsCostOnlyTheBatchesInThem(Finder finder) throws IOException {
        start();
        Logs.fill(broker.log(), 25);
        injure(finder, () -> {
            zero(10, Logs.BATCH_BYTES + 40, 3 * Logs.BATCH_BYTES - 60);
            zero(10, 7 * Logs.BATCH_BYTES, 30);
        });

        assertThat(Repairs.alone(broker.log())).isEqualTo(4);
        assertThat(Logs.values(broker.log())).hasSize(21).doesNotContain("v011", "v012", "v013", "v017");
    }

    @ParameterizedTest
    @ValueSource(ints = {9, 40})
    void aBatchInsideAValueIsNotTakenForTheNext(int position) throws IOException {
        start();
        ByteBuffer forged = ByteBuffer.allocate(2 * Logs.BATCH_BYTES);
        for (int offset = 1; offset <= 2; offset++) {
            RecordBatch inner = Logs.batch("fake");
            inner.stamp(offset, 0);
            forged.put(inner.bytes());
        }
        append(
                new BatchBuilder(Compression.NONE)
                        .add(1000, null, forged.array(), List.of())
                        .build(),
                0);
        Logs.fill(broker.log(), 3);
        injure(
                Finder.RECOVERY_WITHOUT_SIDE_FILES,
                () -> disk.flip(broker.directory().segment(0), position, 1));
        Repairs.alone(broker.log());

        assertThat(Logs.read(broker.log(), 1, 4, 1000, true)).containsExactly("v001", "v002", "v003");
    }

    @ParameterizedTest
    @EnumSource
    void noBitOfAMarkerCanFlipAndChangeAnOutcome(Finder finder) throws IOException {
        for (boolean commits : List.of(true, false)) {
            for (int position = 0; position < Marker.BATCH_BYTES; position++) {
                int at = writeTwoTransactions(commits) + position;
                injure(finder, () -> disk.flip(broker.directory().segment(0), at, at % Byte.SIZE));

                assertThat(Repairs.alone(broker.log())).isZero();
                assertThat(committed()).containsExactly(commits ? "first=1" : "second=1");
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aDestroyedMarkerNeitherShowsAnAbortedRecordNorHoldsReadersBack(Finder finder) throws IOException {
        for (boolean commits : List.of(true, false)) {
            int at = writeTwoTransactions(commits);
            injure(finder, () -> zero(0, at, Marker.BATCH_BYTES));
            Repairs.alone(broker.log());

            boolean hasIndex = finder == Finder.SCRUB || finder == Finder.RECOVERY;
            List<String> expected = !commits ? List.of("second=1") : hasIndex ? List.of("first=1") : List.of();
            assertThat(committed()).isEqualTo(expected);
            broker.restart();
            assertThat(committed()).isEqualTo(expected);
        }
    }

    @Test
    void aTransactionWhoseMarkerWentWithTheTailIsAborted() throws IOException {
        int at = writeTwoTransactions(false);
        injure(
                Finder.RECOVERY,
                () -> disk.write(
                        broker.directory().segment(0),
                        Arrays.copyOf(disk.read(broker.directory().segment(0)), at)));

        assertThat(Repairs.alone(broker.log())).isEqualTo(3);
        assertThat(broker.log().endOffset()).isEqualTo(4);
        assertThat(committed()).isEmpty();
    }

    @Test
    void committedReadsWaitForAMarkerThatAPeerMayHave() throws IOException {
        int at = writeTwoTransactions(false);
        PartitionLog peer = copyToPeer().log();
        injure(Finder.RECOVERY_WITHOUT_SIDE_FILES, () -> zero(0, at, Marker.BATCH_BYTES));

        assertThatThrownBy(this::committed).hasMessageContaining("marker may be among its damaged batches");
        assertThat(Repairs.from(peer, broker.log())).isZero();
        assertThat(committed()).containsExactly("second=1");
    }

    @Test
    void aRetryOfADamagedBatchWaitsAndIsThenKnownAsADuplicate() throws IOException {
        start();
        append(Logs.sequenced(1, 0, 0, 1), 0);
        append(Logs.sequenced(2, 0, 0, 1), 0);
        PartitionLog peer = copyToPeer().log();
        injure(Finder.RECOVERY_AFTER_A_KILL, () -> disk.flip(broker.directory().segment(0), 66, 0));
        broker.restart();

        assertThat(broker.log().checkSequence(Logs.sequenced(1, 0, 0, 1)).kind())
                .isEqualTo(Kind.AWAITS_REPAIR);
        assertThat(broker.log().checkSequence(Logs.sequenced(2, 0, 1, 1)).kind())
                .isEqualTo(Kind.ACCEPT);
        Repairs.from(peer, broker.log());
        assertThat(broker.log().checkSequence(Logs.sequenced(1, 0, 0, 1)).kind())
                .isEqualTo(Kind.DUPLICATE);
    }

    @Test
    void twoReplicasLoseOnlyWhatBothHaveLost() throws IOException {
        start();
        Logs.fill(broker.log(), 25);
        TestStore peer = copyToPeer();
        zero(10, Logs.BATCH_BYTES, 3 * Logs.BATCH_BYTES);
        for (int batch : List.of(2, 8)) {
            ((SimulatedDisk) peer.directory().disk())
                    .flip(peer.directory().segment(10), batch * Logs.BATCH_BYTES + 66, 0);
        }
        Repairs.scrub(peer.log());

        assertThat(Repairs.from(peer.log(), broker.log())).isOne();
        Repairs.from(broker.log(), peer.log());
        assertThat(Logs.values(broker.log())).hasSize(24).doesNotContain("v012").isEqualTo(Logs.values(peer.log()));
    }

    @Test
    void aFlipInACommittedBatchThatWasNeverFlushedIsNotTakenForATornWrite() throws IOException {
        start();
        broker.log().setSoleCopy(false);
        Logs.fill(broker.log(), 5);
        broker.log().setHighWatermark(5);
        broker.store.checkpoint();
        injure(Finder.RECOVERY_AFTER_A_KILL, () -> disk.flip(broker.directory().segment(0), Logs.BATCH_BYTES + 66, 3));

        assertThat(broker.log().endOffset()).isEqualTo(5);
        assertThat(broker.log().damage().firstOffset()).isOne();
    }

    @Test
    void aTruncationKeepsTheIntactBatchesOfADamagedSegment() throws IOException {
        start();
        Logs.fill(broker.log(), 9);
        PartitionLog peer = copyToPeer().log();
        injure(Finder.RECOVERY, () -> zero(0, 2 * Logs.BATCH_BYTES, 30));
        broker.log().truncateTo(6);

        assertThat(Repairs.from(peer, broker.log())).isZero();
        assertThat(Logs.values(broker.log())).isEqualTo(Logs.numbered(6));
    }

    @Test
    void aPowerLossAtAnyStepOfARepairLosesNothingMore() throws IOException {
        for (int changes = 0; changes < 30; changes++) {
            start();
            Logs.fill(broker.log(), 25);
            injure(Finder.RECOVERY, () -> zero(20, 2 * Logs.BATCH_BYTES, 30));
            disk.haltAfter(changes);
            try {
                Repairs.alone(broker.log());
            } catch (IOException e) {
                assertThat(e).hasStackTraceContaining("halted");
            }
            disk.losePower(new Random(changes));
            broker.start();
            Repairs.alone(broker.log());

            assertThat(Logs.values(broker.log())).hasSize(24).doesNotContain("v022");
        }
    }

    /** Up to four stretches of zeros, anywhere. */
    @Test
    void whateverIsDamagedAPeerRestoresTheLogByteForByte() throws IOException {
        for (int seed = 0; seed < 500; seed++) {
            var random = new Random(seed);
            start();
            for (int next = 0; next < 35; next++) {
                append(next % 4 == 3 ? Logs.marker(7, 0, next % 8 == 3) : inTransaction(next, "k=" + next), next / 12);
            }
            PartitionLog peer = copyToPeer().log();
            injure(Finder.values()[seed % 3], () -> injureAtRandom(random, random.nextInt(4)));

            assertThat(Repairs.from(peer, broker.log())).as("seed %d", seed).isZero();
            while (broker.log().endOffset() < peer.endOffset()) {
                Cleaning.copy(peer, broker.log(), 1 << 20);
            }
            assertThat(Cleaning.stored(broker.log()))
                    .map(RecordBatch::bytes)
                    .as("seed %d", seed)
                    .isEqualTo(Cleaning.stored(peer).stream()
                            .map(RecordBatch::bytes)
                            .toList());
            assertThat(broker.log().activeProducers()).as("seed %d", seed).isEqualTo(peer.activeProducers());
        }
    }

    private void injureAtRandom(Random random, int extra) throws IOException {
        List<Long> segments = broker.directory().segmentOffsets();
        for (int left = extra; left >= 0; left--) {
            long segment = segments.get(random.nextInt(segments.size()));
            int size = (int) disk.size(broker.directory().segment(segment));
            int position = random.nextInt(size - 64);
            zero(segment, position, Math.min(size - position, 64 + random.nextInt(100)));
        }
    }

    private void start() throws IOException {
        disk = new SimulatedDisk(DIRECTORY);
        broker = new TestStore(disk, DIRECTORY);
        broker.log().setSoleCopy(true);
    }

    private void append(RecordBatch batch, int epoch) throws IOException {
        broker.log().appendAsLeader(batch, epoch);
    }

    /** One producer's, under one epoch, with opposite outcomes. Returns the position of the first marker. */
    private int writeTwoTransactions(boolean firstCommits) throws IOException {
        start();
        append(inTransaction(0, "first=1"), 0);
        int position = (int) broker.log().sizeInBytes();
        append(Logs.marker(7, 0, firstCommits), 0);
        append(inTransaction(1, "second=1"), 0);
        append(Logs.marker(7, 0, !firstCommits), 0);
        return position;
    }

    private static RecordBatch inTransaction(int sequence, String pair) {
        return Cleaning.keyed(
                new BatchBuilder(Compression.NONE)
                        .producer(7, (short) 0, sequence)
                        .transactional(),
                1000,
                pair);
    }

    private List<String> committed() throws IOException {
        Cleaning.commitAndFlush(broker.log());
        assertThat(broker.log().lastStableOffset()).isEqualTo(broker.log().endOffset());
        return List.copyOf(Cleaning.readCommitted(broker.log()).values());
    }

    private TestStore copyToPeer() throws IOException {
        var peer = new TestStore(new SimulatedDisk(DIRECTORY), DIRECTORY);
        while (peer.log().endOffset() < broker.log().endOffset()) {
            Cleaning.copy(broker.log(), peer.log(), 1 << 20);
        }
        return peer;
    }

    private void injure(Finder finder, Injury injury) throws IOException {
        if (finder == Finder.SCRUB) {
            injury.inflict();
            return;
        }
        if (finder == Finder.RECOVERY_AFTER_A_KILL) {
            disk.crash();
        } else {
            broker.stop();
        }
        if (finder == Finder.RECOVERY_WITHOUT_SIDE_FILES) {
            broker.directory().removeSideFiles(0, 0);
        }
        injury.inflict();
        broker.start();
    }

    private void zero(long segment, int position, int bytes) throws IOException {
        Path file = broker.directory().segment(segment);
        byte[] contents = disk.read(file);
        for (int at = position; at < position + bytes; at++) {
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                if ((contents[at] >> bit & 1) == 1) {
                    disk.flip(file, at, bit);
                }
            }
        }
    }
}
