package io.millrace.core.call;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.WireFormat;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;
import java.io.IOException;

/**
 * A protobuf request whose fields have been counted, but not yet parsed. An empty record takes two bytes on the wire and
 * fifty on the heap, so a limit on the size alone would not keep a request from filling the heap.
 */
public record CountedRequest(ByteString bytes, long fields, Message prototype) {
    private static final int MAX_FIELDS = 1_000_000;

    /** What a parsed field takes on the heap, besides its bytes. */
    private static final int HEAP_BYTES_PER_FIELD = 64;

    public static Outcome<CountedRequest> of(ByteString bytes, Message prototype) {
        try {
            long fields = countFields(bytes.newCodedInput(), prototype.getDescriptorForType());
            return fields > MAX_FIELDS
                    ? Outcome.refused(ErrorCode.INVALID_REQUEST, "A request may hold at most " + MAX_FIELDS + " fields")
                    : Outcome.ok(new CountedRequest(bytes, fields, prototype));
        } catch (IOException e) {
            return malformed(e);
        }
    }

    public static <T> Outcome<T> malformed(IOException cause) {
        return Outcome.refused(ErrorCode.INVALID_REQUEST, "The request is malformed: " + cause.getMessage());
    }

    /** What a request of this size is charged while it is held, unless it has very many fields. */
    public static long chargeFor(int requestBytes) {
        return (long) ClientMemory.HEAP_WEIGHT * requestBytes;
    }

    /** What the parsed request is charged while it is held. */
    public long charge() {
        return Math.max(chargeFor(bytes.size()), ClientMemory.HEAP_WEIGHT * HEAP_BYTES_PER_FIELD * fields);
    }

    public Outcome<Message> parse() {
        try {
            CodedInputStream input = bytes.newCodedInput();
            input.enableAliasing(true);
            return Outcome.ok(prototype.getParserForType().parseFrom(input));
        } catch (IOException e) {
            return malformed(e);
        }
    }

    /** Stops soon after the limit. No request's type contains itself, so the recursion is shallow. */
    private static long countFields(CodedInputStream input, Descriptor type) throws IOException {
        long count = 0;
        for (int tag = input.readTag(); tag != 0 && count <= MAX_FIELDS; tag = input.readTag()) {
            FieldDescriptor field = type.findFieldByNumber(WireFormat.getTagFieldNumber(tag));
            int wireType = WireFormat.getTagWireType(tag);
            boolean isDelimited = wireType == WireFormat.WIRETYPE_LENGTH_DELIMITED;
            int start = input.getTotalBytesRead();
            if (wireType == WireFormat.WIRETYPE_START_GROUP) {
                throw new InvalidProtocolBufferException("it holds a group");
            } else if (isDelimited && field != null && field.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
                int outerLimit = input.pushLimit(input.readRawVarint32());
                count += 1 + countFields(input, field.getMessageType());
                input.popLimit(outerLimit);
            } else {
                input.skipField(tag);
                // Packed numbers take at least a byte each.
                count += isDelimited && field != null && field.isPackable() ? input.getTotalBytesRead() - start : 1;
            }
        }
        return count;
    }
}
