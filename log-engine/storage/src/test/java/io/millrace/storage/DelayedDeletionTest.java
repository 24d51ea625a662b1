package io.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.storage.segment.LogSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DelayedDeletionTest {
    private static final Path DIRECTORY = Path.of("/data");
    private static final long DELAY_MS = 60_000;

    private final SimulatedDisk disk = new SimulatedDisk(DIRECTORY);
    private TestStore broker;

    @BeforeEach
    void dropTwoSegments() throws IOException {
        broker = new TestStore(disk, DIRECTORY);
        broker.settings = new LogSettings(10 * Logs.BATCH_BYTES, Long.MAX_VALUE, 0, 150, Long.MAX_VALUE, DELAY_MS);
        Logs.fill(broker.log(), 45);
        Cleaning.commitAndFlush(broker.log());
        Cleaning.moveStart(broker.log(), 20);
        broker.store.checkpoint();
    }

    @Test
    void segmentsStayForTheDelay() throws IOException {
        broker.nowMs += DELAY_MS - 1;
        broker.store.checkpoint();
        assertThat(delayedIn(broker.directory().path())).hasSize(2);

        broker.nowMs++;
        broker.store.checkpoint();
        assertThat(delayedIn(broker.directory().path())).isEmpty();
    }

    @Test
    void nothingWaitsOnAFullDisk() throws IOException {
        disk.setFull(true);
        broker.store.checkpoint();
        assertThat(delayedIn(broker.directory().path())).isEmpty();

        Cleaning.moveStart(broker.log(), 30);
        assertThat(delayedIn(broker.directory().path())).isEmpty();
        assertThat(broker.directory().segmentOffsets()).containsExactly(30L, 40L);
    }

    @Test
    void aStopAndRecoveryBothDeleteWhatWaits() throws IOException {
        disk.crash();
        broker.start();
        assertThat(delayedIn(broker.directory().path())).isEmpty();

        Cleaning.commitAndFlush(broker.log());
        Cleaning.moveStart(broker.log(), 30);
        assertThat(delayedIn(broker.directory().path())).hasSize(1);
        broker.stop();
        assertThat(delayedIn(broker.directory().path())).isEmpty();
    }

    @Test
    void aDeletedLogStaysForTheDelay() throws IOException {
        broker.store.delete(Logs.PARTITION);
        broker.store.checkpoint();
        assertThat(disk.list(DIRECTORY.resolve(delayedIn(DIRECTORY).get(0)))).anyMatch(name -> name.endsWith("40.log"));

        broker.nowMs += DELAY_MS;
        broker.store.checkpoint();
        assertThat(delayedIn(DIRECTORY)).isEmpty();
    }

    @Test
    void aPowerLossAfterALogsDeletionShowsNoLossAndLeavesNothing() throws IOException {
        broker.store.delete(Logs.PARTITION);
        disk.losePower(new Random(1));
        broker.start();

        assertThat(broker.store.hasLostData()).isFalse();
        assertThat(broker.store.found()).isEmpty();
        assertThat(delayedIn(DIRECTORY)).isEmpty();
    }

    private List<String> delayedIn(Path directory) throws IOException {
        return disk.list(directory).stream()
                .filter(name -> name.endsWith(".delayed"))
                .toList();
    }
}
