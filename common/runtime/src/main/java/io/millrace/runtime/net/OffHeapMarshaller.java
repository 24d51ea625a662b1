package io.millrace.runtime.net;

import static java.util.Objects.requireNonNull;

import com.google.protobuf.CodedInputStream;
import com.google.protobuf.Parser;
import com.google.protobuf.UnsafeByteOperations;
import io.grpc.HasByteBuffer;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.concurrent.EventExecutor;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/**
 * Parses replication messages, which are mostly record bytes on their way to a file, without three copies on the heap.
 * The bytes stay in a pooled direct buffer.
 *
 * <p>The buffer is released by the order of the loop's tasks: a message is valid only in a task that is put on the loop
 * while gRPC delivers the message. One more hop would read freed memory.
 */
public final class OffHeapMarshaller<T> implements MethodDescriptor.Marshaller<T> {
    private static final int MIN_BYTES = 8 << 10;

    private final MethodDescriptor.Marshaller<T> plain;
    private final Parser<T> parser;
    private final EventExecutor loop;

    private OffHeapMarshaller(MethodDescriptor.Marshaller<T> plain, Parser<T> parser, EventExecutor loop) {
        this.plain = plain;
        this.parser = parser;
        this.loop = loop;
    }

    public static <Q, R> MethodDescriptor<Q, R> forResponses(
            MethodDescriptor<Q, R> method, Parser<R> parser, EventExecutor loop) {
        return method.toBuilder(
                        method.getRequestMarshaller(),
                        new OffHeapMarshaller<>(method.getResponseMarshaller(), parser, loop))
                .build();
    }

    @Override
    public InputStream stream(T message) {
        return plain.stream(message);
    }

    @Override
    public T parse(InputStream stream) {
        try {
            int size = stream.available();
            if (size < MIN_BYTES
                    || !loop.inEventLoop()
                    || !(stream instanceof HasByteBuffer pieces)
                    || !pieces.byteBufferSupported()) {
                return plain.parse(stream);
            }
            ByteBuf whole = ByteBufAllocator.DEFAULT.directBuffer(size, size);
            // The inner task is queued behind the task that handles the message.
            loop.execute(() -> loop.execute(whole::release));
            while (whole.isWritable()) {
                ByteBuffer piece = requireNonNull(pieces.getByteBuffer());
                int length = piece.remaining();
                whole.writeBytes(piece);
                stream.skipNBytes(length);
            }
            CodedInputStream input =
                    UnsafeByteOperations.unsafeWrap(whole.nioBuffer()).newCodedInput();
            input.enableAliasing(true);
            return parser.parseFrom(input);
        } catch (IOException e) {
            throw Status.INTERNAL
                    .withDescription("A message cannot be read")
                    .withCause(e)
                    .asRuntimeException();
        }
    }
}
