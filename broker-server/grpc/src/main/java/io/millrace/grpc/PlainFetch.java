package io.millrace.grpc;

import static com.google.protobuf.UnsafeByteOperations.unsafeWrap;

import com.google.protobuf.CodedOutputStream;
import io.grpc.Status;
import io.millrace.grpc.Leader.Read;
import io.millrace.metadata.ErrorCode;
import io.millrace.records.AbortedBatches;
import io.millrace.records.BatchFault;
import io.millrace.records.Header;
import io.millrace.records.InvalidBatchException;
import io.millrace.records.LogRecord;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import io.millrace.v1.FetchResponse;
import io.millrace.v1.StoredRecord;
import io.millrace.v1.TimestampType;

/** Turns batches into one reply of plain records, decompressing no further than the reply has room for. */
final class PlainFetch {
    private final FetchResponse.Builder reply = FetchResponse.newBuilder();
    private final int maxRecords;
    private long bytesLeft;

    /** @param maxRecords 0 for as many as fit */
    PlainFetch(long offset, int maxRecords, int maxBytes) {
        this.maxRecords = maxRecords == 0 ? Integer.MAX_VALUE : maxRecords;
        this.bytesLeft = maxBytes;
        reply.setNextOffset(offset);
    }

    FetchResponse decode(Read read) {
        var aborted = new AbortedBatches();
        read.aborted().forEach(each -> aborted.add(each.producerId(), each.firstOffset()));
        try {
            for (RecordBatch batch : RecordBatches.in(read.batches().asReadOnlyByteBuffer())) {
                if (aborted.admits(batch) && batch.nextOffset() > reply.getNextOffset() && !addAll(batch)) {
                    break;
                }
                reply.setNextOffset(Math.max(reply.getNextOffset(), batch.nextOffset()));
            }
        } catch (InvalidBatchException damage) {
            // The records before the damage are good; the next fetch starts at it.
            if (reply.getRecordsCount() == 0) {
                throw Status.DATA_LOSS
                        .withDescription("Cannot read offset " + reply.getNextOffset() + ": " + damage.getMessage())
                        .asRuntimeException(Statuses.trailers(ErrorCode.CORRUPT_MESSAGE.name()));
            }
        }
        return reply.setHighWatermark(read.highWatermark())
                .setLogStartOffset(read.logStartOffset())
                .setLastStableOffset(read.lastStableOffset())
                .build();
    }

    /** Returns false if the reply filled up first. */
    private boolean addAll(RecordBatch batch) {
        // The caller never sees the CRC, so it is checked here.
        if (!batch.isCrcValid()) {
            throw new InvalidBatchException(BatchFault.CORRUPT, "its batch fails its CRC");
        }
        try (RecordCursor records = batch.records()) {
            while (records.next()) {
                if (records.offset() >= reply.getNextOffset() && !add(stored(records.toRecord(), batch))) {
                    return false;
                }
            }
        }
        return true;
    }

    private boolean add(StoredRecord record) {
        bytesLeft -= CodedOutputStream.computeMessageSize(FetchResponse.RECORDS_FIELD_NUMBER, record);
        if (reply.getRecordsCount() == maxRecords || (bytesLeft < 0 && reply.getRecordsCount() > 0)) {
            return false;
        }
        reply.addRecords(record).setNextOffset(record.getOffset() + 1);
        return true;
    }

    private static StoredRecord stored(LogRecord record, RecordBatch batch) {
        var stored = StoredRecord.newBuilder()
                .setOffset(record.offset())
                .setTimestampMs(record.timestamp())
                .setTimestampType(
                        switch (batch.timestampType()) {
                            case CREATE_TIME -> TimestampType.TIMESTAMP_TYPE_CREATE_TIME;
                            case LOG_APPEND_TIME -> TimestampType.TIMESTAMP_TYPE_LOG_APPEND_TIME;
                        });
        if (record.key() != null) {
            stored.setKey(unsafeWrap(record.key()));
        }
        if (record.value() != null) {
            stored.setValue(unsafeWrap(record.value()));
        }
        for (Header header : record.headers()) {
            var copy = stored.addHeadersBuilder().setKey(header.key());
            if (header.value() != null) {
                copy.setValue(unsafeWrap(header.value()));
            }
        }
        return stored.build();
    }
}
