package io.millrace.storage;

import static io.millrace.storage.Logs.BATCH_BYTES;
import static io.millrace.storage.Logs.batch;
import static io.millrace.storage.Logs.fill;
import static io.millrace.storage.Logs.numbered;
import static io.millrace.storage.Logs.read;
import static io.millrace.storage.Logs.timed;
import static io.millrace.storage.Logs.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.records.BatchRules;
import io.millrace.records.BatchValidator;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.records.TimestampType;
import io.millrace.storage.io.IoTask;
import io.millrace.storage.read.Lease;
import io.millrace.storage.read.TimeSearch;
import io.millrace.storage.read.TimedOffset;
import io.millrace.storage.segment.CorruptLogException;
import io.millrace.storage.segment.LogChangedException;
import io.millrace.storage.segment.LogSettings;
import io.millrace.storage.segment.SegmentIndex;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class PartitionLogTest {
    @TempDir
    Path directory;

    private TestStore broker;
    private PartitionLog log;

    @BeforeEach
    void start() throws IOException {
        broker = TestStore.onFiles(directory);
        log = broker.log();
    }

    @AfterEach
    void stop() throws IOException {
        broker.close();
    }

    @Test
    void aReadStartsWithTheBatchThatHoldsTheOffset() throws IOException {
        log.appendAsLeader(batch("a", "b"), 0);
        log.appendAsLeader(batch("c", "d"), 0);

        assertThat(read(log, 1, 4, 1000, false)).containsExactly("a", "b", "c", "d");
        assertThat(read(log, 3, 4, 1000, false)).containsExactly("c", "d");
        assertThat(read(log, 4, 9, 1000, true)).isEmpty();
    }

    @Test
    void aReadKeepsToItsLimits() throws IOException {
        fill(log, 12);
        log.appendAsLeader(batch("x", "y"), 0);

        assertThat(read(log, 2, 99, 3 * BATCH_BYTES - 1, false)).containsExactly("v002", "v003");
        assertThat(read(log, 2, 5, 10_000, false)).containsExactly("v002", "v003", "v004");
        assertThat(read(log, 8, 99, 10_000, false)).containsExactly("v008", "v009");
        assertThat(read(log, 2, 99, 1, false)).isEmpty();
        assertThat(read(log, 2, 99, 1, true)).containsExactly("v002");
        assertThat(read(log, 12, 13, 10_000, true))
                .as("a batch across the limit")
                .isEmpty();
    }

    @Test
    void segmentsRollBySizeAndByAge() throws IOException {
        fill(log, 25);
        log.configure(new LogSettings(1 << 20, 500, 4096, Long.MAX_VALUE));
        log.appendAsLeader(timed(Compression.NONE, 1500), 0);
        log.appendAsLeader(timed(Compression.NONE, 1501), 0);

        assertThat(broker.directory().segmentOffsets()).containsExactly(0L, 10L, 20L, 26L);
        assertThat(log.sizeInBytes()).isEqualTo(27L * BATCH_BYTES);
    }

    @Test
    void jitterRollsEachSegmentAtAnotherAgeWithinItsBound() throws IOException {
        log.configure(new LogSettings(1 << 20, 20, 10, 4096, Long.MAX_VALUE, 0));
        for (int timestamp = 0; timestamp < 400; timestamp++) {
            log.appendAsLeader(timed(Compression.NONE, timestamp), 0);
        }

        List<Long> starts = List.copyOf(broker.directory().segmentOffsets());
        assertThat(IntStream.range(1, starts.size())
                        .mapToObj(i -> starts.get(i) - starts.get(i - 1))
                        .distinct())
                .hasSizeGreaterThan(2)
                .allMatch(records -> records > 11 && records <= 21);
    }

    @Test
    void batchesWithoutTimestampsAgeByTheBrokersClock() throws IOException {
        log.configure(new LogSettings(1 << 20, 500, 4096, Long.MAX_VALUE));
        for (int i = 0; i < 3; i++) {
            log.appendAsLeader(timed(Compression.NONE, -1), 0);
            broker.nowMs += 300;
        }

        assertThat(broker.directory().segmentOffsets()).containsExactly(0L, 2L);
    }

    @Test
    void aFlushCoversWhatWasThereWhenItWasPrepared() throws IOException {
        fill(log, 15);
        IoTask rolledOnly = log.prepareFlush(false);
        IoTask everything = log.prepareFlush(true);
        fill(log, 3);
        assertThat(log.hasUnflushedSegments()).isTrue();

        rolledOnly.run();
        assertThat(log.flushedOffset()).isEqualTo(10);
        assertThat(log.hasUnflushedSegments()).isFalse();
        everything.run();
        assertThat(log.flushedOffset()).isEqualTo(15);
    }

    @Test
    void aFollowerEndsUpWithTheLeadersFiles() throws IOException {
        fill(log, 25);
        PartitionLog follower = broker.log(new TopicPartition("copy", 0));
        ByteBuffer all = ByteBuffer.allocate(25 * BATCH_BYTES);
        for (long base : broker.directory().segmentOffsets()) {
            all.put(Files.readAllBytes(broker.directory().segment(base)));
        }

        follower.appendAsFollower(all.flip());

        for (long base : List.of(0L, 10L, 20L)) {
            Path original = broker.directory().segment(base);
            assertThat(directory.resolve("copy-0").resolve(original.getFileName()))
                    .hasSameBinaryContentAs(original);
        }
    }

    @Test
    void aFollowerTakesNothingFromARunWithOneBadBatch() throws IOException {
        assertRefused(pair(1, 3).put(2 * BATCH_BYTES - 2, (byte) 9), "damaged batch at offset 1");
        assertRefused(pair(1, 3).limit(2 * BATCH_BYTES - 1), "damaged batch at offset 1");
        assertRefused(pair(2, 3), "offset 2 in the place of 1");
        assertRefused(pair(1, 2), "leader epoch 2 after 3");

        log.appendAsFollower(pair(1, 3));
        assertThat(values(log)).containsExactly("one.", "two.");
    }

    @ParameterizedTest
    @EnumSource(Compression.class)
    void aTimeSearchLooksInsideBatches(Compression compression) throws IOException {
        log.appendAsLeader(timed(compression, 2, 4, 6, 8), 5);

        assertThat(log.searchTime(3, 4).run()).isEqualTo(new TimedOffset(1, 4, 5));
        assertThat(log.searchTime(4, 4).run()).isEqualTo(new TimedOffset(1, 4, 5));
        assertThat(log.searchTime(9, 4).run()).isNull();
        assertThat(log.searchTime(7, 3).run()).as("beyond the limit").isNull();
    }

    @Test
    void aTimeSearchGivesTheLowestOffsetAmongUnorderedTimes() throws IOException {
        for (int offset = 0; offset < 35; offset++) {
            log.appendAsLeader(timed(Compression.NONE, offset == 17 ? 900 : offset == 31 ? 500 : 100 - offset), 0);
        }

        assertThat(log.searchTime(500, 35).run()).isEqualTo(new TimedOffset(17, 900, 0));
        assertThat(log.searchTime(70, 35).run()).isEqualTo(new TimedOffset(0, 100, 0));
        assertThat(Logs.maxTimestamp(log)).isEqualTo(900);
    }

    @Test
    void aBatchSentWithoutItsMaxTimestampIsFoundByTime() throws IOException {
        ByteBuffer sent = timed(Compression.GZIP, 10, 30, 20).bytes().putLong(35, -1);
        var crc = new CRC32C();
        crc.update(sent.slice(21, sent.limit() - 21));
        var rules = new BatchRules(1000, TimestampType.CREATE_TIME, Long.MAX_VALUE, 0, false, null);

        log.appendAsLeader(BatchValidator.validate(sent.putInt(17, (int) crc.getValue()), rules, 50), 0);

        assertThat(log.searchTime(25, 3).run()).isEqualTo(new TimedOffset(1, 30, 0));
    }

    @Test
    void aTimeSearchSaysWhenItsLogChangedUnderIt() throws IOException {
        fill(log, 5);
        TimeSearch beforeTruncation = log.searchTime(0, 5);
        log.truncateTo(2);
        TimeSearch beforeDeletion = log.searchTime(0, 2);
        assertThatThrownBy(beforeTruncation::run).isInstanceOf(LogChangedException.class);

        broker.store.delete(Logs.PARTITION);
        assertThatThrownBy(beforeDeletion::run).isInstanceOf(LogChangedException.class);
    }

    @Test
    void aFullIndexThinsOutAndStillFindsEveryBatch() throws IOException {
        broker.settings = new LogSettings(1 << 30, Long.MAX_VALUE, 0, Long.MAX_VALUE);
        log = broker.log();
        int count = 5 * SegmentIndex.MAX_ENTRIES;
        for (int offset = 0; offset < count; offset++) {
            log.appendAsLeader(timed(Compression.NONE, offset), 0);
        }
        broker.restart();
        log = broker.log();

        assertThat(Files.size(broker.directory().index(0))).isLessThan(21L * SegmentIndex.MAX_ENTRIES);
        for (int offset = count - 1; offset >= 0; offset -= 7) {
            assertThat(log.searchTime(offset, count).run().offset()).isEqualTo(offset);
            try (Lease lease = log.read(offset, count, 0, true)) {
                assertThat(lease.nextOffset()).isEqualTo(offset + 1);
            }
        }
    }

    @Test
    void onlyAColdReadNeedsWarmingUp() throws IOException {
        fill(log, 100);
        assertThat(log.warmUp(0, 1000)).as("just written").isNull();
        broker.restart();
        log = broker.log();

        log.warmUp(3, 1000).run();

        assertThat(log.warmUp(3, 1000)).isNull();
        assertThat(values(log)).isEqualTo(numbered(100));
    }

    private void assertRefused(ByteBuffer batches, String reason) {
        assertThatThrownBy(() -> log.appendAsFollower(batches))
                .isInstanceOf(CorruptLogException.class)
                .hasMessageContaining(reason);
        assertThat(log.endOffset()).isZero();
    }

    private static ByteBuffer pair(long secondOffset, int secondEpoch) {
        RecordBatch first = batch("one.");
        RecordBatch second = batch("two.");
        first.stamp(0, 3);
        second.stamp(secondOffset, secondEpoch);
        return ByteBuffer.allocate(2 * BATCH_BYTES)
                .put(first.bytes())
                .put(second.bytes())
                .flip();
    }
}
