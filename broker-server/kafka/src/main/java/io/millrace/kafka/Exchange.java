package io.millrace.kafka;

import io.millrace.core.limits.ClientMemory;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.apis.Call;
import io.millrace.kafka.apis.Reply;
import io.millrace.kafka.apis.SignIn;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.metadata.runtime.Loop;
import io.millrace.metadata.runtime.LoopProgress;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/**
 * A request that has been started. It keeps its frame until it is answered, since batches are appended from there.
 *
 * @param reply fails if the request was malformed. It gives the reply's bytes, once.
 */
record Exchange(ByteBuf frame, Call call, CompletableFuture<Supplier<EncodedReply>> reply) {
    /**
     * A reply that can be large is encoded as soon as it is made, since many could pile up uncounted before their
     * connections get to them. Those of the data path are encoded on their connection's loop.
     */
    static Exchange start(
            ByteBuf frame, ApiTable apis, SignIn signIn, Loop loop, BiFunction<Reply, Call, EncodedReply> encoder) {
        LoopProgress.step();
        var call = new Call(frame.nioBuffer(), signIn, loop);
        boolean isDataPath = isProduce(frame) || apiKey(frame) == ApiKey.FETCH.id();
        try {
            return new Exchange(frame, call, apis.dispatch(call).thenApply(reply -> {
                if (isDataPath) {
                    return () -> encoder.apply(reply, call);
                }
                EncodedReply encoded = encoder.apply(reply, call);
                return () -> encoded;
            }));
        } catch (RuntimeException e) {
            return new Exchange(frame, call, CompletableFuture.failedFuture(e));
        }
    }

    long sizeInBytes() {
        return frame.readableBytes() + ClientMemory.HEAP_WEIGHT * call.heapBytes();
    }

    static boolean isProduce(ByteBuf frame) {
        return apiKey(frame) == ApiKey.PRODUCE.id();
    }

    /** Writes of one kind are made in the order in which they start, so the second need not wait for the first. */
    static boolean mayOverlap(ByteBuf first, ByteBuf second) {
        return apiKey(first) == apiKey(second) && (isProduce(first) || apiKey(first) == ApiKey.OFFSET_COMMIT.id());
    }

    private static short apiKey(ByteBuf frame) {
        return frame.getShort(frame.readerIndex());
    }
}
