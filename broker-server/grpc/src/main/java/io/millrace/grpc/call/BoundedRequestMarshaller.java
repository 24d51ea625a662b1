package io.millrace.grpc.call;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import com.google.protobuf.UnsafeByteOperations;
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
import io.millrace.core.call.CountedRequest;
import io.millrace.core.limits.RequestScheduler;
import io.millrace.core.peer.proto.PeerServiceGrpc;
import io.millrace.runtime.net.LoopProgress;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;

/** Reads a request as a {@link CountedRequest}, so that it is charged for before it is parsed. */
public final class BoundedRequestMarshaller<Q> implements MethodDescriptor.Marshaller<Object> {
    private final RequestScheduler scheduler;
    private final PrototypeMarshaller<Q> plain;
    private final Message prototype;

    private BoundedRequestMarshaller(PrototypeMarshaller<Q> plain, GrpcCalls calls) {
        this.scheduler = calls.scheduler();
        this.plain = plain;
        this.prototype = (Message) Objects.requireNonNull(plain.getMessagePrototype());
    }

    public static ServerServiceDefinition of(ServerServiceDefinition service, GrpcCalls calls) {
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

    /** Returns the {@link CountedRequest} request, or else its refusal: gRPC would hide a thrown one from the caller. */
    @Override
    public Object parse(InputStream stream) {
        LoopProgress.step();
        // Only a compressed request has no known length, and can take far longer to read than it took to send.
        Outcome<CountedRequest> request = stream instanceof KnownLength
                ? read(stream)
                : scheduler
                        .ifShardHasTime(() -> read(stream))
                        .orElseGet(() -> Outcome.refused(
                                ErrorCode.THROTTLING_QUOTA_EXCEEDED,
                                "This broker is busy decompressing requests; try again shortly"));
        return request.isOk() ? request.value() : Statuses.status(request.error(), request.message());
    }

    private Outcome<CountedRequest> read(InputStream stream) {
        try {
            return CountedRequest.of(readAll(stream), prototype);
        } catch (IOException e) {
            return CountedRequest.malformed(e);
        }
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
}
