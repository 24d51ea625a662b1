package io.millrace.storage;

import static io.millrace.storage.Logs.BATCH_BYTES;
import static io.millrace.storage.Logs.fill;
import static io.millrace.storage.Logs.numbered;
import static io.millrace.storage.Logs.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.segment.CorruptLogException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.slf4j.LoggerFactory;

/** Each test starts with offsets 0 to 24 flushed, in segments 0, 10 and 20. */
class RecoveryTest {
    @TempDir
    Path directory;

    private final ch.qos.logback.classic.Logger logger =
            (ch.qos.logback.classic.Logger) LoggerFactory.getLogger("io.millrace.storage");
    private final ListAppender<ILoggingEvent> logged = new ListAppender<>();
    private TestStore broker;
    private PartitionDirectory partitionDirectory;

    @BeforeEach
    void start() throws IOException {
        logged.start();
        logger.addAppender(logged);
        broker = TestStore.onFiles(directory);
        partitionDirectory = broker.directory();
        fill(broker.log(), 25);
        broker.log().setHighWatermark(24);
        broker.flushAndCheckpoint();
    }

    @AfterEach
    void stop() throws IOException {
        logger.detachAppender(logged);
        broker.close();
    }

    @ParameterizedTest
    @EnumSource(Damage.class)
    void aTornTailIsTrimmedWithTheSegmentsAfterIt(Damage damage) throws IOException {
        fill(broker.log(), 10);
        damage.inflict(partitionDirectory.segment(20), 7 * BATCH_BYTES + 30);

        broker.start();

        assertIntactUpTo(27);
        assertThat(partitionDirectory.segment(20)).hasSize(7L * BATCH_BYTES);
        assertThat(broker.log().flushedOffset()).isEqualTo(25);
        assertThat(broker.log().highWatermark()).isEqualTo(24);
        fill(broker.log(), 3);
        broker.start();
        assertIntactUpTo(30);
    }

    @Test
    void recordsBehindATrimmedBatchNeverReappear() throws IOException {
        fill(broker.log(), 4);
        Damage.flipBit(partitionDirectory.segment(20), 6 * BATCH_BYTES - 2);
        broker.start();
        fill(broker.log(), 1);

        broker.start();

        assertIntactUpTo(26);
    }

    @Test
    void anEmptyLastSegmentAndReservedSpaceAreHarmless() throws IOException {
        fill(broker.log(), 7);
        Files.write(partitionDirectory.segment(20), new byte[500], StandardOpenOption.APPEND);
        Files.createFile(partitionDirectory.segment(32));

        broker.start();
        fill(broker.log(), 1);

        assertIntactUpTo(33);
    }

    @ParameterizedTest
    @EnumSource(Damage.class)
    void damageToFlushedDataIsReportedAndCostsNoLaterSegment(Damage damage) throws IOException {
        broker.stop();
        damage.inflict(partitionDirectory.segment(10), 4 * BATCH_BYTES + 30);
        long damagedSize = Files.size(partitionDirectory.segment(10));
        broker.start();

        assertLost(14, 20, partitionDirectory.segment(10) + " at position " + 4 * BATCH_BYTES);
        assertThat(partitionDirectory.path().resolve("00000000000000000010.0.damaged"))
                .hasSize(damagedSize - 4L * BATCH_BYTES);
    }

    @Test
    void lostOffsetsAreNotUsedAgainWhenTheirEmptyBatchIsLostBeforeACheckpoint() throws IOException {
        broker.stop();
        byte[] kept = Arrays.copyOf(Files.readAllBytes(partitionDirectory.segment(20)), 3 * BATCH_BYTES);
        Files.write(partitionDirectory.segment(20), kept);
        broker.start();
        broker.flushAndCheckpoint();
        assertThat(Repairs.alone(broker.log())).isEqualTo(2);

        Files.write(partitionDirectory.segment(20), kept);
        broker.start();

        assertThat(Repairs.alone(broker.log())).isEqualTo(2);
        assertThat(broker.log().endOffset()).isEqualTo(25);
    }

    @Test
    void aFlippedBitInTheNewestDataIsFoundAfterACleanShutdown() throws IOException {
        broker.stop();
        Damage.flipBit(partitionDirectory.segment(20), 2 * BATCH_BYTES - 2);
        broker.start();
        assertLost(21, 22, partitionDirectory.segment(20) + " at position " + BATCH_BYTES);
    }

