package io.millrace.cli.dump;

import io.millrace.cli.common.Output;
import io.millrace.cli.common.Progress;
import io.millrace.records.Header;
import io.millrace.records.InvalidBatchException;
import io.millrace.records.LogRecord;
import io.millrace.records.Marker;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordCursor;
import io.millrace.records.TimestampType;
import io.millrace.storage.inspect.SegmentInspector;
import io.millrace.storage.inspect.SegmentInspector.Found;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Prints a segment's batches and records in Kafka's layout.
 *
 * @param payloads null to leave out keys and values
 */
record SegmentDump(
        boolean showsRecords,
        boolean showsMetadata,
        @Nullable PayloadFormatter payloads,
        long maxBytes) {
    /** Returns false if some records could not be shown. The batches after them are printed all the same. */
    boolean print(Path file) throws IOException {
        try (var segment = new SegmentInspector(file);
                var progress = new Progress("Bytes read", Math.min(segment.size(), maxBytes))) {
            long expectedOffset = segment.baseOffset();
            Output.write("Log starting offset: " + expectedOffset + "\n");
            boolean isAllShown = true;
            for (Found found = segment.next(); found != null; found = segment.next()) {
                RecordBatch header = found.header();
                if (found.position() + header.sizeInBytes() > maxBytes) {
                    return isAllShown;
                }
                if (header.baseOffset() != expectedOffset) {
                    DumpWarnings.print("Non-consecutive offsets in " + file + ": the batch at position "
                            + found.position() + " starts at " + header.baseOffset() + " instead of " + expectedOffset);
                }
                expectedOffset = header.nextOffset();
                Output.write(batchLine(found));
                isAllShown &= !showsRecords || printRecords(segment, found);
                progress.advance(header.sizeInBytes());
            }
            if (maxBytes >= segment.size()) {
                printTail(file, segment.tail());
            }
            return isAllShown;
        }
    }

    private boolean printRecords(SegmentInspector segment, Found found) {
        try {
            RecordBatch batch = segment.whole(found);
            boolean isAllShown = true;
            try (RecordCursor cursor = batch.records()) {
                while (cursor.next()) {
                    isAllShown &= printRecord(batch, cursor.toRecord());
                }
            }
            return isAllShown;
        } catch (InvalidBatchException | IOException e) {
            DumpWarnings.print("Cannot read the records at position " + found.position() + ": " + e.getMessage());
            return false;
        }
    }

    private boolean printRecord(RecordBatch batch, LogRecord record) {
        String metadata = showsMetadata ? metadata(batch, record) : "";
        try {
            writeRecordLine(metadata + (payloads == null || batch.isControl() ? "" : payloads.format(record)));
            return true;
        } catch (IllegalArgumentException e) {
            writeRecordLine(metadata);
            DumpWarnings.print("Cannot decode the record at offset " + record.offset() + ": " + e.getMessage());
            return false;
        }
    }

    private static void writeRecordLine(String fields) {
        Output.write(fields.isEmpty() ? "\n" : "|" + fields + "\n");
    }

    private static void printTail(Path file, SegmentInspector.Tail tail) {
        if (tail.bytes() > 0 && tail.isAllZeros()) {
            DumpWarnings.print(file + " ends in " + tail.bytes() + " zeros, which log.append.method=mmap reserves");
        } else if (tail.bytes() > 0) {
            Output.write("Found " + tail.bytes() + " invalid bytes at the end of " + file.getFileName() + "\n");
        }
    }

    private static String batchLine(Found found) {
        RecordBatch batch = found.header();
        return "baseOffset: " + batch.baseOffset()
                + " lastOffset: " + batch.lastOffset()
                + " count: " + batch.recordCount()
                + " baseSequence: " + batch.baseSequence()
                + " lastSequence: " + batch.lastSequence()
                + " producerId: " + batch.producerId()
                + " producerEpoch: " + batch.producerEpoch()
                + " partitionLeaderEpoch: " + batch.leaderEpoch()
                + " isTransactional: " + batch.isTransactional()
                + " isControl: " + batch.isControl()
                + " deleteHorizonMs: " + optional(batch.deleteHorizon())
                + " position: " + found.position()
                + timeLabel(batch) + batch.maxTimestamp()
                + " size: " + batch.sizeInBytes()
                + " magic: 2 compresscodec: " + codec(batch)
                + " crc: " + Integer.toUnsignedString(batch.storedCrc())
                + " isvalid: " + found.isCrcValid() + "\n";
    }

    private static String metadata(RecordBatch batch, LogRecord record) {
        long sequence = batch.baseSequence() < 0
                ? -1
                : (batch.baseSequence() + record.offset() - batch.baseOffset()) & Integer.MAX_VALUE;
        return " offset: " + record.offset()
                + timeLabel(batch) + record.timestamp()
                + " keySize: " + size(record.key())
                + " valueSize: " + size(record.value())
                + " sequence: " + sequence
                + record.headers().stream().map(Header::key).collect(Collectors.joining(",", " headerKeys: [", "]"))
                + (batch.isControl() ? marker(Marker.of(batch)) : "");
    }

    /** As Kafka prints a number that may be absent. */
    static String optional(long number) {
        return number < 0 ? "OptionalLong.empty" : "OptionalLong[" + number + "]";
    }

    private static String marker(Marker marker) {
        return " endTxnMarker: " + (marker.commit() ? "COMMIT" : "ABORT") + " coordinatorEpoch: "
                + marker.coordinatorEpoch();
    }

    private static String timeLabel(RecordBatch batch) {
        return batch.timestampType() == TimestampType.CREATE_TIME ? " CreateTime: " : " LogAppendTime: ";
    }

    private static String codec(RecordBatch batch) {
        try {
            return batch.compression().name().toLowerCase(Locale.ROOT);
        } catch (InvalidBatchException e) {
            return "unknown";
        }
    }

    private static int size(byte @Nullable [] bytes) {
        return bytes == null ? -1 : bytes.length;
    }
}
