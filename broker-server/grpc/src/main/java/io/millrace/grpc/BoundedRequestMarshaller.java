package io.millrace.grpc;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
import com.google.protobuf.WireFormat;
import io.grpc.KnownLength;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.PrototypeMarshaller;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerMethodDefinition;
import io.grpc.ServerServiceDefinition;
import io.grpc.ServiceDescriptor;
import io.grpc.Status;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.ClientMemory;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.grpc.wire.PeerServiceGrpc;
import io.millrace.runtime.net.LoopProgress;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;

/**
 * Counts a request's fields before it is parsed. An empty record takes two bytes on the wire and fifty on the heap, so
 * the limit on a request's size alone would not keep one from filling the heap.
 */
final class BoundedRequestMarshaller<Q> implements MethodDescriptor.Marshaller<Object> {
    private static final int MAX_FIELDS = 1_000_000;

    /** What a parsed field takes on the heap, besides its bytes. */
    private static final int HEAP_BYTES_PER_FIELD = 64;

    /** A request whose fields have been counted, but not yet parsed. */
    record Counted(ByteString bytes, long fields, Message prototype) {
        /** For as long as the parsed request is held. */
        long charge() {
            return Math.max(chargeFor(bytes.size()), ClientMemory.HEAP_WEIGHT * HEAP_BYTES_PER_FIELD * fields);
        }

        Outcome<Message> parse() {
            try {
                CodedInputStream input = bytes.newCodedInput();
                input.enableAliasing(true);
                return Outcome.ok(prototype.getParserForType().parseFrom(input));
            } catch (IOException e) {
                return malformed(e);
            }
        }
    }

    private final RequestScheduler scheduler;
    private final PrototypeMarshaller<Q> plain;
    private final Message prototype;

    private BoundedRequestMarshaller(PrototypeMarshaller<Q> plain, GrpcCalls calls) {
        this.scheduler = calls.scheduler();
        this.plain = plain;
        this.prototype = (Message) Objects.requireNonNull(plain.getMessagePrototype());
    }

    static ServerServiceDefinition of(ServerServiceDefinition service, GrpcCalls calls) {
        List<ServerMethodDefinition<?, ?>> methods = service.getMethods().stream()
                .<ServerMethodDefinition<?, ?>>map(method -> bounded(method, calls))
                .toList();
        var descriptor = ServiceDescriptor.newBuilder(
                        service.getServiceDescriptor().getName())
                .setSchemaDescriptor(service.getServiceDescriptor().getSchemaDescriptor());
        methods.forEach(method -> descriptor.addMethod(method.getMethodDescriptor()));
        var bounded = ServerServiceDefinition.builder(descriptor.build());
        methods.forEach(bounded::addMethod);
        return bounded.build();
    }

    @Override
    public InputStream stream(Object request) {
        return plain.stream(plain.getMessageClass().cast(request));
    }

    /** Returns the {@link Counted} request, or else its refusal: gRPC would hide a thrown one from the caller. */
    @Override
    public Object parse(InputStream stream) {
        LoopProgress.step();
        // Only a compressed request has no known length, and can take far longer to read than it took to send.
        Outcome<Counted> request = stream instanceof KnownLength
                ? read(stream)
                : scheduler
                        .ifShardHasTime(() -> read(stream))
                        .orElseGet(() -> Outcome.refused(
                                ErrorCode.THROTTLING_QUOTA_EXCEEDED,
                                "This broker is busy decompressing requests; try again shortly"));
        return request.isOk() ? request.value() : Statuses.status(request.error(), request.message());
    }

    /** What a request that is held is charged, unless it has very many fields. */
    static long chargeFor(int requestBytes) {
        return (long) ClientMemory.HEAP_WEIGHT * requestBytes;
    }

    private Outcome<Counted> read(InputStream stream) {
        try {
            return count(readAll(stream), prototype);
        } catch (IOException e) {
            return malformed(e);
        }
    }

    static Outcome<Counted> count(ByteString bytes, Message prototype) {
        try {
            long fields = countFields(bytes.newCodedInput(), prototype.getDescriptorForType());
            if (fields > MAX_FIELDS) {
                return Outcome.refused(
                        ErrorCode.INVALID_REQUEST, "A request may hold at most " + MAX_FIELDS + " fields");
            }
            return Outcome.ok(new Counted(bytes, fields, prototype));
        } catch (IOException e) {
            return malformed(e);
        }
    }

    private static <T> Outcome<T> malformed(IOException cause) {
        return Outcome.refused(ErrorCode.INVALID_REQUEST, "The request is malformed: " + cause.getMessage());
    }

    @SuppressWarnings("unchecked") // Only real requests get past the listener, so its handler sees what it expects.
    private static <Q, R> ServerMethodDefinition<Object, R> bounded(
            ServerMethodDefinition<Q, R> definition, GrpcCalls calls) {
        MethodDescriptor<Q, R> method = definition.getMethodDescriptor();
        var requests = new BoundedRequestMarshaller<>((PrototypeMarshaller<Q>) method.getRequestMarshaller(), calls);
        var handler = (ServerCallHandler<Object, R>) definition.getServerCallHandler();
        return ServerMethodDefinition.create(
                method.toBuilder(requests, method.getResponseMarshaller()).build(), (call, headers) -> {
                    GrpcConnection connection = requireNonNull(CallIdentity.CONNECTION.get());
                    // Another broker has bounded what it forwards, and would take a refusal for a lost answer.
                    if (connection.isFull() && !PeerServiceGrpc.SERVICE_NAME.equals(method.getServiceName())) {
                        call.close(
                                Status.RESOURCE_EXHAUSTED.withDescription(
                                        "This connection has too many calls open; try again shortly"),
                                Statuses.trailers(ErrorCode.THROTTLING_QUOTA_EXCEEDED.name()));
                        return new ServerCall.Listener<>() {};
                    }
                    var charged = new ChargedCall<>(call, connection);
                    return charged.listeningWith(
                            new RequestParsingListener(charged, handler.startCall(charged, headers), calls));
                });
    }

    private static ByteString readAll(InputStream stream) throws IOException {
        if (!(stream instanceof KnownLength)) {
            return ByteString.readFrom(stream);
        }
        byte[] bytes = new byte[stream.available()];
        return UnsafeByteOperations.unsafeWrap(bytes, 0, stream.readNBytes(bytes, 0, bytes.length));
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
