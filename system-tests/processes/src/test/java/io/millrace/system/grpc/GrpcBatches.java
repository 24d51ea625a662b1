package io.millrace.system.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import io.millrace.records.BatchBuilder;
import io.millrace.records.Compression;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.records.RecordCursor;
import io.millrace.v1.FetchBatchesRequest;
import io.millrace.v1.NewBatch;
import io.millrace.v1.PartitionBatches;
import io.millrace.v1.PartitionOffset;
import io.millrace.v1.ProduceBatchesRequest;
import java.util.ArrayList;
import java.util.List;

/** Builds and reads the messages of the ProduceBatches and FetchBatches streams. */
final class GrpcBatches {
    private GrpcBatches() {}

    static NewBatch of(String topic, int partition, String value) {
        return of(topic, partition, value, new BatchBuilder(Compression.NONE));
    }

    static NewBatch of(String topic, int partition, String value, BatchBuilder builder) {
        RecordBatch batch = builder.add(System.currentTimeMillis(), null, value.getBytes(UTF_8), List.of())
                .build();
        return NewBatch.newBuilder()
                .setTopic(topic)
                .setPartition(partition)
                .setBatch(ByteString.copyFrom(batch.bytes()))
                .build();
    }

    static ProduceBatchesRequest request(NewBatch... batches) {
        return ProduceBatchesRequest.newBuilder()
                .addAllBatches(List.of(batches))
                .build();
    }

    /** One offset for each partition, from partition 0. */
    static FetchBatchesRequest from(String topic, long... offsets) {
        var request = FetchBatchesRequest.newBuilder();
        for (long offset : offsets) {
            request.addPartitions(PartitionOffset.newBuilder()
                    .setTopic(topic)
                    .setPartition(request.getPartitionsCount())
                    .setOffset(offset));
        }
        return request.build();
    }

    static List<String> values(PartitionBatches batches) {
        var values = new ArrayList<String>();
        for (RecordBatch batch : RecordBatches.in(batches.getBatches().asReadOnlyByteBuffer())) {
            try (RecordCursor records = batch.records()) {
                while (records.next()) {
                    values.add(new String(records.toRecord().value(), UTF_8));
                }
            }
        }
        return values;
    }
}
