package io.millrace.grpc.services;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.core.call.CallContext;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.routing.v1.RoutedRecords;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.v1.FetchBatchesRequest;
import io.millrace.v1.FetchBatchesResponse;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.FetchResponse;
import io.millrace.v1.GetOffsetRequest;
import io.millrace.v1.GetOffsetResponse;
import io.millrace.v1.InitProducerRequest;
import io.millrace.v1.InitProducerResponse;
import io.millrace.v1.ProduceBatchesRequest;
import io.millrace.v1.ProduceBatchesResponse;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.ProduceResponse;
import io.millrace.v1.RecordServiceGrpc;

/** millrace.v1.RecordService. */
public final class RecordService extends RecordServiceGrpc.RecordServiceImplBase {
    private final GrpcCalls calls;
    private final RoutedRecords records;
    private final ClientMemory memory;

    public RecordService(GrpcCalls calls, RoutedRecords records, ClientMemory memory) {
        this.calls = calls;
        this.records = records;
        this.memory = memory;
    }

    @Override
    public void produce(ProduceRequest request, StreamObserver<ProduceResponse> responses) {
        calls.answer(responses, call -> records.produce(call, request));
    }

    @Override
    public void fetch(FetchRequest request, StreamObserver<FetchResponse> responses) {
        calls.answer(responses, call -> records.fetch(call, request));
    }

    @Override
    public void getOffset(GetOffsetRequest request, StreamObserver<GetOffsetResponse> responses) {
        calls.answer(responses, call -> records.getOffset(call, request));
    }

    @Override
    public void initProducer(InitProducerRequest request, StreamObserver<InitProducerResponse> responses) {
        calls.answer(responses, records::initProducer);
    }

    @Override
    public StreamObserver<ProduceBatchesRequest> produceBatches(StreamObserver<ProduceBatchesResponse> responses) {
        CallContext call = calls.begin(responses);
        return new ProduceStream(
                        call,
                        (ServerCallStreamObserver<ProduceBatchesResponse>) responses,
                        records.batchProducer(call),
                        memory)
                .start();
    }

    @Override
    public void fetchBatches(FetchBatchesRequest request, StreamObserver<FetchBatchesResponse> responses) {
        records.fetchBatches(calls.begin(responses), request, GrpcCalls.streamOf(responses));
    }
}
