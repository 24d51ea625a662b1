package io.millrace.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.io.SideFile;
import io.millrace.storage.read.Lease;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SideFilesTest {
    private static final int BATCHES = 25;

    @TempDir
    Path directory;

    @Test
    void anySideFileMayBeDeletedDamagedOrSwappedForAnOlderCopy() throws IOException {
        try (TestStore broker = TestStore.onFiles(directory)) {
            // An earlier topic of the same name and shape leaves copies that fit in all but content.
            write(broker, broker.store.open(Logs.PARTITION, Logs.OTHER_ID, broker.settings), 1);
            broker.stop();
            Map<Path, byte[]> older = sideFiles();
            broker.start();
            write(broker, broker.log(), 2);
            List<Object> expected = answers(broker.log());
            broker.stop();
            Map<Path, byte[]> current = sideFiles();
            assertThat(current).hasSize(9).containsOnlyKeys(older.keySet());

            for (Path file : current.keySet()) {
                for (IoTask mishap : mishaps(file, older.get(file))) {
                    restore(current);
                    mishap.run();
                    broker.start();
                    assertThat(answers(broker.log())).as("%s", file).isEqualTo(expected);
                    assertThat(broker.store.hasLostData()).isFalse();
                    broker.stop();
                }
            }
        }
    }

    @Test
    void anIndexThatGoesMissingWhileRunningIsRebuilt() throws IOException {
        try (TestStore broker = TestStore.onFiles(directory)) {
            write(broker, broker.log(), 1);
            List<Object> expected = answers(broker.log());
            broker.restart();

            Files.delete(broker.directory().index(0));

            assertThat(answers(broker.log())).isEqualTo(expected);
        }
    }

    @Test
    void aNewerFormatIsRefusedByName() throws IOException {
        try (TestStore broker = TestStore.onFiles(directory)) {
            Logs.fill(broker.log(), 3);
            broker.stop();
            Map<Path, byte[]> current = sideFiles();
            assertThat(current).hasSize(5);

            for (Path file : current.keySet()) {
                restore(current);
                byte[] newer = current.get(file).clone();
                ByteBuffer.wrap(newer)
                        .putShort(4, (short) 99)
                        .putInt(newer.length - 4, SideFile.checksum(newer, newer.length - 4));
                Files.write(file, newer);

                assertThatThrownBy(broker::start).hasMessageContaining(file + " has format version 99");
            }
        }
    }

    private static List<IoTask> mishaps(Path file, byte[] olderCopy) {
        return List.of(
                () -> Files.delete(file),
                () -> Damage.ZEROED.inflict(file, 0),
                () -> Damage.CUT.inflict(file, 0),
                () -> Damage.CUT.inflict(file, 15),
                () -> Damage.flipBit(file, 12),
                () -> Files.write(file, olderCopy));
    }

    private static void write(TestStore broker, PartitionLog log, int variant) throws IOException {
        for (int i = 0; i < BATCHES; i++) {
            RecordBatch batch = new BatchBuilder(Compression.NONE)
                    .producer(variant, (short) 0, i)
                    .add(10L * i * variant, null, new byte[4], List.of())
                    .build();
            log.appendAsLeader(batch, variant * (i / 4));
            log.prepareFlush(false).run();
        }
        broker.store.checkpoint();
    }

    private static List<Object> answers(PartitionLog log) throws IOException {
        var answers = new ArrayList<Object>(List.of(log.endOffset(), Logs.maxTimestamp(log), Logs.values(log)));
        for (int i = 0; i <= BATCHES; i++) {
            answers.add(log.endOfEpoch(i));
            answers.add(log.epochAt(i));
            answers.add(log.searchTime(20L * i - 5, BATCHES).run());
            answers.add(log.checkSequence(Logs.sequenced(2, 0, i, 1)));
            try (Lease lease = log.read(i, BATCHES, 0, true)) {
                answers.add(lease.nextOffset());
            }
        }
        return answers;
    }

    private Map<Path, byte[]> sideFiles() throws IOException {
        var contents = new TreeMap<Path, byte[]>();
        try (Stream<Path> all = Files.walk(directory)) {
            for (Path file : all.filter(Files::isRegularFile).toList()) {
                if (!file.toString().endsWith(".log") && Files.size(file) > 0) {
                    contents.put(file, Files.readAllBytes(file));
                }
            }
        }
        return contents;
    }

    private static void restore(Map<Path, byte[]> contents) throws IOException {
        for (var file : contents.entrySet()) {
            Files.write(file.getKey(), file.getValue());
        }
    }
}
