package io.millrace.kafka;

import io.millrace.core.limits.ClientMemory;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.wire.ProtocolException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.ReferenceCounted;
import java.util.List;

/**
 * A response as bytes, charged to its connection's client memory until the socket has taken them.
 *
 * @param pieces empty if nothing is sent
 * @param release runs once, when the pieces have been sent or dropped
 */
record EncodedResponse(List<ReferenceCounted> pieces, Runnable release, boolean closesConnection) {
    /**
     * May be called on any thread. Throws {@link ProtocolException} if there is no client memory left for the response.
     */
    static EncodedResponse of(
            KafkaResponse response,
            RequestContext context,
            ByteBufAllocator allocator,
            ClientMemory.Account account,
            boolean isEncrypted) {
        if (response.body() == null) {
            return new EncodedResponse(List.of(), response.release(), response.closesConnection());
        }
        List<ReferenceCounted> pieces = context.encode(response, allocator, isEncrypted);
        ClientMemory.Charge charge = account.newCharge();
        var encoded = new EncodedResponse(
                pieces,
                () -> {
                    response.release().run();
                    charge.close();
                },
                response.closesConnection());
        long bytes = bytesHeldBy(pieces, isEncrypted);
        if (!charge.trySet(bytes)) {
            encoded.drop();
            throw new ProtocolException(
                    "its response of " + bytes + " bytes does not fit into the memory that is left for clients");
        }
        return encoded;
    }

    void drop() {
        pieces.forEach(ReferenceCounted::release);
        release.run();
    }

    /** Mapped records cost nothing. Netty copies heap records to direct memory, and TLS copies a chunk at a time. */
    private static long bytesHeldBy(List<ReferenceCounted> pieces, boolean isEncrypted) {
        long copied = 0;
        long all = 0;
        for (ReferenceCounted each : pieces) {
            if (each instanceof ByteBuf piece) {
                all += piece.readableBytes();
                copied += piece.isDirect() ? 0 : piece.readableBytes();
            }
        }
        // The last piece is the buffer that holds all but the records.
        return ((ByteBuf) pieces.get(pieces.size() - 1)).capacity()
                + (isEncrypted ? Math.min(all, 2L * ResponseChunks.CHUNK_BYTES) : 0)
                + copied;
    }
}
