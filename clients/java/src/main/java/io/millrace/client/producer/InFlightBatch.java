package io.millrace.client.producer;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.UnsafeByteOperations;
import io.millrace.client.internal.CallFailure;
import io.millrace.records.BatchBuilder;
import io.millrace.records.LogRecord;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordCursor;
import io.millrace.v1.BatchResult;
import io.millrace.v1.NewBatch;
import io.millrace.v1.RecordError;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A batch in a {@link PartitionQueue}, with its send state; after a split, a part of a batch. Belongs to the client's
 * loop.
 */
final class InFlightBatch {
    final ProducerBatch batch;
    boolean isDue;
    int attempts;

    /** The result of the last attempt; this and {@code failure} are both null while the attempt is in flight. */
    @Nullable
    BatchResult acknowledgement;

    @Nullable
    CallFailure failure;

    /** The records that the last refusal blamed. */
    List<RecordError> recordErrors = List.of();

    boolean mayBeWritten;
    boolean wasSentAlone;
    boolean isFinished;

    private final int firstIndex;
    private int count;
    private @Nullable BatchBuilder plain;
    private @Nullable RecordBatch encoded;
    private boolean isStamped;

    InFlightBatch(ProducerBatch batch) {
        this(batch, 0);
    }

    private InFlightBatch(ProducerBatch batch, int firstIndex) {
        this.batch = batch;
        this.firstIndex = firstIndex;
    }

    /** Takes the records out of the accumulator, unless that has been done. */
    void seal(RecordAccumulator accumulator) {
        if (count == 0) {
            plain = accumulator.take(batch);
            count = plain.count();
        }
    }

    int count() {
        return count;
    }

    List<RecordCompletion> completions() {
        return batch.completions.subList(firstIndex, firstIndex + count);
    }

    boolean endsItsBatch() {
        return firstIndex + count == batch.completions.size();
    }

    boolean isAnswered() {
        return acknowledgement != null || failure != null;
    }

    boolean isStamped() {
        return isStamped;
    }

    void unstamp() {
        isStamped = false;
        mayBeWritten = false;
    }

    /** Sets producer id, epoch and sequence. Retries send the same bytes, so that the leader recognizes a duplicate. */
    void stamp(ProducerIdAndEpoch producer, int sequence, boolean isTransactional) {
        if (plain != null) {
            plain.producer(producer.id(), producer.epoch(), sequence);
            encoded = (isTransactional ? plain.transactional() : plain).build();
            plain = null;
        } else {
            encoded = requireNonNull(encoded).withProducer(producer.id(), producer.epoch(), sequence);
        }
        isStamped = true;
    }

    NewBatch toMessage() {
        return NewBatch.newBuilder()
                .setTopic(batch.partition.topic())
                .setPartition(batch.partition.partition())
                .setBatch(
                        UnsafeByteOperations.unsafeWrap(requireNonNull(encoded).bytes()))
                .build();
    }

    /** The same records in two unstamped halves. */
    List<InFlightBatch> split() {
        RecordBatch whole = requireNonNull(encoded);
        try (RecordCursor records = whole.records()) {
            int half = count / 2;
            return List.of(
                    part(records, whole, firstIndex, half), part(records, whole, firstIndex + half, count - half));
        }
    }

    private InFlightBatch part(RecordCursor records, RecordBatch whole, int from, int size) {
        var builder = new BatchBuilder(whole.compression());
        while (builder.count() < size && records.next()) {
            LogRecord record = records.toRecord();
            builder.add(record.timestamp(), record.key(), record.value(), record.headers());
        }
        var part = new InFlightBatch(batch, from);
        part.plain = builder;
        part.count = size;
        part.isDue = true;
        return part;
    }
}
