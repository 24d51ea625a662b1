package io.millrace.grpc.services;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.millrace.common.Futures;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CountedRequest;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.routing.v1.BatchProducer;
import io.millrace.v1.ProduceBatchesRequest;
import io.millrace.v1.ProduceBatchesResponse;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;

/** Serves one ProduceBatches call. It stops reading while too much is unanswered, or the client takes no answers. */
final class ProduceStream implements StreamObserver<ProduceBatchesRequest> {

    private static final int MAX_UNANSWERED_REQUESTS = 128;
    private static final int MAX_UNANSWERED_BYTES = 16 << 20;

    /** What follows a batch on its way, however small it is. */
    private static final int BYTES_PER_BATCH = 256;

    private record Unanswered(int bytes, CompletableFuture<ProduceBatchesResponse> response) {}

    private final CallContext call;
    private final ServerCallStreamObserver<ProduceBatchesResponse> responses;
    private final BatchProducer producer;
    private final Deque<Unanswered> unanswered = new ArrayDeque<>();

    private final ClientMemory memory;
    private final ClientMemory.Charge charge;
    private long unansweredBytes;
    private boolean isReading;
    private boolean hasInputEnded;

    ProduceStream(
            CallContext call,
            ServerCallStreamObserver<ProduceBatchesResponse> responses,
            BatchProducer producer,
            ClientMemory memory) {
        this.memory = memory;
        this.charge = call.newWorkCharge();
        this.producer = producer;
        this.call = call;
        this.responses = responses;
    }

    ProduceStream start() {
        responses.disableAutoRequest();
        responses.setOnReadyHandler(this::readIfRoom);
        return this;
    }

    @Override
    public void onNext(ProduceBatchesRequest request) {
        isReading = false;
        CompletableFuture<ProduceBatchesResponse> reply = Futures.guarded(() -> producer.write(request));
        int bytes = request.getSerializedSize()
                + BYTES_PER_BATCH * Math.min(request.getBatchesCount(), BatchProducer.MAX_BATCHES_PER_REQUEST);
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

    private void answerInOrder() {
        while (!call.isOver()
                && !unanswered.isEmpty()
                && unanswered.getFirst().response().isDone()) {
            Unanswered first = unanswered.removeFirst();
            unansweredBytes -= first.bytes();
            recharge();
            responses.onNext(first.response().join());
        }
        if (hasInputEnded && unanswered.isEmpty()) {
            call.complete();
        }
        readIfRoom();
    }

    private void recharge() {
        charge.set(CountedRequest.chargeFor((int) unansweredBytes) + producer.chargeBytes());
    }

    private void readIfRoom() {
        boolean hasRoom = unanswered.isEmpty()
                || (unanswered.size() < MAX_UNANSWERED_REQUESTS
                        && unansweredBytes < MAX_UNANSWERED_BYTES
                        && !memory.isScarce());
        if (hasRoom && !isReading && !hasInputEnded && !call.isOver() && responses.isReady()) {
            isReading = true;
            responses.request(1);
        }
    }
}
