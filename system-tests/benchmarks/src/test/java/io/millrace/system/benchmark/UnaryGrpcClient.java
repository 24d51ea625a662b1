package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.millrace.client.consumer.Consumer;
import io.millrace.client.serialization.Serde;
import io.millrace.v1.Acks;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.FetchResponse;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.RecordServiceGrpc;
import io.millrace.v1.StoredRecord;
import java.util.ArrayList;
import java.util.Map;

/** The generated stub, as a program without our client uses it: one call at a time, all to one broker, and no keys. */
final class UnaryGrpcClient {
    private static final int RECORDS_PER_CALL = 250;

    private final Map<String, Object> settings;
    private final String topic;
    private final ManagedChannel channel;
    private final RecordServiceGrpc.RecordServiceBlockingStub stub;

    UnaryGrpcClient(Map<String, Object> settings, String topic) {
        this.settings = settings;
        this.topic = topic;
        String firstBroker = settings.get("bootstrap.servers").toString().split(",", 2)[0];
        channel = Grpc.newChannelBuilder(firstBroker, InsecureChannelCredentials.create())
                .build();
        stub = RecordServiceGrpc.newBlockingStub(channel);
    }

    /** A call that fails throws. */
    BenchmarkClient.Writer writer() {
        var request = ProduceRequest.newBuilder().setTopic(topic).setAcks(Acks.ACKS_ALL);
        var outcomes = new ArrayList<BenchmarkClient.Outcome>();
        Runnable flush = () -> {
            if (!outcomes.isEmpty()) {
                assertThat(stub.produce(request.build()).getPositionsCount()).isEqualTo(outcomes.size());
                outcomes.forEach(outcome -> outcome.accept(null));
                outcomes.clear();
                request.clearRecords();
            }
        };
        return new BenchmarkClient.Writer(
                (key, value, outcome) -> {
                    request.addRecords(NewRecord.newBuilder().setValue(ByteString.copyFrom(value)));
                    outcomes.add(outcome);
                    if (outcomes.size() == RECORDS_PER_CALL) {
                        flush.run();
                    }
                },
                flush,
                channel::shutdownNow);
    }

    /** A poll fetches once from each partition. */
    BenchmarkClient.Reader reader() {
        long[] offsets = new long[partitionCount()];
        return new BenchmarkClient.Reader(
                sink -> {
                    for (int partition = 0; partition < offsets.length; partition++) {
                        FetchResponse response = stub.fetch(FetchRequest.newBuilder()
                                .setTopic(topic)
                                .setPartition(partition)
                                .setOffset(offsets[partition])
                                .build());
                        for (StoredRecord record : response.getRecordsList()) {
                            sink.accept(record.getValue().toByteArray(), partition);
                        }
                        offsets[partition] = response.getNextOffset();
                    }
                },
                channel::shutdownNow);
    }

    private int partitionCount() {
        try (var consumer = Consumer.builder(Serde.bytes(), Serde.bytes())
                .properties(settings)
                .build()) {
            return consumer.partitionsOf(topic).size();
        }
    }
}
