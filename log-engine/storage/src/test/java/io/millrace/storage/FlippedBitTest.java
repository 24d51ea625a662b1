package io.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.storage.io.IoTask;
import io.millrace.storage.segment.CorruptLogException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Damage in flushed segments, which the start does not look at. */
class FlippedBitTest {
    private static final Path DIRECTORY = Path.of("/data");
    private static final int EPOCH_AT = 12;

    private final SimulatedDisk disk = new SimulatedDisk(DIRECTORY);
    private TestStore broker;

    @BeforeEach
    void writeFourSegments() throws IOException {
        broker = new TestStore(disk, DIRECTORY);
        Logs.fill(broker.log(), 35);
        broker.restart();
    }

    @Test
    void noBitOfABatchCanFlipAndBeServed() throws IOException {
        PartitionLog log = broker.log();
        Path segment = broker.directory().segment(10);
        for (int position = 3 * Logs.BATCH_BYTES; position < 4 * Logs.BATCH_BYTES; position++) {
            for (int bit = 0; bit < Byte.SIZE; bit++) {
                disk.flip(segment, position, bit);

                assertThat(Logs.read(log, 10, 35, 10_000, true)).containsExactly("v010", "v011", "v012");
                assertThat(CorruptLogException.damagedSegment(catchThrowable(() -> log.read(13, 35, 10_000, true))))
                        .hasValue(10);

                disk.flip(segment, position, bit);
            }
        }
    }

    @Test
    void theDamagedSegmentIsKeptAndThoseAfterItUntilTheLogIsRefilled() throws IOException {
        disk.flip(broker.directory().segment(10), 70, 0);

        IoTask discardSpares = broker.log().setAsideFrom(10);

        assertThat(setAside()).hasSize(3);
        disk.losePower(new Random(1));
        broker.start();
        assertThat(broker.store.hasLostData()).isFalse();
        assertThat(Logs.values(broker.log())).isEqualTo(Logs.numbered(10));
        discardSpares.run();
        assertThat(setAside()).containsExactly("00000000000000000010.0.damaged");
    }

    @Test
    void damageInTheSegmentOfTheLogStartOffsetEmptiesTheLog() throws IOException {
        broker.log().setHighWatermark(35);
        Cleaning.moveStart(broker.log(), 15);

        broker.log().setAsideFrom(10);

        broker.restart();
        assertThat(broker.log().endOffset()).isZero();
    }

    @Test
    void recoveryKeepsNoEpochThatHasRisenByDamage() throws IOException {
        disk.flip(broker.directory().segment(30), 2 * Logs.BATCH_BYTES + EPOCH_AT + 3, 2);
        disk.delete(broker.directory().index(30));

        broker.start();

        assertThat(broker.store.hasLostData()).isTrue();
        assertThat(broker.log().lastEpoch()).isZero();
        assertThat(broker.log().endOffset()).isEqualTo(35);
    }

    private List<String> setAside() throws IOException {
        return disk.list(broker.directory().path()).stream()
                .filter(name -> name.endsWith(".damaged"))
                .toList();
    }
}
