package io.millrace.core.routing.v1;

import static io.millrace.core.call.RefusedException.require;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.ByteString;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.common.RecordErrors;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.Deadline;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.produce.ProduceService;
import io.millrace.core.routing.LeaderRouter;
import io.millrace.core.routing.PartitionLeader.BatchWrite;
import io.millrace.core.routing.PartitionWriteQueue;
import io.millrace.core.routing.TopicResolver;
import io.millrace.core.security.TopicAction;
import io.millrace.metadata.image.PartitionId;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.v1.BatchResult;
import io.millrace.v1.NewBatch;
import io.millrace.v1.ProduceBatchesRequest;
import io.millrace.v1.ProduceBatchesResponse;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Checks and writes the batches of one ProduceBatches call. Each partition's batches keep their order. */
public final class BatchProducer {
    public static final int MAX_BATCHES_PER_REQUEST = 1024;

    private static final int MAX_IDLE_QUEUES = 10_000;
    private static final int BYTES_PER_QUEUE = ClientMemory.HEAP_WEIGHT * 300;

    private final CallContext call;
    private final TopicResolver topics;
    private final LeaderRouter leaders;
    private final ProduceService produce;
    private final Map<PartitionId, PartitionWriteQueue> queues = new HashMap<>();

    BatchProducer(CallContext call, TopicResolver topics, LeaderRouter leaders, ProduceService produce) {
        this.call = call;
        this.topics = topics;
        this.leaders = leaders;
        this.produce = produce;
    }

    /** What its queues are charged, besides the batches in them. */
    public long chargeBytes() {
        return (long) BYTES_PER_QUEUE * queues.size();
    }

    /** Changes the request's batches in place. Throws a {@code RefusedException} if it is malformed. Completes on the call's loop. */
    public CompletableFuture<ProduceBatchesResponse> write(ProduceBatchesRequest request) {
        require(
                request.getBatchesCount() <= MAX_BATCHES_PER_REQUEST,
                "A request may hold at most " + MAX_BATCHES_PER_REQUEST + " batches");
        require(request.getTimeoutMs() >= 0, "timeout_ms cannot be negative");
        Acks acks = RequestFields.acks(request.getAcks());
        String transactionalId = request.getTransactionalId();
        if (!transactionalId.isEmpty()) {
            RequestFields.transactionalId(transactionalId);
            require(acks == Acks.ALL, "transactional_id needs ACKS_ALL");
        }
        Deadline deadline =
                call.after(request.getTimeoutMs() == 0 ? CallScope.DEFAULT_TIMEOUT_MS : request.getTimeoutMs());
        if (queues.size() > MAX_IDLE_QUEUES) {
            queues.values().removeIf(PartitionWriteQueue::isIdle);
        }
        var results = new ArrayList<CompletableFuture<Outcome<Appended>>>(request.getBatchesCount());
        for (NewBatch batch : request.getBatchesList()) {
            results.add(write(batch, acks, transactionalId, deadline));
        }
        return Futures.whenAll(results).thenApply(done -> {
            List<BatchResult> all = resultsOf(results);
            leaders.countProduced(call, acknowledged(request, all));
            return ProduceBatchesResponse.newBuilder().addAllResults(all).build();
        });
    }

    private static List<ByteString> acknowledged(ProduceBatchesRequest request, List<BatchResult> results) {
        var acknowledged = new ArrayList<ByteString>(results.size());
        for (int i = 0; i < results.size(); i++) {
            if (!results.get(i).hasRefusal()) {
                acknowledged.add(request.getBatches(i).getBatch());
            }
        }
        return acknowledged;
    }

    private CompletableFuture<Outcome<Appended>> write(
            NewBatch batch, Acks acks, String transactionalId, Deadline deadline) {
        Outcome<Done> allowed = call.permissions()
                .toWriteIn(transactionalId)
                .flatMap(done -> call.permissions().onTopic(TopicAction.PRODUCE, batch.getTopic()));
        if (!allowed.isOk()) {
            return completedFuture(allowed.refusal());
        }
        Outcome<PartitionId> partition = topics.partition(batch.getTopic(), batch.getPartition());
        if (!partition.isOk()) {
            produce.noteUnroutable(
                    batch.getTopic(), batch.getPartition(), batch.getBatch().asReadOnlyByteBuffer());
            return completedFuture(partition.refusal());
        }
        var write = new BatchWrite(partition.value(), batch.getBatch(), acks, transactionalId);
        if (write.escapesItsTransaction()) {
            return completedFuture(Outcome.refused(
                    ErrorCode.INVALID_RECORD, "With transactional_id, a batch must be flagged as transactional"));
        }
        return queues.computeIfAbsent(partition.value(), id -> new PartitionWriteQueue(call, leaders, id))
                .add(write, deadline);
    }

    private static List<BatchResult> resultsOf(List<CompletableFuture<Outcome<Appended>>> outcomes) {
        var results = new ArrayList<BatchResult>(outcomes.size());
        int recordErrorsLeft = RecordErrors.MAX_PER_RESPONSE;
        for (CompletableFuture<Outcome<Appended>> outcome : outcomes) {
            BatchResult result = resultOf(outcome.join(), recordErrorsLeft);
            recordErrorsLeft -= result.getRefusal().getRecordErrorsCount();
            results.add(result);
        }
        return results;
    }

    private static BatchResult resultOf(Outcome<Appended> outcome, int maxRecordErrors) {
        var result = BatchResult.newBuilder();
        if (!outcome.isOk()) {
            result.setRefusal(RefusalMessages.ofBatch(outcome, maxRecordErrors))
                    .setMaybeWritten(ErrorKind.isUncertain(outcome.error()));
            return result.setBaseOffset(-1).build();
        }
        if (outcome.value().appendTimeMs() >= 0) {
            result.setAppendTimeMs(outcome.value().appendTimeMs());
        }
        return result.setBaseOffset(outcome.value().baseOffset()).build();
    }
}
