package io.millrace.storage;

import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.storage.io.PartitionDirectory;
import io.millrace.storage.producer.SequenceVerdict;
import io.millrace.storage.read.LogReader;
import io.millrace.storage.segment.LogResources;
import io.millrace.storage.segment.LogSettings;
import io.millrace.storage.segment.Segment;
import io.millrace.storage.segment.Segments;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes batches at the end of a log, and rolls its segments. Only for the thread that owns the log. */
final class LogAppender {
    private static final Logger LOG = LoggerFactory.getLogger(LogAppender.class);

    /** The lowest effective {@code segment.bytes} once the node has too many segments. */
    private static final int MIN_SEGMENT_BYTES_WHEN_TOO_MANY = 1 << 20;

    /** Producer state of up to this size is saved at every roll. */
    private static final int SMALL_STATE_BYTES = 4 << 10;

    private final PartitionLog log;
    private final LogResources resources;
    private final PartitionDirectory directory;
    private final Segments segments;
    private final LogReader reader;
    private final LogFlusher flusher;
    private long bytesSinceSnapshot;
    private boolean isSoleCopy;

    LogAppender(
            PartitionLog log,
            LogResources resources,
            PartitionDirectory directory,
            Segments segments,
            LogReader reader,
            LogFlusher flusher) {
        this.log = log;
        this.resources = resources;
        this.directory = directory;
        this.segments = segments;
        this.reader = reader;
        this.flusher = flusher;
        this.isSoleCopy = log.flags().isSoleCopy();
    }

    void setSoleCopy(boolean isSole) {
        isSoleCopy = isSole;
    }

    int appendAsLeader(List<RecordBatch> batches, int leaderEpoch) throws IOException {
        validator().checkEpoch(leaderEpoch);
        long nowMs = log.nowMs();
        Segment segment = segmentFor(batches.get(0), nowMs);
        List<RecordBatch> run = BatchCoalescer.leadingRun(
                batches,
                segment,
                rollSettings(),
                nowMs,
                batch -> log.checkSequence(batch).kind() == SequenceVerdict.Kind.ACCEPT);
        long offset = log.endOffset();
        for (RecordBatch batch : run) {
            batch.stamp(offset, leaderEpoch);
            offset = batch.nextOffset();
        }
        write(segment, BatchCoalescer.join(run), nowMs);
        return run.size();
    }

    void appendAsFollower(ByteBuffer batches) throws IOException {
        for (ByteBuffer run : validator().validate(batches)) {
            spreadOverSegments(run);
        }
    }

    void roll() throws IOException {
        log.checkUsable();
        if (log.hasSegments() && log.endOffset() > segments.active().baseOffset()) {
            if (segments.active().damage().isEmpty()) {
                segments.active().trim();
            }
            if (LOG.isDebugEnabled()) {
                LOG.debug(
                        "Rolling {} at offset {}, after a segment of {} bytes",
                        directory.path(),
                        log.endOffset(),
                        segments.active().size());
            }
            bytesSinceSnapshot += segments.active().size();
            segments.add(Segment.create(resources, directory, log.endOffset()));
            // With small segments and many producers, the snapshots would outweigh the records.
            if (log.state().isComplete()
                    && log.producers().heapBytes() <= Math.max(SMALL_STATE_BYTES, bytesSinceSnapshot)) {
                flusher.noteRoll(log.state().snapshot());
                bytesSinceSnapshot = 0;
            }
        }
    }

    private void spreadOverSegments(ByteBuffer rest) throws IOException {
        long nowMs = log.nowMs();
        while (rest.hasRemaining()) {
            var first = RecordBatch.at(rest, rest.position());
            Segment segment = segmentFor(first, nowMs);
            int room = Math.max(first.sizeInBytes(), rollSettings().segmentBytes() - segment.size());
            int bytes = rest.remaining() <= room ? rest.remaining() : RecordBatches.wholeBytesWithin(rest, room);
            write(segment, rest.slice(rest.position(), bytes), nowMs);
            rest.position(rest.position() + bytes);
        }
    }

    private Segment segmentFor(RecordBatch batch, long nowMs) throws IOException {
        log.checkUsable();
        if (isSoleCopy != log.flags().isSoleCopy()) {
            log.flags().setSoleCopy(isSoleCopy);
            flusher.noteNewFile();
        }
        if (segments.isEmpty()) {
            directory.writeTopicIdName(log.topicId());
            segments.add(Segment.create(resources, directory, log.endOffset()));
        } else if (!segments.active().hasRoomFor(batch, rollSettings(), nowMs)) {
            roll();
        }
        return segments.active();
    }

    private void write(Segment segment, ByteBuffer batches, long nowMs) throws IOException {
        long baseOffset = segment.endOffset();
        LogSettings current = log.settings();
        segment.append(batches, current.indexIntervalBytes());
        for (RecordBatch batch : RecordBatches.in(batches)) {
            log.state().add(batch, nowMs, current.producerExpirationMs());
        }
        reader.noteAppend(baseOffset, batches.remaining(), nowMs);
    }

    private LogSettings rollSettings() {
        LogSettings own = log.settings();
        return own.segmentBytes() < MIN_SEGMENT_BYTES_WHEN_TOO_MANY
                        && resources.openFiles().hasTooManySegments()
                ? new LogSettings(
                        MIN_SEGMENT_BYTES_WHEN_TOO_MANY,
                        own.segmentMs(),
                        own.segmentJitterMs(),
                        own.indexIntervalBytes(),
                        own.producerExpirationMs(),
                        own.deleteDelayMs())
                : own;
    }

    private AppendValidator validator() {
        return new AppendValidator(directory.path(), log.endOffset(), log.lastEpoch());
    }
}
