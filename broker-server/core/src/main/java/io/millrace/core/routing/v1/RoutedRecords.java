package io.millrace.core.routing.v1;

import static io.millrace.core.call.RefusedException.demand;
import static io.millrace.core.call.RefusedException.require;
import static io.millrace.core.call.RefusedException.valueOrThrow;

import io.millrace.common.ErrorCode;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.Deadline;
import io.millrace.core.call.RefusedException;
import io.millrace.core.call.ResponseStream;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.produce.ProduceService;
import io.millrace.core.produce.ProducerIdManager;
import io.millrace.core.routing.LeaderRouter;
import io.millrace.core.routing.PartitionLeader;
import io.millrace.core.routing.PartitionLeader.ReadPosition;
import io.millrace.core.routing.TopicResolver;
import io.millrace.core.security.TopicAction;
import io.millrace.storage.read.TimedOffset;
import io.millrace.v1.FetchBatchesRequest;
import io.millrace.v1.FetchBatchesResponse;
import io.millrace.v1.FetchRequest;
import io.millrace.v1.FetchResponse;
import io.millrace.v1.GetOffsetRequest;
import io.millrace.v1.GetOffsetResponse;
import io.millrace.v1.InitProducerResponse;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.ProduceResponse;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Checks a client's writes, reads and offset lookups, and runs them at the partitions' leaders. */
public final class RoutedRecords {
    private final TopicResolver topics;
    private final LeaderRouter leaders;
    private final ProduceService produce;
    private final ProducerIdManager producerIds;
    private final RequestScheduler scheduler;
    private final RecordProducer recordProducer;

    public RoutedRecords(
            TopicResolver topics,
            LeaderRouter leaders,
            ProduceService produce,
            ProducerIdManager producerIds,
            RequestScheduler scheduler,
            InstantSource clock) {
        this.topics = topics;
        this.leaders = leaders;
        this.produce = produce;
        this.producerIds = producerIds;
        this.scheduler = scheduler;
        this.recordProducer = new RecordProducer(produce, scheduler, topics, leaders, clock);
    }

    public CompletableFuture<ProduceResponse> produce(CallContext call, ProduceRequest request) {
        return recordProducer.write(call, request);
    }

    /** For one ProduceBatches call. */
    public BatchProducer batchProducer(CallContext call) {
        return new BatchProducer(call, topics, leaders, produce);
    }

    public CompletableFuture<FetchResponse> fetch(CallContext call, FetchRequest request) {
        require(request.getMaxWaitMs() >= 0, "max_wait_ms cannot be negative");
        require(request.getMaxRecords() >= 0, "max_records cannot be negative");
        PartitionLeader.ReadLimits limits = leaders.withinQuota(
                call, RequestFields.readLimits(request.getMaxBytes(), request.getIsolation(), request.getRack()));
        Deadline deadline = call.deadlineOr((long) request.getMaxWaitMs() + CallScope.DEFAULT_TIMEOUT_MS);
        ClientMemory.Charge charge = call.newWorkCharge();
        return topics.find(call, TopicAction.FETCH, request.getTopic(), request.getPartition())
                .thenApply(partition -> new ReadPosition(partition, request.getOffset(), PartitionLeader.ANY_EPOCH))
                .thenCompose(
                        position -> leaders.fetch(call, position, request.getMaxWaitMs(), limits, charge, deadline))
                .thenCompose(read -> {
                    leaders.countFetched(call, List.of(read));
                    return RecordDecoder.decode(
                            call,
                            scheduler,
                            charge,
                            valueOrThrow(read),
                            RecordDecoder.Selection.from(
                                    request.getOffset(), request.getMaxRecords(), limits.maxBytes()));
                });
    }

    /** Streams batches until the call ends, or every partition has been refused. */
    public void fetchBatches(
            CallContext call, FetchBatchesRequest request, ResponseStream<FetchBatchesResponse> responses) {
        try {
            new BatchFetchSession(
                            call,
                            responses,
                            leaders,
                            RequestFields.readLimits(request.getMaxBytes(), request.getIsolation(), request.getRack()))
                    .read(request.getPartitionsList(), topics);
        } catch (RuntimeException e) {
            call.fail(e);
        }
    }

    public CompletableFuture<GetOffsetResponse> getOffset(CallContext call, GetOffsetRequest request) {
        long timestampMs = timeSought(request);
        Isolation isolation = RequestFields.isolation(request.getIsolation());
        return topics.find(call, TopicAction.DESCRIBE, request.getTopic(), request.getPartition())
                .thenCompose(partition -> leaders.findOffset(call, partition, timestampMs, isolation, call.deadline()))
                .thenApply(found ->
                        offsetResponse(valueOrThrow(found), request.hasTimestampMs() || request.hasMaxTimestamp()));
    }

    public CompletableFuture<InitProducerResponse> initProducer(CallContext call) {
        demand(call.permissions().toWriteIdempotently());
        return call.retry(call.deadline(), error -> error == ErrorCode.COORDINATOR_LOAD_IN_PROGRESS, producerIds::next)
                .thenApply(id -> InitProducerResponse.newBuilder()
                        .setId(valueOrThrow(id))
                        .build());
    }

    private static long timeSought(GetOffsetRequest request) {
        if (request.hasTimestampMs()) {
            require(request.getTimestampMs() >= 0, "timestamp_ms cannot be negative");
            return request.getTimestampMs();
        }
        if (request.getMaxTimestamp()) {
            return PartitionLeader.MAX_TIMESTAMP;
        }
        if (request.hasTierBoundary()) {
            return switch (request.getTierBoundary()) {
                case TIER_BOUNDARY_EARLIEST_LOCAL -> PartitionLeader.EARLIEST_LOCAL;
                case TIER_BOUNDARY_LATEST_TIERED -> PartitionLeader.LATEST_TIERED;
                case TIER_BOUNDARY_EARLIEST_PENDING_UPLOAD -> PartitionLeader.EARLIEST_PENDING_UPLOAD;
                case TIER_BOUNDARY_UNSPECIFIED, UNRECOGNIZED ->
                    throw new RefusedException(ErrorCode.INVALID_REQUEST, "Unknown tier_boundary");
            };
        }
        return switch (request.getBoundary()) {
            case BOUNDARY_EARLIEST -> PartitionLeader.EARLIEST;
            case BOUNDARY_LATEST -> PartitionLeader.LATEST;
            case BOUNDARY_UNSPECIFIED, UNRECOGNIZED ->
                throw new RefusedException(
                        ErrorCode.INVALID_REQUEST,
                        "Set timestamp_ms, max_timestamp, or boundary to BOUNDARY_EARLIEST or BOUNDARY_LATEST");
        };
    }

    private static GetOffsetResponse offsetResponse(TimedOffset found, boolean isByTime) {
        var response = GetOffsetResponse.newBuilder();
        if (found.offset() >= 0) {
            response.setOffset(found.offset());
            if (isByTime) {
                response.setTimestampMs(found.timestamp());
            }
        }
        return response.build();
    }
}
