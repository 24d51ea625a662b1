package io.millrace.kafka;

import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.apis.Call;
import io.millrace.kafka.apis.Reply;
import io.millrace.kafka.apis.SignIn;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.metadata.runtime.Loop;
import io.netty.buffer.ByteBuf;
import java.util.concurrent.CompletableFuture;

/**
 * A request that has been started. It keeps its frame until it is answered, since batches are appended from there.
 *
 * @param reply fails if the request was malformed
 */
record Exchange(ByteBuf frame, Call call, CompletableFuture<Reply> reply) {
    static Exchange start(ByteBuf frame, ApiTable apis, SignIn signIn, Loop loop) {
        var call = new Call(frame.nioBuffer(), signIn, loop);
        try {
            return new Exchange(frame, call, apis.dispatch(call));
        } catch (RuntimeException e) {
            return new Exchange(frame, call, CompletableFuture.failedFuture(e));
        }
    }

    /** The heap counts double: it has the broker's own state to hold as well. */
    long sizeInBytes() {
        return frame.readableBytes() + 2 * call.heapBytes();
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
