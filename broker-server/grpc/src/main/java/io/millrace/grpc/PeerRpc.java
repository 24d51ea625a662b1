package io.millrace.grpc;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.grpc.wire.PeerErrandResult;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Work that only one broker can do, as a leader or coordinator, and that is safe to repeat. Its request is checked
 * before it sets out, so the work refuses and never throws.
 *
 * @param request stands for its type, which also names the errand between brokers
 */
record PeerRpc<Q extends Message, R extends Message>(
        Q request, Parser<R> replies, Function<Q, CompletableFuture<Outcome<R>>> work) {
    String name() {
        return request.getDescriptorForType().getFullName();
    }

    @SuppressWarnings("unchecked") // A message's parser makes messages of its own type.
    CompletableFuture<Outcome<ByteString>> serve(ByteString bytes) {
        Outcome<Message> parsed =
                BoundedRequestMarshaller.count(bytes, request).flatMap(BoundedRequestMarshaller.Counted::parse);
        return parsed.then(
                () -> work.apply((Q) parsed.value()).thenApply(outcome -> outcome.map(Message::toByteString)));
    }

    Outcome<R> read(PeerErrandResult result) {
        try {
            return result.hasRefusal()
                    ? PeerMessages.decode(result.getRefusal())
                    : Outcome.ok(replies.parseFrom(result.getReply()));
        } catch (InvalidProtocolBufferException e) {
            return Outcome.refused(
                    ErrorCode.UNKNOWN_SERVER_ERROR, "Another broker's reply is malformed: " + e.getMessage());
        }
    }
}
