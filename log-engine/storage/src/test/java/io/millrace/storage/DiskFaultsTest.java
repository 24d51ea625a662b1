package io.millrace.storage;

import static io.millrace.storage.Logs.BATCH_BYTES;
import static io.millrace.storage.Logs.fill;
import static io.millrace.storage.Logs.numbered;
import static io.millrace.storage.Logs.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.records.RecordBatch;
import io.millrace.storage.producer.SequenceVerdict;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Random;
import java.util.TreeSet;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A disk that is full, fails or loses power, and what each operation may ask of it. */
class DiskFaultsTest {
    private static final Path DIRECTORY = Path.of("/data");

    private final SimulatedDisk disk = new SimulatedDisk(DIRECTORY);
    private TestStore broker;

    @BeforeEach
    void start() throws IOException {
        broker = new TestStore(disk, DIRECTORY);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 5, 10})
    void aFullDiskRefusesAppendsUntilThereIsRoom(int count) throws IOException {
        PartitionLog log = broker.log();
        fill(log, count);
        RecordBatch batch = Logs.sequenced(1, 0, 0, 1);

        disk.setFull(true);
        assertThatThrownBy(() -> log.appendAsLeader(batch, 9)).hasMessageContaining("No space");
        assertThat(values(log)).isEqualTo(numbered(count));
        assertThat(log.checkSequence(batch).kind()).isEqualTo(SequenceVerdict.Kind.ACCEPT);

        disk.setFull(false);
        fill(log, 2);
        broker.restart();
        assertThat(values(broker.log())).isEqualTo(numbered(count + 2));
        assertThat(broker.log().lastEpoch()).isZero();
    }

    @Test
    void aFullDiskStillAllowsStoppingStartingReadingAndDeleting() throws IOException {
        fill(broker.log(), 25);
        broker.flushAndCheckpoint();
        fill(broker.log(), 10);
        disk.delete(broker.directory().index(0));
        disk.delete(broker.directory().topicIdFile());
        disk.setFull(true);

        broker.restart();
        assertThat(values(broker.log())).isEqualTo(numbered(35));
        broker.store.delete(Logs.PARTITION);
        disk.losePower(new Random(1));
        broker.start();

        assertThat(broker.store.found()).isEmpty();
        assertThat(broker.store.hasLostData()).isFalse();
    }

    @Test
    void damageOnAFullDiskCostsOnlyItsBatchAndIsRepairedOnceThereIsRoom() throws IOException {
        fill(broker.log(), 15);
        broker.stop();
        byte[] bytes = disk.read(broker.directory().segment(10));
        bytes[3 * BATCH_BYTES - 2]++;
        disk.write(broker.directory().segment(10), bytes);
        disk.setFull(true);

        broker.start();

        assertThat(broker.store.hasLostData()).isTrue();
        assertThat(Logs.read(broker.log(), 13, 15, 1000, true)).containsExactly("v013", "v014");
        assertThatThrownBy(() -> Repairs.alone(broker.log())).hasMessageContaining("No space");
        disk.setFull(false);
        assertThat(Repairs.alone(broker.log())).isOne();
        assertThat(values(broker.log())).hasSize(14);
    }

    @Test
    void aFailedSyncIsNeverFollowedByAClaimOfSuccess() throws IOException {
        PartitionLog log = broker.log();
        fill(log, 3);
        disk.setFailsSyncs(true);
        assertThatThrownBy(log.prepareFlush(true)::run)
                .hasMessageContaining(broker.directory().segment(0).toString());
        disk.setFailsSyncs(false);

        assertThatThrownBy(log.prepareFlush(true)::run).hasMessageContaining("earlier sync");
        assertThat(log.flushedOffset()).isZero();
        assertThatThrownBy(broker::stop).isInstanceOf(IOException.class);
        broker.start();
        assertThat(broker.store.cleanShutdownEpoch()).isEqualTo(-1);
    }

    @Test
    void aPowerLossTakesUnflushedDataButNothingFlushedThroughAReopenedFile() throws IOException {
        var ends = new TreeSet<Long>();
        for (int seed = 0; seed < 20; seed++) {
            var partition = new TopicPartition("t", seed);
            fill(broker.log(partition), 3);
            fill(broker.log(), 10 * TestStore.MAX_OPEN_SEGMENTS + 1);
            broker.log(partition).prepareFlush(true).run();
            fill(broker.log(partition), 3);

            disk.losePower(new Random(seed));
            broker.start();
            ends.add(broker.log(partition).endOffset());
        }
        assertThat(ends).startsWith(3L).endsWith(6L);
    }

    @Test
    void anOutdatedCheckpointNeverOutlivesTheTopicIdInTheDirectory() throws IOException {
        broker.store.open(Logs.PARTITION, Logs.OTHER_ID, broker.settings);
        broker.store.checkpoint();
        Path checkpoint = DIRECTORY.resolve("partitions.checkpoint");
        byte[] outdated = disk.read(checkpoint);
        fill(broker.log(), 3);
        broker.flushAndCheckpoint();
        disk.write(checkpoint, outdated);
        disk.sync(checkpoint);

        var random = new Random(1);
        for (int cut = 0; cut < 20; cut++) {
            disk.losePower(random);
            broker.start();
            assertThat(values(broker.log())).isEqualTo(numbered(3));
        }
    }

    @Test
    void creatingRecoveringAndClosingIdlePartitionsSyncsNothingOfTheirs() throws IOException {
        int before = disk.syncCount();
        for (int i = 0; i < 100; i++) {
            fill(broker.log(new TopicPartition("t", i)), i % 2 * 25);
        }
        assertThat(disk.syncCount()).isEqualTo(before);
        broker.stop();

        before = disk.syncCount();
        broker.start();
        broker.store.checkpoint();
        broker.stop();

        assertThat(disk.syncCount() - before)
                .as("taking the marker, and writing it again")
                .isEqualTo(3);
    }
}
