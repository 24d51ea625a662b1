package io.millrace.core.routing.v1;

import static com.google.protobuf.UnsafeByteOperations.unsafeWrap;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.CodedOutputStream;
import io.millrace.common.ErrorCode;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.RefusedException;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.routing.PartitionLeader.BatchRead;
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
import java.util.concurrent.CompletableFuture;
import java.util.function.LongPredicate;

/** Turns batches into one reply of plain records, decompressing no further than the reply has room for. */
public final class RecordDecoder {
    /** Small records and headers take several times their size on the heap, so a reply has one for so many bytes of room. */
    private static final int ROOM_PER_OBJECT = 96;

    /** Records take a little more in a reply than in their batch. */
    private static final int FIRST_ROOM_FACTOR = 2;

    private static final int MIN_ROOM_BYTES = 16 << 10;

    /**
     * Which records a reply takes.
     *
     * @param isWanted asked on any thread, for the offsets from {@code offset} on
     * @param maxRecords 0 for as many as fit
     */
    public record Selection(long offset, LongPredicate isWanted, int maxRecords, int maxBytes) {
        public static Selection from(long offset, int maxRecords, int maxBytes) {
            return new Selection(offset, any -> true, maxRecords, maxBytes);
        }
    }

    private final FetchResponse.Builder response = FetchResponse.newBuilder();
    private final LongPredicate isWanted;
    private final int maxRecords;
    private final long roomBytes;
    private final int maxBytes;
    private final Runnable checkpoint;
    private long bytes;
    private long objects;

    /** More than the room, if that is what ended the reply. */
    private long neededBytes;

    private RecordDecoder(Selection selection, long roomBytes, Runnable checkpoint) {
        this.isWanted = selection.isWanted();
        this.maxRecords = selection.maxRecords() == 0 ? Integer.MAX_VALUE : selection.maxRecords();
        this.maxBytes = selection.maxBytes();
        this.roomBytes = roomBytes;
        this.checkpoint = checkpoint;
        response.setNextOffset(selection.offset());
    }

    /**
     * Reserves memory for the records before it copies them, and again if they decompress to more. Completes on the loop. */
    public static CompletableFuture<FetchResponse> decode(
            CallScope call,
            RequestScheduler scheduler,
            ClientMemory.Charge charge,
            BatchRead read,
            Selection selection) {
        int maxBytes = selection.maxBytes();
        long firstRoom = Math.max(
                MIN_ROOM_BYTES,
                Math.min(maxBytes, (long) FIRST_ROOM_FACTOR * read.batches().size()));
        return new Object() {
            CompletableFuture<FetchResponse> within(long room, long reserved) {
                // A lone record beyond the limit is one array, with no objects to allow for.
                long needed = room + Math.min(room, maxBytes);
                return call.reserve(charge, needed - reserved)
                        .thenCompose(done -> call.await(scheduler.run(
                                charge, checkpoint -> new RecordDecoder(selection, room, checkpoint).decode(read))))
                        .thenCompose(fetch -> fetch.neededBytes > room
                                ? within(fetch.neededBytes, needed)
                                : completedFuture(fetch.response.build()));
            }
        }.within(firstRoom, 0);
    }

    private RecordDecoder decode(BatchRead read) {
        var aborted = new AbortedBatches();
        read.aborted().forEach(each -> aborted.add(each.producerId(), each.firstOffset()));
        try {
            for (RecordBatch batch : RecordBatches.in(read.batches().asReadOnlyByteBuffer())) {
                if (aborted.admits(batch) && batch.nextOffset() > response.getNextOffset() && !addAll(batch)) {
                    break;
                }
                response.setNextOffset(Math.max(response.getNextOffset(), batch.nextOffset()));
            }
        } catch (InvalidBatchException damage) {
            // The records before the damage are good; the next fetch starts at it.
            if (response.getRecordsCount() == 0) {
                throw new RefusedException(
                        ErrorCode.CORRUPT_MESSAGE,
                        "Cannot read offset " + response.getNextOffset() + ": " + damage.getMessage(),
                        RefusedException.Effect.DATA_LOSS);
            }
        }
        response.setHighWatermark(read.highWatermark())
                .setLogStartOffset(read.logStartOffset())
                .setLastStableOffset(read.lastStableOffset());
        return this;
    }

    /** Returns false if the reply filled up first. */
    private boolean addAll(RecordBatch batch) {
        // The caller never sees the CRC, so it is checked here.
        if (!batch.isCrcValid()) {
            throw new InvalidBatchException(BatchFault.CORRUPT, "its batch fails its CRC");
        }
        try (RecordCursor records = batch.records(checkpoint)) {
            while (records.next()) {
                if (response.getRecordsCount() == maxRecords) {
                    return false;
                }
                if (records.offset() >= response.getNextOffset()
                        && isWanted.test(records.offset())
                        && !(hasRoomFor(records.sizeInBytes()) && add(stored(records.toRecord(), batch)))) {
                    return false;
                }
            }
        }
        return true;
    }

    /** Asked before the record is copied. The first one goes in whatever its size. */
    private boolean hasRoomFor(int recordBytes) {
        boolean isFirst = response.getRecordsCount() == 0;
        if (!isFirst && bytes + recordBytes > maxBytes) {
            return false;
        }
        boolean fits = bytes + recordBytes <= roomBytes && (isFirst || objects < roomBytes / ROOM_PER_OBJECT);
        neededBytes = fits ? 0 : Math.max(maxBytes, isFirst ? recordBytes : 0);
        return fits;
    }

    private boolean add(StoredRecord record) {
        bytes += CodedOutputStream.computeMessageSize(FetchResponse.RECORDS_FIELD_NUMBER, record);
        objects += 1 + record.getHeadersCount();
        if (bytes > maxBytes && response.getRecordsCount() > 0) {
            return false;
        }
        response.addRecords(record).setNextOffset(record.getOffset() + 1);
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
