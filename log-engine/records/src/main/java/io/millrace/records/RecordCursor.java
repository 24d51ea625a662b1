package io.millrace.records;

import static io.millrace.records.InvalidBatchException.invalid;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Steps through a batch's records, checking their form. Keys, values and headers are passed over unless {@link
 * #toRecord} or {@link #toKeyed} asks for them. A malformed record throws {@link InvalidBatchException}.
 *
 * <pre>
 * record: length, attributes (int8), timestamp delta, offset delta, key, value, header count, (key, value)...
 * </pre>
 *
 * Numbers are zigzag varints. A key or value is its length, -1 for null, and its bytes.
 */
public final class RecordCursor implements AutoCloseable {
    static final int MAX_DECOMPRESSED_RECORD_BYTES = 64 << 20;
    static final int MAX_DECOMPRESSED_BATCH_BYTES = 512 << 20;

    /** An empty header takes two bytes in a record and thirty times that on the heap. */
    static final int MAX_HEADERS = 100_000;

    /** What compaction needs to know of a record. A tombstone is one without a value. */
    public record Keyed(ByteBuffer key, boolean isTombstone) {}

    private final RecordInput input;
    private final long baseOffset;
    private final long baseTimestamp;
    private final boolean hasAppendTime;

    private int recordsLeft;
    private long recordEnd;
    private long offset;
    private long timestamp;
    private int sizeInBytes;
    private int keyLength;
    private boolean isBodyUnread;
    private @Nullable LogRecord copy;

    RecordCursor(RecordBatch batch, Runnable checkpoint) {
        baseOffset = batch.baseOffset();
        hasAppendTime = batch.timestampType() == TimestampType.LOG_APPEND_TIME;
        baseTimestamp = hasAppendTime ? batch.maxTimestamp() : batch.baseTimestamp();
        recordsLeft = batch.recordCount();
        input = new RecordInput(batch, checkpoint);
    }

    /** Moves to the next record, if there is one. */
    public boolean next() {
        if (isBodyUnread) {
            skipBody();
        }
        copy = null;
        if (recordsLeft <= 0) {
            if (!input.isAtEnd()) {
                throw invalid("The batch holds more than the records it counts");
            }
            return false;
        }
        recordsLeft--;
        readHead();
        return true;
    }

    public long offset() {
        return offset;
    }

    public long timestamp() {
        return timestamp;
    }

    /** The size of the current record, known before any of it is copied. */
    public int sizeInBytes() {
        return sizeInBytes;
    }

    public boolean hasKey() {
        return keyLength >= 0;
    }

    /** Copies the current record's key, and passes over the rest. Call it once, in place of {@link #toRecord}. */
    public Keyed toKeyed() {
        if (!isBodyUnread || !hasKey()) {
            throw new IllegalStateException("The cursor is not at an unread record with a key");
        }
        ByteBuffer key = ByteBuffer.wrap(input.readBytes(keyLength));
        return new Keyed(key, skipAfterKey() < 0);
    }

    /**
     * Copies no more of the current record than this, and passes over the rest. Call it once, in place of
     * {@link #toRecord}.
     */
    public RecordExcerpt toExcerpt(int maxBytes, int maxHeaders, int maxHeaderBytes) {
        if (!isBodyUnread) {
            throw new IllegalStateException("The cursor is not at an unread record");
        }
        RecordExcerpt.Field key = keyLength < 0 ? null : readStart(keyLength, maxBytes);
        RecordExcerpt.Field value = readNullableStart(maxBytes);
        int headerCount = readHeaderCount();
        var headers = new ArrayList<RecordExcerpt.HeaderExcerpt>();
        for (int index = 0; index < headerCount; index++) {
            var header = new RecordExcerpt.HeaderExcerpt(
                    readStart(readHeaderKeyLength(), maxHeaderBytes), readNullableStart(maxHeaderBytes));
            if (index < maxHeaders) {
                headers.add(header);
            }
        }
        endBody();
        return new RecordExcerpt(key, value, headers, headerCount);
    }

    /** Copies the current record to the heap. */
    public LogRecord toRecord() {
        if (isBodyUnread) {
            copy = readBody();
        }
        if (copy == null) {
            throw new IllegalStateException("The cursor is not at a record");
        }
        return copy;
    }

    @Override
    public void close() {
        input.close();
    }

    private void readHead() {
        sizeInBytes = input.readVarint();
        input.checkRecordSize(sizeInBytes);
        recordEnd = input.bytesRead() + sizeInBytes;
        input.skip(1); // No attribute of a record is in use.
        long timestampDelta = input.readVarlong();
        timestamp = hasAppendTime ? baseTimestamp : baseTimestamp + timestampDelta;
        offset = baseOffset + input.readVarint();
        keyLength = readLength();
        isBodyUnread = true;
    }

    private void skipBody() {
        input.skip(Math.max(keyLength, 0));
        skipAfterKey();
    }

    /** Returns the length of the value. */
    private int skipAfterKey() {
        int valueLength = readLength();
        input.skip(Math.max(valueLength, 0));
        for (int left = readHeaderCount(); left > 0; left--) {
            input.skip(readHeaderKeyLength());
            input.skip(Math.max(readLength(), 0));
        }
        endBody();
        return valueLength;
    }

    private LogRecord readBody() {
        byte[] key = readNullable(keyLength);
        byte[] value = readNullable(readLength());
        var headers = new ArrayList<Header>();
        for (int left = readHeaderCount(); left > 0; left--) {
            var name = new String(input.readBytes(readHeaderKeyLength()), UTF_8);
            headers.add(new Header(name, readNullable(readLength())));
        }
        endBody();
        return new LogRecord(offset, timestamp, key, value, List.copyOf(headers));
    }

    private void endBody() {
        isBodyUnread = false;
        if (input.bytesRead() != recordEnd) {
            throw invalid("A record's fields do not add up to its length");
        }
    }

    private byte @Nullable [] readNullable(int length) {
        return length < 0 ? null : input.readBytes(length);
    }

    private RecordExcerpt.@Nullable Field readNullableStart(int maxBytes) {
        int length = readLength();
        return length < 0 ? null : readStart(length, maxBytes);
    }

    private RecordExcerpt.Field readStart(int length, int maxBytes) {
        byte[] start = input.readBytes(Math.min(length, maxBytes));
        input.skip(length - start.length);
        return new RecordExcerpt.Field(ByteBuffer.wrap(start), length);
    }

    private int readLength() {
        int length = input.readVarint();
        if (length < -1 || length > recordEnd - input.bytesRead()) {
            throw invalid("A record holds a field whose length, " + length + ", does not fit it");
        }
        return length;
    }

    private int readHeaderCount() {
        int count = input.readVarint();
        if (count < 0 || count > MAX_HEADERS) {
            throw invalid("A record must have between 0 and " + MAX_HEADERS + " headers, not " + count);
        }
        return count;
    }

    private int readHeaderKeyLength() {
        int length = readLength();
        if (length < 0) {
            throw invalid("A record has a header without a key");
        }
        return length;
    }
}
