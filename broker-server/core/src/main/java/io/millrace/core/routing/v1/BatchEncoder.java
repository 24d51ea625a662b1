package io.millrace.core.routing.v1;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.RecordErrors;
import io.millrace.core.call.RefusedException;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.produce.ProduceService;
import io.millrace.core.routing.BorrowedBatch;
import io.millrace.metadata.image.Topic;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.Header;
import io.millrace.records.RecordBatch;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.ProducerSequence;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** Encodes the records of one Produce as batches, and refuses those that a leader would. */
final class BatchEncoder {
    private static final int MAX_BYTES_ON_SHARD = 1 << 20;

    /** Up to so many uncompressed records are encoded too quickly to need the scheduler. */
    private static final int MAX_PLAIN_RECORDS = 1000;

    /** About what a record takes in a batch beyond its size in the request. A buffer that starts large enough is never copied. */
    private static final int BYTES_PER_RECORD = 10;

    private final ProduceService produce;
    private final ProduceRequest request;
    private final Compression compression;
    private final long nowMs;

    BatchEncoder(ProduceRequest request, ProduceService produce, long nowMs) {
        this.nowMs = nowMs;
        this.produce = produce;
        this.request = request;
        this.compression = switch (request.getCompression()) {
            case COMPRESSION_UNSPECIFIED, COMPRESSION_NONE -> Compression.NONE;
            case COMPRESSION_GZIP -> Compression.GZIP;
            case COMPRESSION_SNAPPY -> Compression.SNAPPY;
            case COMPRESSION_LZ4 -> Compression.LZ4;
            case COMPRESSION_ZSTD -> Compression.ZSTD;
            case UNRECOGNIZED ->
                throw new RefusedException(
                        ErrorCode.UNSUPPORTED_COMPRESSION_TYPE, "Unknown compression " + request.getCompressionValue());
        };
    }

    /** Runs the encoding here, unless it is too much work for a shard. Compressing cannot be stopped halfway. */
    <T> CompletableFuture<T> run(RequestScheduler.Work<T> encoding, Topic topic, RequestScheduler scheduler) {
        if (compression != Compression.NONE && request.getSerializedSize() > MAX_BYTES_ON_SHARD) {
            return scheduler.offload(new Object(), encoding);
        }
        return compression != Compression.NONE
                        || request.getRecordsCount() > MAX_PLAIN_RECORDS
                        || produce.compresses(topic)
                ? scheduler.run(new Object(), encoding)
                : completedFuture(encoding.run(() -> {}));
    }

    /**
     * One batch for each partition. Throws a RefusedException, which names invalid records by their index in the request.
     *
     * @param partitions the partition of each record
     */
    Map<Integer, ByteString> encode(int[] partitions, Topic topic, Runnable checkpoint) {
        var indexesByPartition = new TreeMap<Integer, List<Integer>>();
        for (int index = 0; index < partitions.length; index++) {
            indexesByPartition
                    .computeIfAbsent(partitions[index], first -> new ArrayList<>())
                    .add(index);
        }
        var batches = new TreeMap<Integer, ByteString>();
        var invalid = new HashMap<String, BitSet>();
        var errors = EnumSet.noneOf(ErrorCode.class);
        indexesByPartition.forEach((partition, indexes) -> {
            Outcome<ByteString> batch = encode(indexes, topic, checkpoint);
            if (batch.recordErrors().isEmpty()) {
                batches.put(partition, RefusedException.valueOrThrow(batch));
                return;
            }
            errors.add(batch.error());
            batch.recordErrors()
                    .byReason()
                    .forEach((reason, inBatch) -> inBatch.stream()
                            .map(indexes::get)
                            .forEach(invalid.computeIfAbsent(reason, first -> new BitSet())::set));
        });
        if (!errors.isEmpty()) {
            throw new RefusedException(
                    errors.contains(ErrorCode.INVALID_TIMESTAMP)
                            ? ErrorCode.INVALID_TIMESTAMP
                            : ErrorCode.INVALID_RECORD,
                    new RecordErrors(invalid).summary());
        }
        return batches;
    }

    private Outcome<ByteString> encode(List<Integer> indexes, Topic topic, Runnable checkpoint) {
        int recordBytes = 0;
        for (int index : indexes) {
            recordBytes += request.getRecords(index).getSerializedSize() + BYTES_PER_RECORD;
        }
        var builder = new BatchBuilder(compression, RecordBatch.HEADER_BYTES + recordBytes);
        if (request.hasProducer()) {
            ProducerSequence producer = request.getProducer();
            builder.producer(producer.getId(), (short) producer.getEpoch(), producer.getSequence());
        }
        if (!request.getTransactionalId().isEmpty()) {
            builder.transactional();
        }
        for (int index : indexes) {
            checkpoint.run();
            add(request.getRecords(index), builder);
        }
        ByteString batch = UnsafeByteOperations.unsafeWrap(builder.build().bytes());
        // Validation stamps the batch, and only the leader may.
        var borrowed = new BorrowedBatch(batch);
        Outcome<RecordBatch> checked = produce.validate(topic, borrowed.bytes(), checkpoint);
        borrowed.restore();
        return checked.map(valid -> batch);
    }

    private void add(NewRecord record, BatchBuilder builder) {
        List<Header> headers = record.getHeadersList().stream()
                .map(header -> new Header(
                        header.getKey(), header.hasValue() ? header.getValue().toByteArray() : null))
                .toList();
        builder.add(
                record.hasTimestampMs() ? record.getTimestampMs() : nowMs,
                record.hasKey() ? record.getKey().toByteArray() : null,
                record.hasValue() ? record.getValue().toByteArray() : null,
                headers);
    }
}
