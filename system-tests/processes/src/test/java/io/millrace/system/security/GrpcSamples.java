package io.millrace.system.security;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.protobuf.Descriptors;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.protobuf.ProtoMethodDescriptorSupplier;
import io.grpc.protobuf.ProtoUtils;
import io.millrace.common.Uuids;
import io.millrace.testkit.FreePorts;
import io.millrace.v1.Trailers;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Calls of any gRPC method, made from its descriptor. Every list has one element, and every string is {@code name}. */
record GrpcSamples(String name, UUID topicId) {
    /** Long enough to be refused. Some calls that are allowed would wait for what never comes. */
    private static final int DEADLINE_MS = 1500;

    /** The first reply as text, or else the status and its error's name. */
    String call(Channel channel, MethodDescriptor<?, ?> served) {
        Descriptors.MethodDescriptor schema =
                ((ProtoMethodDescriptorSupplier) served.getSchemaDescriptor()).getMethodDescriptor();
        MethodDescriptor<Message, Message> method = served.toBuilder(
                        ProtoUtils.<Message>marshaller(DynamicMessage.getDefaultInstance(schema.getInputType())),
                        ProtoUtils.<Message>marshaller(DynamicMessage.getDefaultInstance(schema.getOutputType())))
                .build();
        int deadlineMs =
                method.getBareMethodName().equals("AddVoter") ? DEADLINE_MS : (int) SecuredCluster.TIMEOUT.toMillis();
        ClientCall<Message, Message> call =
                channel.newCall(method, CallOptions.DEFAULT.withDeadlineAfter(deadlineMs, MILLISECONDS));
        var answer = new CompletableFuture<String>();
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onMessage(Message reply) {
                        answer.complete(reply.toString());
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        answer.complete(
                                status.getCode() + " " + trailers.get(Trailers.ERROR) + " " + status.getDescription());
                    }
                },
                new Metadata());
        call.request(1);
        call.sendMessage(sample(schema.getInputType()));
        if (method.getType().clientSendsOneMessage()) {
            call.halfClose();
        }
        String first = answer.join();
        call.cancel("seen enough", null);
        return first;
    }

    private Message sample(Descriptor type) {
        var message = DynamicMessage.newBuilder(type);
        for (FieldDescriptor field : type.getFields()) {
            boolean isTaken =
                    field.getRealContainingOneof() != null && message.hasOneof(field.getRealContainingOneof());
            if (isTaken || List.of("remove_topics", "url", "reversed").contains(field.getName())) {
                continue;
            }
            if (field.isRepeated()) {
                message.addRepeatedField(field, sample(field));
            } else {
                message.setField(field, sample(field));
            }
        }
        return message.build();
    }

    private Object sample(FieldDescriptor field) {
        return switch (field.getJavaType()) {
            case MESSAGE -> sample(field.getMessageType());
            case ENUM -> {
                var values = field.getEnumType().getValues();
                yield values.get(
                        field.getName().equals("pattern_type") ? values.size() - 1 : Math.min(1, values.size() - 1));
            }
            case STRING ->
                switch (field.getName()) {
                    case "topic_id", "directory_id" -> Uuids.format(topicId);
                    case "principal" -> "User:" + name;
                    case "address" -> "127.0.0.1:" + FreePorts.next();
                    default -> name;
                };
            case INT -> Integer.valueOf(0);
            case LONG -> Long.valueOf(0);
            default -> field.getDefaultValue();
        };
    }
}
