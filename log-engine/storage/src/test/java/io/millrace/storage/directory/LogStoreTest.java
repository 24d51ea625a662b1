package io.millrace.storage.directory;

import static io.millrace.storage.Logs.OTHER_ID;
import static io.millrace.storage.Logs.PARTITION;
import static io.millrace.storage.Logs.TOPIC_ID;
import static io.millrace.storage.Logs.fill;
import static io.millrace.storage.Logs.numbered;
import static io.millrace.storage.Logs.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.storage.Logs;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.TestStore;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.AppendMethod;
import io.millrace.storage.io.LocalDisk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LogStoreTest {
    @TempDir
    Path first;

    @TempDir
    Path second;

    private TestStore broker;

    @BeforeEach
    void start() throws IOException {
        broker = TestStore.onFiles(first, second);
    }

    @AfterEach
    void stop() throws IOException {
        broker.close();
    }

    @Test
    void newPartitionsGoWhereThereAreFewest() throws IOException {
        for (int i = 0; i < 4; i++) {
            broker.log(new TopicPartition("a-b", i));
        }
        broker.restart();

        assertThat(broker.store.found()).hasSize(4).containsExactlyElementsOf(broker.store.partitions());
        assertThat(namesIn(second)).filteredOn(name -> name.startsWith("a-b")).containsExactly("a-b-1", "a-b-3");
    }

    @Test
    void aCleanShutdownCountsOnceAndOnlyIfEveryDirectoryAgrees() throws IOException {
        assertThat(broker.store.cleanShutdownEpoch()).isEqualTo(-1);
        fill(broker.log(), 1);
        broker.restart();
        assertThat(broker.store.cleanShutdownEpoch()).isEqualTo(TestStore.BROKER_EPOCH);
        broker.start();
        assertThat(broker.store.cleanShutdownEpoch()).isEqualTo(-1);

        for (Path lost : List.of(second.resolve("clean-stop"), first.resolve("partitions.checkpoint"))) {
            broker.stop();
            Files.delete(lost);
            broker.start();
            assertThat(broker.store.cleanShutdownEpoch()).as("without %s", lost).isEqualTo(-1);
        }
    }

    @Test
    void aShutdownDuringRecoveryKeepsWhatIsKnownOfTheRest() throws IOException {
        var other = new TopicPartition("other", 0);
        fill(broker.log(), 5);
        broker.log().setHighWatermark(4);
        broker.flushAndCheckpoint();
        fill(broker.log(other), 1);

        broker.startWithoutRecovery();
        broker.store.recover(other);
        broker.restart();

        assertThat(broker.log().flushedOffset()).isEqualTo(5);
        assertThat(broker.log().highWatermark()).isEqualTo(4);
        assertThat(broker.store.cleanShutdownEpoch())
                .as("a crashed log was never flushed")
                .isEqualTo(-1);
    }

    @Test
    void foreignEntriesAreIgnoredAndKept() throws IOException {
        broker.stop();
        List<Path> foreign = Stream.of(
                        "lost+found/#12",
                        "meta.properties",
                        ".lock",
                        "notes-1",
                        "backup-2024/a",
                        "old.deleted/a",
                        "__cluster_metadata/a",
                        "__cluster_metadata-0/00000000000000000000.log")
                .map(first::resolve)
                .toList();
        for (Path file : foreign) {
            Files.createDirectories(file.getParent());
            Files.writeString(file, "mine");
        }
        Files.setPosixFilePermissions(first.resolve("lost+found"), Set.of());

        broker.start();
        assertThat(broker.store.found()).isEmpty();
        broker.stop();

        Files.setPosixFilePermissions(first.resolve("lost+found"), PosixFilePermissions.fromString("rwx------"));
        assertThat(foreign).allSatisfy(file -> assertThat(file).hasContent("mine"));
    }

    @Test
    void aNewTopicOfTheSameNameInheritsNothing() throws IOException {
        fill(broker.log(), 15);
        broker.restart();

        PartitionLog log = broker.store.open(PARTITION, OTHER_ID, broker.settings);

        assertThat(log.endOffset()).isZero();
        assertThat(log.topicId()).isEqualTo(OTHER_ID);
        broker.start();
        assertThat(broker.store.hasLostData()).isFalse();
    }

    @Test
    void aLogWithoutAnyTopicIdIsSetAside() throws IOException {
        leaveUnidentifiedLog(PARTITION);

        assertThat(broker.log().endOffset()).isZero();
        assertThat(first.resolve("orders-0.0.stray")).isNotEmptyDirectory();
    }

    @Test
    void aLogIsKnownWithoutItsIdFileAndTheCheckpoint() throws IOException {
        fill(broker.log(), 3);
        Files.delete(broker.directory().topicIdFile());
        broker.start();

        assertThat(values(broker.log())).isEqualTo(numbered(3));
    }

    /** The directory comes back from a copy, beside the new topic's checkpoint or none. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "nothing",
                "topic.id",
                ".topic",
                "topic.id .topic",
                "topic.id checkpoint",
                "topic.id .topic checkpoint"
            })
    void aDeletedTopicsDirectoryIsNeverServedUnderItsName(String missing, @TempDir Path attic) throws IOException {
        fill(broker.log(), 3);
        broker.stop();
        Path copy = Files.move(broker.directory().path(), attic.resolve("copy"));
        broker.start();
        broker.store.open(PARTITION, OTHER_ID, broker.settings);
        broker.stop();
        Files.move(broker.directory().path(), attic.resolve("new"));
        Files.move(copy, broker.directory().path());
        for (String suffix : missing.split(" ", -1)) {
            try (Stream<Path> files = Files.walk(first)) {
                for (Path file :
                        files.filter(each -> each.toString().endsWith(suffix)).toList()) {
                    Files.delete(file);
                }
            }
        }
        broker.start();

        assertThat(broker.store.open(PARTITION, OTHER_ID, broker.settings).endOffset())
                .isZero();
    }

    @Test
    void theLongestNameCanBeSetAsideAndDeleted() throws IOException {
        var longest = new TopicPartition("x".repeat(249), 99_999);
        leaveUnidentifiedLog(longest);

        assertThat(broker.log(longest).endOffset()).isZero();
        fill(broker.log(longest), 1);
        broker.store.delete(longest);
        broker.store.checkpoint();

        String stray = "x".repeat(200) + ".0.stray";
        assertThat(namesIn(first)).containsExactly(stray);
        assertThat(first.resolve(stray).resolve("00000000000000000000.log")).hasSize(3L * Logs.BATCH_BYTES);
        assertThat(broker.store.partitions()).isEmpty();
    }

    @Test
    void aNameThatWouldLeaveTheDirectoryIsRefused() {
        assertThatThrownBy(() -> broker.log(new TopicPartition("../up", 0)))
                .isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void aPartitionMayBeMovedToAnotherLogDirectoryButNotCopied() throws IOException {
        fill(broker.log(), 3);
        broker.stop();
        Path moved = Files.move(broker.directory().path(), second.resolve("orders-0"));
        broker.start();
        assertThat(values(broker.log())).isEqualTo(numbered(3));
        assertThat(broker.store.hasLostData()).isFalse();
        broker.stop();

        Files.createDirectory(broker.directory().path());
        Files.copy(moved.resolve("00000000000000000000.log"), broker.directory().segment(0));

        assertThatThrownBy(broker::start).hasMessageContainingAll(first.toString(), second.toString());
    }

    private void leaveUnidentifiedLog(TopicPartition partition) throws IOException {
        fill(broker.log(partition), 3);
        Files.delete(first.resolve(partition.toString()).resolve("topic.id"));
        Files.delete(first.resolve(partition.toString()).resolve(TOPIC_ID + ".topic"));
        broker.start();
    }

    private static List<String> namesIn(Path directory) throws IOException {
        return new LocalDisk(AppendMethod.WRITE).list(directory);
    }
}
