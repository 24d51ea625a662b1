package io.millrace.replication.tiering;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteLog;
import io.millrace.metadata.image.RemoteRecord;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.storage.PartitionLog;
import io.millrace.storage.SimulatedDisk;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.directory.LogStore;
import io.millrace.storage.segment.CleanupPolicy;
import io.millrace.storage.segment.LogSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TieredRetentionTest {
    private static final Path DIRECTORY = Path.of("/data");
    private static final long NOW_MS = 1_000_000;
    private static final long NEVER = Long.MAX_VALUE;
    private static final PartitionId ID = new PartitionId(new UUID(1, 1), 0);

    private final PartitionLog log;
    private final RemoteLog remote;

    /** Three segments of one record each, all uploaded. Only the second is old. */
    TieredRetentionTest() throws IOException {
        log = LogStore.open(
                        new SimulatedDisk(DIRECTORY),
                        List.of(DIRECTORY),
                        8,
                        InstantSource.fixed(Instant.ofEpochMilli(NOW_MS)))
                .open(new TopicPartition("t", 0), ID.topicId(), new LogSettings(1024, NEVER, 4096, NEVER));
        var segments = new ArrayList<RemoteSegment>();
        for (long timestamp : List.of(NOW_MS, 1L, NOW_MS)) {
            RecordBatch batch = new BatchBuilder(Compression.NONE)
                    .add(timestamp, null, new byte[600], List.of())
                    .build();
            long offset = log.endOffset();
            log.appendAsLeader(List.of(batch), 0);
            segments.add(new RemoteSegment(
                    offset, offset + 1, offset + 1, 0, batch.sizeInBytes(), 1, 0, timestamp, timestamp, 0, false));
        }
        log.setHighWatermark(log.endOffset());
        remote = RemoteLog.EMPTY.apply(new RemoteRecord.RemoteLogChanged(ID, 1, 3, true, 0, 0, 0, segments));
    }

    @Test
    void aLocalDeletionOnAnotherThreadIsNotTakenForRetention() throws IOException {
        long localStart = log.startOffset();

        log.logStart().prepareMove(1).run();

        assertThat(TieredRetention.retainedFrom(remote, log, localStart, CleanupPolicy.retaining(1000, -1), NOW_MS))
                .isZero();
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 1, 2})
    void eachSegmentCountsOnceWhereverTheLocalPartStarts(long localStart) throws IOException {
        log.logStart().prepareMove(localStart).run();
        CleanupPolicy twoSegments = CleanupPolicy.retaining(-1, 2 * remote.sizeBytes() / 3);

        assertThat(TieredRetention.retainedFrom(remote, log, localStart, twoSegments, NOW_MS))
                .isOne();
    }
}
