package io.millrace.kafka;

import io.millrace.core.limits.ClientMemory;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.request.FetchState;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.SaslState;
import io.millrace.runtime.Loop;
import io.millrace.runtime.net.LoopProgress;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/**
 * A request that has been started. It keeps its frame until it is answered, since batches are appended from there.
 *
 * @param response fails if the request was malformed. Call its supplier only once.
 */
record InFlightRequest(ByteBuf frame, RequestContext context, CompletableFuture<Supplier<EncodedResponse>> response) {
    /**
     * Dispatches the request. Produce and Fetch responses are encoded later, on the connection's loop. Any other is
     * encoded as soon as it exists, which charges it to client memory: large ones could otherwise pile up uncounted.
     */
    static InFlightRequest start(
            ByteBuf frame,
            ApiTable apis,
            SaslState sasl,
            FetchState fetchState,
            Loop loop,
            BiFunction<KafkaResponse, RequestContext, EncodedResponse> encoder) {
        LoopProgress.step();
        var context = new RequestContext(frame.nioBuffer(), sasl, fetchState, loop);
        boolean isDataPath = isProduce(frame) || apiKey(frame) == ApiKey.FETCH.id();
        try {
            return new InFlightRequest(frame, context, apis.dispatch(context).thenApply(response -> {
                if (isDataPath) {
                    return () -> encoder.apply(response, context);
                }
                EncodedResponse encoded = encoder.apply(response, context);
                return () -> encoded;
            }));
        } catch (RuntimeException e) {
            return new InFlightRequest(frame, context, CompletableFuture.failedFuture(e));
        }
    }

    long sizeInBytes() {
        return frame.readableBytes() + ClientMemory.HEAP_WEIGHT * context.heapBytes();
    }

    static boolean isProduce(ByteBuf frame) {
        return apiKey(frame) == ApiKey.PRODUCE.id();
    }

    /**
     * Produce requests, and OffsetCommit requests, are applied in the order in which they start, so they can be
     * pipelined.
     */
    static boolean mayOverlap(ByteBuf first, ByteBuf second) {
        return apiKey(first) == apiKey(second) && (isProduce(first) || apiKey(first) == ApiKey.OFFSET_COMMIT.id());
    }

    private static short apiKey(ByteBuf frame) {
        return frame.getShort(frame.readerIndex());
    }
}
