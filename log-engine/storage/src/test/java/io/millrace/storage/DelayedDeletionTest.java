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
        assertThat(disk.list(DIRECTORY.resolve(deletedDirs().get(0)))).anyMatch(name -> name.endsWith("40.log"));

        broker.nowMs += DELAY_MS;
        broker.store.checkpoint();
        assertThat(deletedDirs()).isEmpty();
    }

    @Test
    void aPowerLossAfterALogsDeletionShowsNoLossAndLeavesNothing() throws IOException {
        broker.store.delete(Logs.PARTITION);
        disk.losePower(new Random(1));
        broker.start();

        assertThat(broker.store.hasLostData()).isFalse();
        assertThat(broker.store.found()).isEmpty();
        broker.store.checkpoint();
        assertThat(deletedDirs()).isEmpty();
    }

    @Test
    void aReplicaThatReturnsEndsTheDelay() throws IOException {
        broker.store.delete(Logs.PARTITION);
        Logs.fill(broker.log(), 5);
        broker.store.checkpoint();

        assertThat(deletedDirs()).isEmpty();
    }

    @Test
    void aMoveBackToTheLogDirectoryEndsTheDelay() throws IOException {
        Path other = Path.of("/other");
        var twoDisks = new SimulatedDisk(DIRECTORY, other);
        var node = new TestStore(twoDisks, DIRECTORY, other);
        node.settings = broker.settings;
        Logs.fill(node.log(), 5);
        assertThat(twoDisks.list(DIRECTORY)).contains(Logs.PARTITION.toString());
        node.store.delete(Logs.PARTITION);
        // Makes the other log directory the emptier one.
        node.log(new TopicPartition(Logs.PARTITION.topic(), 1));
        PartitionLog returned = node.log();
        node.store.checkpoint();
        assertThat(twoDisks.list(DIRECTORY)).anyMatch(name -> name.endsWith(".deleted"));

        node.store.moves().moveTo(Logs.PARTITION, returned, DIRECTORY);
        node.store.checkpoint();

        assertThat(twoDisks.list(DIRECTORY)).noneMatch(name -> name.endsWith(".deleted"));
    }

    private List<String> deletedDirs() throws IOException {
        return namesIn(DIRECTORY, ".deleted");
    }

    private List<String> delayedIn(Path directory) throws IOException {
        return namesIn(directory, ".delayed");
    }

    private List<String> namesIn(Path directory, String suffix) throws IOException {
        return disk.list(directory).stream()
                .filter(name -> name.endsWith(suffix))
                .toList();
    }
}
