package io.millrace.grpc;

import static io.millrace.grpc.Statuses.require;
import static io.millrace.metadata.access.AclOperation.WRITE;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.Deadline;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.produce.ProduceService;
import io.millrace.grpc.PartitionLeader.BatchWrite;
import io.millrace.metadata.image.PartitionId;
import io.millrace.replication.Acks;
import io.millrace.replication.Appended;
import io.millrace.v1.BatchResult;
import io.millrace.v1.NewBatch;
import io.millrace.v1.ProduceBatchesRequest;
import io.millrace.v1.ProduceBatchesResponse;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Serves one ProduceBatches call. It stops reading while too much is unanswered, or the client takes no answers. */
final class ProduceStream implements StreamObserver<ProduceBatchesRequest> {
    private static final int MAX_BATCHES_PER_REQUEST = 1024;
    private static final int MAX_UNANSWERED_REQUESTS = 128;
    private static final int MAX_UNANSWERED_BYTES = 16 << 20;
    private static final int MAX_IDLE_QUEUES = 10_000;
    private static final int BYTES_PER_QUEUE = ClientMemory.HEAP_WEIGHT * 300;

    /** What follows a batch on its way, however small it is. */
    private static final int BYTES_PER_BATCH = 256;

    private record Unanswered(int bytes, CompletableFuture<ProduceBatchesResponse> reply) {}

    private final CallContext call;
    private final ServerCallStreamObserver<ProduceBatchesResponse> replies;
    private final TopicResolver topics;
    private final LeaderRouter leaders;
    private final ProduceService produce;
    private final Deque<Unanswered> unanswered = new ArrayDeque<>();
    private final Map<PartitionId, PartitionWriteQueue> queues = new HashMap<>();
    private final ClientMemory memory;
    private final ClientMemory.Charge charge;
    private long unansweredBytes;
    private boolean isReading;
    private boolean hasInputEnded;

    ProduceStream(
            CallContext call,
            ServerCallStreamObserver<ProduceBatchesResponse> replies,
            TopicResolver topics,
            LeaderRouter leaders,
            ProduceService produce,
            ClientMemory memory) {
        this.memory = memory;
        this.charge = call.newWorkCharge();
        this.produce = produce;
        this.call = call;
        this.replies = replies;
        this.topics = topics;
        this.leaders = leaders;
    }

    ProduceStream start() {
        replies.disableAutoRequest();
        replies.setOnReadyHandler(this::readIfRoom);
        return this;
    }

    @Override
    public void onNext(ProduceBatchesRequest request) {
        isReading = false;
        CompletableFuture<ProduceBatchesResponse> reply = CallContext.guarded(() -> write(request));
        int bytes = request.getSerializedSize()
                + BYTES_PER_BATCH * Math.min(request.getBatchesCount(), MAX_BATCHES_PER_REQUEST);
        unanswered.add(new Unanswered(bytes, reply));
        unansweredBytes += bytes;
        recharge();
        // A malformed request ends the stream, but only after those before it have their answers.
        hasInputEnded |= reply.isCompletedExceptionally();
        call.follow(reply.handle((response, failure) -> this), ProduceStream::answerInOrder);
        readIfRoom();
    }

    @Override
    public void onCompleted() {
        hasInputEnded = true;
        call.follow(completedFuture(this), ProduceStream::answerInOrder);
    }

    @Override
    public void onError(Throwable cancellation) {
        hasInputEnded = true;
    }

    private CompletableFuture<ProduceBatchesResponse> write(ProduceBatchesRequest request) {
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
        Deadline deadline = CallContext.after(
                request.getTimeoutMs() == 0 ? CallContext.DEFAULT_TIMEOUT_MS : request.getTimeoutMs());
        if (queues.size() > MAX_IDLE_QUEUES) {
            queues.values().removeIf(PartitionWriteQueue::isIdle);
        }
        List<CompletableFuture<BatchResult>> results = request.getBatchesList().stream()
                .map(batch -> write(batch, acks, transactionalId, deadline).thenApply(ProduceStream::resultOf))
                .toList();
        return CallContext.all(results)
                .thenApply(all ->
                        ProduceBatchesResponse.newBuilder().addAllResults(all).build());
    }

    private CompletableFuture<Outcome<Appended>> write(
            NewBatch batch, Acks acks, String transactionalId, Deadline deadline) {
        Outcome<Done> allowed = call.permissions()
                .toWriteIn(transactionalId)
                .flatMap(done -> call.permissions().onTopic(WRITE, batch.getTopic()));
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

    private void answerInOrder() {
        while (!call.isOver()
                && !unanswered.isEmpty()
                && unanswered.getFirst().reply().isDone()) {
            Unanswered first = unanswered.removeFirst();
            unansweredBytes -= first.bytes();
            recharge();
            replies.onNext(first.reply().join());
        }
        if (hasInputEnded && unanswered.isEmpty()) {
            call.complete();
        }
        readIfRoom();
    }

    private void recharge() {
        charge.set(BoundedRequestMarshaller.chargeFor((int) unansweredBytes) + (long) BYTES_PER_QUEUE * queues.size());
    }

    private void readIfRoom() {
        boolean hasRoom = unanswered.isEmpty()
                || (unanswered.size() < MAX_UNANSWERED_REQUESTS
                        && unansweredBytes < MAX_UNANSWERED_BYTES
                        && !memory.isScarce());
        if (hasRoom && !isReading && !hasInputEnded && !call.isOver() && replies.isReady()) {
            isReading = true;
            replies.request(1);
        }
    }

    private static BatchResult resultOf(Outcome<Appended> outcome) {
        var result = BatchResult.newBuilder();
        if (!outcome.isOk()) {
            result.setRefusal(Statuses.inStream(outcome)).setMaybeWritten(Statuses.isUncertain(outcome.error()));
            return result.setBaseOffset(-1).build();
        }
        if (outcome.value().appendTimeMs() >= 0) {
            result.setAppendTimeMs(outcome.value().appendTimeMs());
        }
        return result.setBaseOffset(outcome.value().baseOffset()).build();
    }
}
