package io.millrace.metadata.ratis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.millrace.metadata.ratis.internal.RaftSegmentBytes;
import io.millrace.metadata.ratis.internal.RatisFiles;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.ratis.proto.RaftProtos.LogEntryProto;
import org.apache.ratis.proto.RaftProtos.MetadataProto;
import org.apache.ratis.proto.RaftProtos.StateMachineLogEntryProto;
import org.apache.ratis.server.raftlog.segmented.SegmentedRaftLogOutputStream;
import org.apache.ratis.thirdparty.com.google.protobuf.ByteString;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On segments that Ratis's own writer has made. */
class RaftLogRecoveryTest {
    private final Random random = new Random(1);
    private RatisFiles files;
    private Path open;

    @BeforeEach
    void prepare(@TempDir Path directory) throws IOException {
        files = new RatisFiles(directory);
        open = Files.createDirectories(files.current()).resolve("log_inprogress_0");
    }

    @Test
    void anEntryThatIsCutAnywhereIsTrimmedWhateverFollowsTheCut() throws IOException {
        List<LogEntryProto> entries = List.of(change(0, 20), commit(1, 0), change(2, 150));
        byte[] kept = written(entries.subList(0, 2));
        byte[] whole = written(entries);
        for (int cut = kept.length; cut < whole.length; cut++) {
            byte[] noisy = new byte[4096];
            random.nextBytes(noisy);
            System.arraycopy(whole, 0, noisy, 0, cut);
            byte[] ended = Arrays.copyOf(whole, cut);
            for (byte[] torn : List.of(ended, Arrays.copyOf(ended, 4096), noisy)) {
                Files.write(open, torn);

                boolean isCompleted = RaftLogRecovery.run(files, -1).lastIndex() == 2;

                // Only the checksum's last bytes can be right by chance, or off by one bit.
                assertThat(isCompleted && cut < whole.length - 2).isFalse();
                byte[] expected = isCompleted ? whole : kept;
                byte[] left = Files.readAllBytes(open);
                assertThat(left).startsWith(expected);
                assertThat(new RaftSegmentBytes(left).isBlankFrom(expected.length))
                        .isTrue();
            }
        }
    }

    @Test
    void aSegmentThatWasBeingCreatedIsDeleted() throws IOException {
        byte[] noise = new byte[1 << 20];
        random.nextBytes(noise);
        for (byte[] torn : List.of(new byte[0], new byte[] {'R', 'a', 0, 0}, noise)) {
            Files.write(open, torn);

            RaftLogRecovery.run(files, -1);

            assertThat(open).doesNotExist();
        }
    }

    @Test
    void eachFlippedBitBeforeTheLastEntryIsRefusedAndThenRepairedExactly() throws IOException {
        List<LogEntryProto> entries = List.of(change(0, 130), commit(1, 0), change(2, 5));
        byte[] whole = Arrays.copyOf(written(entries), 1000);
        for (int bit = 8 * written(entries.subList(0, 2)).length - 1; bit >= 0; bit--) {
            byte[] flipped = whole.clone();
            flipped[bit / 8] ^= (byte) (1 << (bit % 8));
            Files.write(open, flipped);

            DamagedFileException damage = damage(-1);

            assertThat(damage).hasMessageStartingWith(open + " is damaged").hasMessageContaining("repair-metadata");
            assertThat(open).hasBinaryContent(flipped);
            damage.repair().run();
            assertThat(open).hasBinaryContent(whole);
        }
    }

    @Test
    void anUnwrittenSectorIsTrimmedUnlessALaterEntryShowsThatItHadCommitted() throws IOException {
        Files.write(open, withSecondSectorBlank(List.of(change(0, 20), change(1, 1500), commit(2, 0))));
        assertThat(RaftLogRecovery.run(files, -1).lastIndex()).isZero();

        Files.write(open, withSecondSectorBlank(List.of(change(0, 20), change(1, 1500), commit(2, 1))));
        assertThat(damage(-1)).hasMessageContaining("entry 1 at position").hasMessageContaining("backup");
    }

    @Test
    void theLogStartsAfterDamageOnlyIfTheSnapshotHasWhatIsLost() throws IOException {
        List<LogEntryProto> entries = List.of(change(0, 20), change(1, 1500), commit(2, 1), change(3, 20));
        Files.write(open, withSecondSectorBlank(entries));

        assertThat(damage(0).repair()).isNull();
        damage(1).repair().run();

        assertThat(RaftLogRecovery.run(files, 1).lastIndex()).isEqualTo(3);
        assertThat(open.resolveSibling("log_inprogress_2")).hasBinaryContent(written(entries.subList(2, 4)));
    }

    @Test
    void aClosedSegmentThatIsShortOrMissingIsRefused() throws IOException {
        Path closed = open.resolveSibling("log_0-1");
        byte[] whole = written(List.of(change(0, 20), change(1, 20)));
        Files.write(open.resolveSibling("log_inprogress_2"), written(List.of(change(2, 20))));

        for (int length : List.of(whole.length - 10, written(List.of(change(0, 20))).length, 0)) {
            Files.write(closed, Arrays.copyOf(whole, length));
            assertThat(damage(-1)).hasMessageStartingWith(closed + " is damaged");
        }
        Files.delete(closed);
        assertThatThrownBy(() -> RaftLogRecovery.run(files, -1)).hasMessageContaining("from 0 up to log_inprogress_2");
    }

    @Test
    void renamesThatACrashInterruptedAreFinishedOrUndone() throws IOException {
        Files.write(open.resolveSibling("log_0-5"), written(List.of(change(0, 20), change(1, 20))));
        Files.createFile(
                Files.createDirectory(files.root().resolve("sm.tmp20270101")).resolve("snapshot.1_1"));

        files.undoInterruptedInstall();
        RaftLogRecovery.run(files, -1);

        assertThat(open.resolveSibling("log_0-1")).exists();
        assertThat(files.snapshots()).hasSize(1);
    }

    @Test
    void aRewrittenSegmentIsAsRatisWritesIt() throws IOException {
        List<LogEntryProto> entries = List.of(change(0, 20_000), commit(1, 0));

        assertThat(RaftSegmentBytes.encode(entries)).isEqualTo(written(entries));
    }

    private DamagedFileException damage(long snapshotIndex) {
        return catchThrowableOfType(DamagedFileException.class, () -> RaftLogRecovery.run(files, snapshotIndex));
    }

    private byte[] withSecondSectorBlank(List<LogEntryProto> entries) throws IOException {
        byte[] bytes = written(entries);
        Arrays.fill(bytes, 512, 1024, (byte) 0);
        return bytes;
    }

    private byte[] written(List<LogEntryProto> entries) throws IOException {
        File file = files.root().resolve("written").toFile();
        try (var out = new SegmentedRaftLogOutputStream(file, false, 1 << 20, 4096, ByteBuffer.allocate(1 << 16))) {
            for (LogEntryProto entry : entries) {
                out.write(entry);
            }
        }
        return Files.readAllBytes(file.toPath());
    }

    private LogEntryProto change(long index, int size) {
        byte[] data = new byte[size];
        random.nextBytes(data);
        return entry(index)
                .setStateMachineLogEntry(StateMachineLogEntryProto.newBuilder().setLogData(ByteString.copyFrom(data)))
                .build();
    }

    private static LogEntryProto commit(long index, long committed) {
        return entry(index)
                .setMetadataEntry(MetadataProto.newBuilder().setCommitIndex(committed))
                .build();
    }

    private static LogEntryProto.Builder entry(long index) {
        return LogEntryProto.newBuilder().setTerm(1).setIndex(index);
    }
}