    @Test
    void aLogCutBetweenBatchesIsALoss() throws IOException {
        Damage.CUT.inflict(partitionDirectory.segment(20), 3 * BATCH_BYTES);
        broker.start();
        assertLost(23, 25, "ends at position " + 3 * BATCH_BYTES);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 10, 20})
    void aMissingSegmentIsALoss(int baseOffset) throws IOException {
        Files.delete(partitionDirectory.segment(baseOffset));
        broker.start();
        assertLost(
                baseOffset,
                Math.min(25, baseOffset + 10),
                baseOffset == 20 ? "intact only up to 20" : "offsets " + baseOffset);
    }

    @Test
    void aMissingDirectoryIsALoss() throws IOException {
        broker.stop();
        Files.move(partitionDirectory.path(), directory.resolve("elsewhere"));
        broker.start();
        assertLost(0, 25, "is missing");
    }

    @Test
    void anIndexShowsALossWhenTheCheckpointIsGone() throws IOException {
        broker.stop();
        Files.delete(directory.resolve("partitions.checkpoint"));
        Damage.ZEROED.inflict(partitionDirectory.segment(0), BATCH_BYTES);
        broker.start();
        assertLost(1, 10, "at position " + BATCH_BYTES);
    }

    @Test
    void aLossIsRememberedUntilTheControllerKnows() throws IOException {
        Files.delete(partitionDirectory.segment(20));
        broker.start();
        broker.restart();
        assertThat(broker.store.hasLostData()).isTrue();

        broker.store.forgetLostData();
        broker.start();

        assertThat(broker.store.hasLostData()).isFalse();
    }

    @Test
    void aTrimmedTailIsRememberedUntilTheControllerKnows() throws IOException {
        fill(broker.log(), 1);
        Damage.flipBit(partitionDirectory.segment(20), 6 * BATCH_BYTES - 2);
        broker.start();
        broker.restart();
        assertThat(broker.store.hasTrimmedTail()).isTrue();

        broker.store.forgetLostData();
        broker.start();

        assertThat(broker.store.hasTrimmedTail()).isFalse();
    }

    @Test
    void garbageInATrustedSegmentFailsTheReadAndNamesThePlace() throws IOException {
        broker.stop();
        Damage.flipBit(partitionDirectory.segment(0), 3 * BATCH_BYTES + 8);
        broker.start();

        assertThatThrownBy(() -> broker.log().read(3, 25, 0, true))
                .isInstanceOf(CorruptLogException.class)
                .hasMessageContaining(partitionDirectory.segment(0) + " at position " + 3 * BATCH_BYTES);
    }

    @Test
    void garbageMetWhileRebuildingStateLeadsToAFullCheck() throws IOException {
        broker.stop();
        Damage.flipBit(partitionDirectory.segment(0), 3 * BATCH_BYTES + 8);
        for (long offset : partitionDirectory.snapshotOffsets()) {
            Files.delete(partitionDirectory.snapshot(offset));
        }
        broker.start();
        assertLost(3, 3, "at position " + 3 * BATCH_BYTES);
    }

    private void assertIntactUpTo(int endOffset) throws IOException {
        assertThat(values(broker.log())).isEqualTo(numbered(endOffset));
        assertThat(broker.store.hasLostData()).isFalse();
        assertThat(errors()).isEmpty();
    }

    /** A sole replica then lacks these offsets and no other, and goes on at its old end. */
    private void assertLost(int from, int to, String report) throws IOException {
        assertThat(broker.store.hasLostData()).isTrue();
        assertThat(errors()).singleElement().asString().contains(report);
        broker.restart();
        assertThat(Repairs.alone(broker.log())).isEqualTo(to - from);
        fill(broker.log(), 1);
        var expected = new ArrayList<>(numbered(26));
        expected.subList(from, to).clear();
        assertThat(values(broker.log())).isEqualTo(expected);
    }

    private List<String> errors() {
        return logged.list.stream()
                .filter(event -> event.getLevel().equals(Level.ERROR))
                .map(ILoggingEvent::getFormattedMessage)
                .toList();
    }
}
