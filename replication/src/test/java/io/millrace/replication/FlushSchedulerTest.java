package io.millrace.replication;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.replication.tiering.TieringSettings;
import io.millrace.runtime.ManualLoop;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.SimulatedDisk;
import io.millrace.storage.directory.LogStore;
import io.millrace.storage.segment.CleanupPolicy;
import io.millrace.storage.segment.LogSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import org.junit.jupiter.api.Test;

class FlushSchedulerTest {
    private static final long NEVER = Long.MAX_VALUE;
    private static final Path DIRECTORY = Path.of("/data");
    private static final LogSettings LOG_SETTINGS = new LogSettings(1 << 20, NEVER, 4096, NEVER);

    private final ManualLoop loop = new ManualLoop(0);
    private final PartitionLog log;
    private final FlushScheduler flusher;
    private int flushCount;

    FlushSchedulerTest() throws IOException {
        log = LogStore.open(new SimulatedDisk(DIRECTORY), List.of(DIRECTORY), 8, InstantSource.fixed(Instant.EPOCH))
                .open(TestImages.NAME, TestImages.TOPIC_ID, LOG_SETTINGS);
        flusher = new FlushScheduler(loop, log, settings(NEVER, NEVER), (task, callback) -> {
            flushCount++;
            assertThatCode(task::run).doesNotThrowAnyException();
            loop.execute(callback);
        });
    }

    @Test
    void byDefaultAnAppendIsConfirmedAtOnceAndSetsNoTimer() throws IOException {
        append();

        assertThat(flusher.confirmedOffset()).isEqualTo(1);
        assertThat(loop.pendingCount()).isZero();
    }

    @Test
    void withFlushMessagesOfOneAppendsShareAFlushAndAreConfirmedAfterIt() throws IOException {
        flusher.configure(settings(1, NEVER));
        append();
        append();
        assertThat(flusher.confirmedOffset()).isZero();

        loop.advance(0);
        assertThat(flusher.confirmedOffset()).isEqualTo(2);
        assertThat(flushCount).isEqualTo(1);
    }

    @Test
    void flushMsRunsFromTheOldestUnflushedAppend() throws IOException {
        flusher.configure(settings(NEVER, 800));
        append();
        loop.advance(799);
        append();
        assertThat(log.flushedOffset()).isZero();

        loop.advance(1);
        assertThat(log.flushedOffset()).isEqualTo(2);
        assertThat(loop.pendingCount()).isZero();
    }

    @Test
    void aChangeOfFlushMsAppliesToWhatIsUnflushed() throws IOException {
        flusher.configure(settings(NEVER, 3_600_000));
        append();
        loop.advance(400);
        flusher.configure(settings(NEVER, 800));
        loop.advance(400);

        assertThat(log.flushedOffset()).isEqualTo(1);
    }

    @Test
    void anAddedReplicaConfirmsOnlyFlushedRecordsUntilItHasCaughtUp() throws IOException {
        flusher.flushOnceCaughtUp();
        append();
        loop.advance(1000);
        assertThat(flusher.confirmedOffset()).isZero();

        flusher.onCaughtUp();
        loop.advance(0);
        append();
        assertThat(log.flushedOffset()).isEqualTo(1);
        assertThat(flusher.confirmedOffset()).isEqualTo(2);
    }

    @Test
    void nothingIsFlushedAfterTheRoleHasEnded() throws IOException {
        flusher.configure(settings(NEVER, 800));
        append();
        flusher.close();
        loop.advance(10_000);

        assertThat(flushCount).isZero();
    }

    private void append() throws IOException {
        log.appendAsLeader(
                new BatchBuilder(Compression.NONE)
                        .add(0, null, new byte[1], List.of())
                        .build(),
                0);
        flusher.onAppended();
    }

    private static ReplicaSettings settings(long flushMessages, long flushMs) {
        return new ReplicaSettings(
                LOG_SETTINGS,
                new CleanupPolicy(true, -1, -1, false, 0, 0.5, 0, NEVER),
                TieringSettings.OFF,
                flushMessages,
                flushMs);
    }
}
