package io.millrace.core.peer;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.CountedRequest;
import io.millrace.core.peer.proto.PeerAppend;
import io.millrace.core.peer.proto.PeerAppended;
import io.millrace.core.peer.proto.PeerErrandResult;
import io.millrace.core.peer.proto.PeerFetch;
import io.millrace.core.peer.proto.PeerFetched;
import io.millrace.core.peer.proto.PeerFindOffset;
import io.millrace.core.peer.proto.PeerOffset;
import io.millrace.core.proto.PeerCall;
import io.millrace.core.proto.PeerStamp;

/**
 * A kind of request that one broker makes of another. The request's message type names it on the wire.
 *
 * <p>A new RPC needs nothing but a constant beside its handler. The constants here are those that the transport must know,
 * because each has a gRPC method of its own.
 */
public record PeerRpc<Q extends Message, R extends Message>(Q requestPrototype, R responsePrototype) {
    public static final PeerRpc<PeerAppend, PeerAppended> APPEND =
            new PeerRpc<>(PeerAppend.getDefaultInstance(), PeerAppended.getDefaultInstance());
    public static final PeerRpc<PeerFetch, PeerFetched> FETCH =
            new PeerRpc<>(PeerFetch.getDefaultInstance(), PeerFetched.getDefaultInstance());
    public static final PeerRpc<PeerFindOffset, PeerOffset> FIND_OFFSET =
            new PeerRpc<>(PeerFindOffset.getDefaultInstance(), PeerOffset.getDefaultInstance());

    /** Kafka's AddPartitionsToTxn between brokers, and WriteTxnMarkers. */
    public static final PeerRpc<PeerCall, PeerStamp> TRANSACTION =
            new PeerRpc<>(PeerCall.getDefaultInstance(), PeerStamp.getDefaultInstance());

    public PeerRequest<Q, R> request(Q message, long timeoutMs) {
        return new PeerRequest<>(this, message, timeoutMs, null);
    }

    String name() {
        return requestPrototype.getDescriptorForType().getFullName();
    }

    @SuppressWarnings("unchecked") // A message's parser makes messages of its own type.
    Outcome<Q> parseRequest(ByteString bytes) {
        return CountedRequest.of(bytes, requestPrototype)
                .flatMap(CountedRequest::parse)
                .map(parsed -> (Q) parsed);
    }

    /** Reads the answer to {@link PeerRequest#envelope}. */
    @SuppressWarnings("unchecked") // A message's parser makes messages of its own type.
    public Outcome<R> parseResult(PeerErrandResult result) {
        try {
            return result.hasRefusal()
                    ? PeerMessages.decode(result.getRefusal())
                    : Outcome.ok((R) responsePrototype.getParserForType().parseFrom(result.getReply()));
        } catch (InvalidProtocolBufferException e) {
            return Outcome.refused(
                    ErrorCode.UNKNOWN_SERVER_ERROR, "Another broker's response is malformed: " + e.getMessage());
        }
    }
}
