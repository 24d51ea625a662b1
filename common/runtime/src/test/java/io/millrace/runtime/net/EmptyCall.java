package io.millrace.runtime.net;

import com.google.protobuf.Empty;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoUtils;

/** A gRPC method for tests in which no server ever responds. */
final class EmptyCall {
    static final MethodDescriptor<Empty, Empty> METHOD = MethodDescriptor.newBuilder(
                    ProtoUtils.marshaller(Empty.getDefaultInstance()),
                    ProtoUtils.marshaller(Empty.getDefaultInstance()))
            .setFullMethodName("test.Service/Call")
            .setType(MethodDescriptor.MethodType.UNARY)
            .build();

    private EmptyCall() {}
}
