package io.millrace.kafka.source;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Address;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ApiVersionsResponse;
import io.millrace.kafka.wire.Message;
import io.millrace.kafka.wire.ProtocolException;
import io.millrace.kafka.wire.WireReader;
import io.millrace.kafka.wire.WireWriter;
import io.millrace.security.HandshakeFailures;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One connection to a broker of a link's source, with one request at a time. Use it only on its event loop. */
final class SourceConnection extends ChannelInboundHandlerAdapter {
    private static final String CLIENT_ID = "millrace-link";

    /** Kafka's own limit on a request, and so on a batch, with room for the rest of a response. */
    private static final int MAX_FRAME_BYTES = 128 << 20;

    /** The reader's estimate is several times what a response's objects take, since nothing handles each of them. */
    private static final long MAX_HEAP_BYTES = Runtime.getRuntime().maxMemory();

    /** A response, and the frame in which its records lie. */
    record Received<R>(R message, ByteBuf frame) {}

    private final Address address;
    private final Map<Short, ApiVersionsResponse.ApiVersion> versions = new HashMap<>();
    private @Nullable Channel channel;
    private @Nullable Consumer<Outcome<ByteBuf>> onFrame;

    /** The response that is arriving. Its size is known first, so its bytes are copied once. */
    private @Nullable ByteBuf frame;

    private int size;
    private int sizeBytesRead;
    private int correlationId;
    private boolean isClosed;
    private long usableUntilMs = Long.MAX_VALUE;

    SourceConnection(Address address) {
        this.address = address;
    }

    Address address() {
        return address;
    }

    boolean isUsable(long nowMs) {
        return !isClosed && nowMs < usableUntilMs;
    }

    void expireAt(long timeMs) {
        usableUntilMs = timeMs;
    }

    void setVersions(List<ApiVersionsResponse.ApiVersion> supported) {
        supported.forEach(api -> versions.put(api.apiKey(), api));
    }

    /** The caller releases the frame. */
    <R> CompletableFuture<Outcome<Received<R>>> send(SourceApi<R> api, Message request, long timeoutMs) {
        Outcome<Integer> version = versionOf(api);
        Channel open = channel;
        if (!version.isOk()) {
            return completedFuture(version.refusal());
        }
        if (open == null || isClosed) {
            return completedFuture(Outcome.refused(
                    ErrorCode.LEADER_NOT_AVAILABLE, "The source at " + address + " has closed the connection."));
        }
        var out = new WireWriter(open.alloc().buffer());
        out.int16(api.key().id());
        out.int16(version.value().shortValue());
        out.int32(++correlationId);
        out.string(CLIENT_ID, false);
        if (api.key().isFlexible(version.value())) {
            out.unsignedVarint(0);
        }
        request.write(out, version.value());

        var result = new CompletableFuture<Outcome<Received<R>>>();
        var timer = open.eventLoop()
                .schedule(
                        () -> close("has not answered within " + timeoutMs + " ms"), timeoutMs, TimeUnit.MILLISECONDS);
        onFrame = received -> {
            timer.cancel(false);
            result.complete(received.flatMap(bytes -> decode(api, version.value(), bytes)));
        };
        out.finish(Unpooled::wrappedBuffer).forEach(piece -> open.write(piece, open.voidPromise()));
        open.flush();
        return result;
    }

    /** Like {@link #send}, for a response without records. */
    <R> CompletableFuture<Outcome<R>> call(SourceApi<R> api, Message request, long timeoutMs) {
        return send(api, request, timeoutMs).thenApply(SourceConnection::released);
    }

    static <R> Outcome<R> released(Outcome<Received<R>> outcome) {
        return outcome.map(received -> {
            received.frame().release();
            return received.message();
        });
    }

    /** @param reason continues "The source at HOST:PORT" */
    @SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for the socket.
    void close(String reason) {
        isClosed = true;
        if (frame != null) {
            frame.release();
            frame = null;
        }
        deliver(Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "The source at " + address + " " + reason + "."));
        if (channel != null) {
            channel.close();
        }
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        channel = context.channel();
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        var bytes = (ByteBuf) message;
        try {
            while (bytes.isReadable() && !isClosed) {
                read(context, bytes);
            }
        } finally {
            bytes.release();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        close(
                versions.isEmpty()
                        ? "has closed the connection at once; check security.protocol"
                        : "has closed the connection");
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        String ofTls = HandshakeFailures.ofTls(cause);
        close(
                ofTls != null
                        ? "fails in TLS: " + ofTls
                        : "has broken the connection" + (versions.isEmpty() ? "; check security.protocol" : ""));
    }

    private void read(ChannelHandlerContext context, ByteBuf bytes) {
        if (frame == null) {
            size = size << Byte.SIZE | bytes.readUnsignedByte();
            if (++sizeBytesRead < Integer.BYTES) {
                return;
            }
            if (onFrame == null || size < Integer.BYTES || size > MAX_FRAME_BYTES) {
                close("does not answer as a Kafka broker does; check security.protocol");
                return;
            }
            frame = context.alloc().directBuffer(size, size);
            size = 0;
            sizeBytesRead = 0;
        }
        ByteBuf filling = frame.writeBytes(bytes, Math.min(bytes.readableBytes(), frame.writableBytes()));
        if (!filling.isWritable()) {
            frame = null;
            deliver(Outcome.ok(filling));
        }
    }

    private void deliver(Outcome<ByteBuf> received) {
        Consumer<Outcome<ByteBuf>> waiting = onFrame;
        onFrame = null;
        if (waiting != null) {
            waiting.accept(received);
        }
    }

    private <R> Outcome<Received<R>> decode(SourceApi<R> api, int version, ByteBuf bytes) {
        try {
            var in = new WireReader(bytes.nioBuffer(), MAX_HEAP_BYTES);
            if (in.int32() != correlationId) {
                throw new ProtocolException("it answers another request");
            }
            if (api.key().isFlexible(version)) {
                in.skipTaggedFields();
            }
            return Outcome.ok(new Received<>(api.decoder().read(in, version), bytes));
        } catch (ProtocolException e) {
            bytes.release();
            close("");
            return Outcome.refused(
                    ErrorCode.REQUEST_TIMED_OUT,
                    "The response of the source at " + address + " cannot be read: " + e.getMessage() + ".");
        }
    }

    private Outcome<Integer> versionOf(SourceApi<?> api) {
        if (api.key() == ApiKey.API_VERSIONS) {
            return Outcome.ok(api.maxVersion());
        }
        ApiVersionsResponse.ApiVersion theirs = versions.get(api.key().id());
        return theirs == null || theirs.maxVersion() < api.minVersion() || theirs.minVersion() > api.maxVersion()
                ? Outcome.refused(
                        ErrorCode.UNSUPPORTED_VERSION,
                        "The source at " + address + " lacks version " + api.minVersion() + " of " + api.key()
                                + ". A link needs Kafka 2.8 or later.")
                : Outcome.ok(Math.min(api.maxVersion(), theirs.maxVersion()));
    }
}
