package io.millrace.grpc;

import static io.millrace.grpc.Statuses.require;
import static io.millrace.grpc.Statuses.valueOrThrow;
import static io.millrace.metadata.access.AclOperation.DESCRIBE;
import static io.millrace.metadata.access.AclOperation.READ;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.common.ErrorCode;
import io.millrace.core.BrokerServer;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.limits.ClientMemory;
import io.millrace.grpc.PartitionLeader.ReadPosition;
import io.millrace.storage.read.TimedOffset;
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
final class RecordService extends RecordServiceGrpc.RecordServiceImplBase {
    private final BrokerServer core;
    private final GrpcCalls calls;
    private final TopicResolver topics;
    private final LeaderRouter leaders;
    private final RecordProducer recordProducer;

    RecordService(BrokerServer core, GrpcCalls calls, TopicResolver topics, LeaderRouter leaders) {
        this.core = core;
        this.calls = calls;
        this.topics = topics;
        this.leaders = leaders;
        this.recordProducer = new RecordProducer(core.produce(), core.scheduler(), topics, leaders);
    }

    @Override
    public void produce(ProduceRequest request, StreamObserver<ProduceResponse> replies) {
        calls.answer(replies, call -> recordProducer.write(call, request));
    }

    @Override
    public void fetch(FetchRequest request, StreamObserver<FetchResponse> replies) {
        calls.answer(replies, call -> {
            require(request.getMaxWaitMs() >= 0, "max_wait_ms cannot be negative");
            require(request.getMaxRecords() >= 0, "max_records cannot be negative");
            PartitionLeader.ReadLimits limits =
                    call.withinQuota(RequestFields.readLimits(request.getMaxBytes(), request.getIsolation()));
            var deadline = call.deadlineOr((long) request.getMaxWaitMs() + CallContext.DEFAULT_TIMEOUT_MS);
            ClientMemory.Charge charge = call.newWorkCharge();
            return topics.find(call, READ, request.getTopic(), request.getPartition())
                    .thenApply(partition -> new ReadPosition(partition, request.getOffset(), PartitionLeader.ANY_EPOCH))
                    .thenCompose(
                            position -> leaders.fetch(call, position, request.getMaxWaitMs(), limits, charge, deadline))
                    .thenCompose(read -> RecordDecoder.decode(
                            call,
                            charge,
                            valueOrThrow(read),
                            request.getOffset(),
                            request.getMaxRecords(),
                            limits.maxBytes()));
        });
    }

    @Override
    public void getOffset(GetOffsetRequest request, StreamObserver<GetOffsetResponse> replies) {
        calls.answer(replies, call -> {
            long timestampMs = timeSought(request);
            Isolation isolation = RequestFields.isolation(request.getIsolation());
            return topics.find(call, DESCRIBE, request.getTopic(), request.getPartition())
                    .thenCompose(
                            partition -> leaders.findOffset(call, partition, timestampMs, isolation, call.deadline()))
                    .thenApply(found -> offsetReply(valueOrThrow(found), !request.hasBoundary()));
        });
    }

    @Override
    public void initProducer(InitProducerRequest request, StreamObserver<InitProducerResponse> replies) {
        calls.answer(
                replies,
                call -> call.permissions()
                        .toWriteIdempotently()
                        .then(() -> call.retry(
                                call.deadline(),
                                error -> error == ErrorCode.COORDINATOR_LOAD_IN_PROGRESS,
                                core.producerIds()::next))
                        .thenApply(id -> InitProducerResponse.newBuilder()
                                .setId(valueOrThrow(id))
                                .build()));
    }

    @Override
    public StreamObserver<ProduceBatchesRequest> produceBatches(StreamObserver<ProduceBatchesResponse> replies) {
        var flow = (ServerCallStreamObserver<ProduceBatchesResponse>) replies;
        return new ProduceStream(calls.begin(replies), flow, topics, leaders, core.produce(), core.clientMemory())
                .start();
    }

    @Override
    public void fetchBatches(FetchBatchesRequest request, StreamObserver<FetchBatchesResponse> replies) {
        var flow = (ServerCallStreamObserver<FetchBatchesResponse>) replies;
        FetchStream.start(calls.begin(replies), flow, request, topics, leaders);
    }

    private static long timeSought(GetOffsetRequest request) {
        if (request.hasTimestampMs()) {
            require(request.getTimestampMs() >= 0, "timestamp_ms cannot be negative");
            return request.getTimestampMs();
        }
        if (request.getMaxTimestamp()) {
            return PartitionLeader.MAX_TIMESTAMP;
        }
        return switch (request.getBoundary()) {
            case BOUNDARY_EARLIEST -> PartitionLeader.EARLIEST;
            case BOUNDARY_LATEST -> PartitionLeader.LATEST;
            case BOUNDARY_UNSPECIFIED, UNRECOGNIZED ->
                throw Statuses.status(
                        ErrorCode.INVALID_REQUEST,
                        "Set timestamp_ms, max_timestamp, or boundary to BOUNDARY_EARLIEST or BOUNDARY_LATEST");
        };
    }

    private static GetOffsetResponse offsetReply(TimedOffset found, boolean isByTime) {
        var reply = GetOffsetResponse.newBuilder();
        if (found.offset() >= 0) {
            reply.setOffset(found.offset());
            if (isByTime) {
                reply.setTimestampMs(found.timestamp());
            }
        }
        return reply.build();
    }
}
