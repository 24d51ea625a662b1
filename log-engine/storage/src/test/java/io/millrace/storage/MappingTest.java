package io.millrace.storage;

import static io.millrace.storage.Logs.BATCH_BYTES;
import static io.millrace.storage.Logs.batch;
import static io.millrace.storage.Logs.fill;
import static io.millrace.storage.Logs.numbered;
import static io.millrace.storage.Logs.read;
import static io.millrace.storage.Logs.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.storage.directory.LogMove;
import io.millrace.storage.io.AppendMethod;
import io.millrace.storage.io.FileStart;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.io.LocalDisk;
import io.millrace.storage.read.Lease;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Real mappings, with both append methods. A mistake here kills the JVM rather than failing an assertion. */
class MappingTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @EnumSource(AppendMethod.class)
    void aLeaseOutlivesTruncationDeletionAndClosing(AppendMethod method) throws IOException {
        Lease cut;
        Lease dropped;
        try (TestStore broker = start(method)) {
            PartitionLog log = broker.log();
            fill(log, 15);
            cut = log.read(0, 15, 10_000, false);
            dropped = log.read(10, 15, 10_000, false);

            log.truncateTo(2);
            log.appendAsLeader(batch("else"), 1);

            assertThat(values(log)).containsExactly("v000", "v001", "else");
            broker.restart();
            assertThat(values(broker.log())).containsExactly("v000", "v001", "else");
            broker.store.delete(Logs.PARTITION);
        }
        assertThat(values(cut)).isEqualTo(numbered(10));
        assertThat(values(dropped)).isEqualTo(numbered(15).subList(10, 15));
        cut.close();
        cut.close();
        dropped.close();
        assertThatThrownBy(cut::bytes).isInstanceOf(IllegalStateException.class);
    }

    @ParameterizedTest
    @EnumSource(AppendMethod.class)
    void aLeaseOutlivesTheGrowthOfItsSegment(AppendMethod method) throws IOException {
        try (TestStore broker = start(method)) {
            broker.settings = Logs.ONE_SEGMENT;
            PartitionLog log = broker.log();
            fill(log, 1);
            String large = "x".repeat(1 << 20);
            try (Lease first = log.read(0, 1, 1000, false)) {
                for (int offset = 1; offset <= 20; offset++) {
                    log.appendAsLeader(batch(large), 0);
                    assertThat(read(log, offset, 99, 0, true)).containsExactly(large);
                }
                assertThat(values(first)).containsExactly("v000");
            }
        }
    }

    @ParameterizedTest
    @EnumSource(AppendMethod.class)
    void filesHaveTheirTrueSizeOnceRolledOrClosed(AppendMethod method) throws IOException {
        try (TestStore broker = start(method)) {
            fill(broker.log(), 13);
            assertThat(values(broker.log())).isEqualTo(numbered(13));
            assertThat(broker.directory().segment(0)).hasSize(10L * BATCH_BYTES);
            assertThat(Files.size(broker.directory().segment(10)) > 3L * BATCH_BYTES)
                    .as("space is reserved")
                    .isEqualTo(method == AppendMethod.MMAP);

            broker.stop();

            assertThat(broker.directory().segment(10)).hasSize(3L * BATCH_BYTES);
        }
    }

    @ParameterizedTest
    @EnumSource(AppendMethod.class)
    void aCrashKeepsEveryAppend(AppendMethod method) throws IOException {
        try (TestStore broker = start(method)) {
            fill(broker.log(), 13);
            broker.start();
            fill(broker.log(), 1);

            assertThat(values(broker.log())).isEqualTo(numbered(14));
            assertThat(broker.store.hasLostData()).isFalse();
        }
    }

    @ParameterizedTest
    @EnumSource(AppendMethod.class)
    @EnabledOnOs(OS.LINUX)
    void mappingsStayBoundedAndEndWithTheirLogs(AppendMethod method) throws IOException {
        try (TestStore broker = start(method)) {
            var partitions = IntStream.range(0, 12)
                    .mapToObj(i -> new TopicPartition("t", i))
                    .toList();
            for (int round = 1; round <= 6; round++) {
                for (TopicPartition partition : partitions) {
                    fill(broker.log(partition), 7);
                    assertThat(values(broker.log(partition))).isEqualTo(numbered(7 * round));
                }
                assertThat(mappedFiles()).isBetween(1L, (long) TestStore.MAX_OPEN_SEGMENTS);
            }
            Lease lease = broker.log(partitions.get(0)).read(0, 1, 1000, false);
            for (TopicPartition partition : partitions) {
                broker.store.delete(partition);
            }
            assertThat(mappedFiles()).isOne();
            lease.close();
            assertThat(mappedFiles()).isZero();
        }
    }

    @ParameterizedTest
    @EnumSource(AppendMethod.class)
    void readersOnOtherThreadsSeeWholeBatchesThroughTruncationsAndDeletions(AppendMethod method) throws Exception {
        ExecutorService readers = Executors.newFixedThreadPool(2);
        var reads = new ArrayList<Future<?>>();
        var random = new Random(5);
        try (TestStore broker = start(method)) {
            for (int round = 0; round < 150; round++) {
                PartitionLog log = broker.log();
                fill(log, 1 + random.nextInt(25));
                int offset = random.nextInt((int) log.endOffset());
                Lease lease = log.read(offset, Long.MAX_VALUE, 10_000, true);
                IoTask flush = log.prepareFlush(true);
                reads.add(readers.submit(() -> {
                    try (lease) {
                        flush.run();
                        assertThat(values(lease)).startsWith(Logs.valueAt(offset));
                    }
                    return null;
                }));
                if (round % 10 == 9) {
                    broker.store.delete(Logs.PARTITION);
                } else {
                    log.truncateTo(random.nextInt((int) log.endOffset()));
                }
            }
            for (Future<?> read : reads) {
                read.get();
            }
        } finally {
            readers.shutdown();
        }
    }

    @ParameterizedTest
    @EnumSource
    void leasesOutliveCompactionAndRetention(AppendMethod method) throws IOException {
        try (TestStore broker = start(method)) {
            PartitionLog log = broker.log();
            var held = new ArrayList<Lease>();
            for (int round = 0; round < 20; round++) {
                log.appendAsLeader(Cleaning.keyed(new BatchBuilder(Compression.NONE), broker.nowMs, "key=" + round), 0);
                held.add(log.read(round, Long.MAX_VALUE, 10_000, true));
                log.roll();
                Cleaning.commitAndFlush(log);
                assertThat(Cleaning.compact(log, new CompactionGoals(Cleaning.COMPACT, 0, Long.MAX_VALUE), 1 << 20))
                        .isTrue();
            }
            Cleaning.moveStart(log, log.endOffset());

            for (int round = 0; round < held.size(); round++) {
                try (Lease lease = held.get(round)) {
                    assertThat(values(lease)).containsExactly(Integer.toString(round));
                }
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aLeaseKeepsItsFileOpenThroughAMoveAndNoLonger(AppendMethod method, @TempDir Path target) throws IOException {
        try (TestStore broker = new TestStore(new LocalDisk(method), directory, target)) {
            PartitionLog log = broker.log();
            fill(log, 5);
            Lease before = log.read(0, 5, 10_000, false);
            broker.store.moves().moveTo(Logs.PARTITION, log, target);
            LogMove move = broker.store.moves().of(Logs.PARTITION);
            move.copy(move.logCopy().prepare(Integer.MAX_VALUE));
            move.switchOver();
            move.commit();
            move.cleanUp();

            try (Lease after = log.read(0, 5, 10_000, false)) {
                var sent = new ByteArrayOutputStream();
                FileStart start = before.fileStart();
                start.channel().transferTo(start.position(), before.sizeInBytes(), Channels.newChannel(sent));
                assertThat(ByteBuffer.wrap(sent.toByteArray())).isEqualTo(after.bytes());

                before.close();
                assertThat(start.channel().isOpen()).isFalse();
                assertThat(after.fileStart().channel().isOpen()).isTrue();
            }
        }
    }

    private TestStore start(AppendMethod method) throws IOException {
        return new TestStore(new LocalDisk(method), directory);
    }

    private long mappedFiles() throws IOException {
        return mappedFiles(directory);
    }

    static long mappedFiles(Path directory) throws IOException {
        String prefix = directory.toRealPath().toString();
        return Files.readAllLines(Path.of("/proc/self/maps")).stream()
                .filter(line -> line.contains(prefix))
                .count();
    }
}
