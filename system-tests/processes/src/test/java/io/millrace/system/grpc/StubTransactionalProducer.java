package io.millrace.system.grpc;

import static io.millrace.system.grpc.GrpcStubs.produce;

import io.millrace.v1.CommitOffsetsRequest;
import io.millrace.v1.Decision;
import io.millrace.v1.EndTransactionRequest;
import io.millrace.v1.InitTransactionsRequest;
import io.millrace.v1.PartitionName;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.ProducerSequence;
import io.millrace.v1.TransactionalProducer;
import java.util.HashMap;
import java.util.Map;

/** A transactional producer made of generated stubs. */
final class StubTransactionalProducer {
    TransactionalProducer producer;

    private final GrpcStubs stubs;
    private final int nodeId;
    private final Map<PartitionName, Integer> sequences = new HashMap<>();

    StubTransactionalProducer(GrpcStubs stubs, int nodeId, String id) {
        this.stubs = stubs;
        this.nodeId = nodeId;
        producer = stubs.transactions(nodeId)
                .initTransactions(InitTransactionsRequest.newBuilder()
                        .setTransactionalId(id)
                        .build())
                .getProducer();
    }

    /** Returns the request, which can be sent again. */
    ProduceRequest write(String topic, int partition, String... values) {
        int sequence =
                sequences.merge(GrpcStubs.partition(topic, partition), values.length, Integer::sum) - values.length;
        var request = produce(topic, values)
                .setPartition(partition)
                .setTransactionalId(producer.getTransactionalId())
                .setProducer(ProducerSequence.newBuilder()
                        .setId(producer.getId())
                        .setEpoch(producer.getEpoch())
                        .setSequence(sequence))
                .build();
        stubs.records(nodeId).produce(request);
        return request;
    }

    void commitOffsets(CommitOffsetsRequest.Builder request) {
        stubs.groups(nodeId).commitOffsets(request.setTransaction(producer).build());
    }

    EndTransactionRequest commit() {
        return end(Decision.DECISION_COMMIT);
    }

    EndTransactionRequest abort() {
        return end(Decision.DECISION_ABORT);
    }

    private EndTransactionRequest end(Decision decision) {
        var request = EndTransactionRequest.newBuilder()
                .setProducer(producer)
                .setDecision(decision)
                .build();
        producer = stubs.transactions(nodeId).endTransaction(request).getProducer();
        sequences.clear();
        return request;
    }
}
