package io.millrace.metadata.ratis.net;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.protobuf.Parser;
import io.millrace.common.Outcome;
import io.millrace.metadata.proto.BrokerMessage;
import io.millrace.metadata.proto.ControllerDiagnosticsServiceGrpc;
import io.millrace.metadata.proto.ControllerMessage;
import io.millrace.metadata.proto.ControllerServiceGrpc;
import io.millrace.metadata.proto.DiagnosticsQuery;
import io.millrace.metadata.proto.NodeDiagnostics;
import io.millrace.metadata.proto.VoterIntroduction;
import io.millrace.metadata.proto.VoterQuery;
import io.millrace.runtime.Pipe;
import io.millrace.runtime.net.GrpcPipes;
import java.io.InputStream;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.MethodDescriptor;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerServiceDefinition;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.stub.ServerCalls;

/** ControllerService on Ratis's shaded copy of gRPC, so that it can share Ratis's port. */
public final class ShadedControllerService {
    private ShadedControllerService() {}

    public static ServerServiceDefinition of(
            Function<Pipe<ControllerMessage>, Pipe<BrokerMessage>> link,
            Function<VoterQuery, VoterIntroduction> introduce) {
        return ServerServiceDefinition.builder(ControllerServiceGrpc.SERVICE_NAME)
                .addMethod(
                        shade(
                                ControllerServiceGrpc.getLinkMethod(),
                                BrokerMessage.parser(),
                                ControllerMessage.parser()),
                        pipes(link))
                .addMethod(
                        shade(
                                ControllerServiceGrpc.getIntroduceMethod(),
                                VoterQuery.parser(),
                                VoterIntroduction.parser()),
                        ServerCalls.asyncUnaryCall((query, reply) -> {
                            reply.onNext(introduce.apply(query));
                            reply.onCompleted();
                        }))
                .build();
    }

    /** ControllerDiagnosticsService, which shares the port in the same way. */
    public static ServerServiceDefinition diagnostics(
            Function<DiagnosticsQuery, CompletableFuture<Outcome<NodeDiagnostics>>> collect) {
        return ServerServiceDefinition.builder(ControllerDiagnosticsServiceGrpc.SERVICE_NAME)
                .addMethod(
                        shade(
                                ControllerDiagnosticsServiceGrpc.getCollectMethod(),
                                DiagnosticsQuery.parser(),
                                NodeDiagnostics.parser()),
                        ServerCalls.asyncUnaryCall((query, reply) -> collect.apply(query)
                                .thenAccept(outcome -> {
                                    if (outcome.isOk()) {
                                        reply.onNext(outcome.value());
                                        reply.onCompleted();
                                    } else {
                                        reply.onError(Status.FAILED_PRECONDITION
                                                .withDescription(outcome.message())
                                                .asRuntimeException());
                                    }
                                })))
                .build();
    }

    private static <Q, R> ServerCallHandler<Q, R> pipes(Function<Pipe<R>, Pipe<Q>> acceptor) {
        return (call, headers) -> {
            call.sendHeaders(new Metadata());
            call.request(Integer.MAX_VALUE);
            Pipe<Q> requests = acceptor.apply(
                    new GrpcPipes.SendingEnd<>(call::sendMessage, () -> call.close(Status.OK, new Metadata())));
            return new ServerCall.Listener<>() {
                @Override
                public void onMessage(Q message) {
                    requests.send(message);
                }

                @Override
                public void onHalfClose() {
                    requests.close();
                }

                @Override
                public void onCancel() {
                    requests.close();
                }
            };
        };
    }

    private static <Q extends Message, R extends Message> MethodDescriptor<Q, R> shade(
            io.grpc.MethodDescriptor<Q, R> method, Parser<Q> requests, Parser<R> replies) {
        return MethodDescriptor.newBuilder(marshaller(requests), marshaller(replies))
                .setFullMethodName(method.getFullMethodName())
                .setType(MethodDescriptor.MethodType.valueOf(method.getType().name()))
                .build();
    }

    private static <T extends Message> MethodDescriptor.Marshaller<T> marshaller(Parser<T> parser) {
        return new MethodDescriptor.Marshaller<>() {
            @Override
            public InputStream stream(T message) {
                return message.toByteString().newInput();
            }

            @Override
            public T parse(InputStream bytes) {
                try {
                    return parser.parseFrom(bytes);
                } catch (InvalidProtocolBufferException e) {
                    throw Status.INVALID_ARGUMENT.withCause(e).asRuntimeException();
                }
            }
        };
    }
}
