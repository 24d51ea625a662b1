package io.millrace.kafka.apis;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.core.groups.Client;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.RequestHeader;
import io.millrace.kafka.messages.ResponseHeader;
import io.millrace.kafka.wire.WireReader;
import io.millrace.kafka.wire.WireWriter;
import io.millrace.metadata.runtime.Loop;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** One request's envelope: its header, where it came in, and the form that its reply must take. */
public final class Call {
    /** Where a connection came in, and from which address, as Kafka's tools show it. */
    public record Origin(String listenerName, String host) {}

    private final WireReader in;
    private final Origin origin;
    private final Loop loop;
    private final short apiKey;
    private final int correlationId;
    private short version;
    private int replyHeaderVersion;
    private String clientId = "";
    private @Nullable Future<?> wait;

    /** {@code frame} holds at least the three fields that every header starts with. */
    public Call(ByteBuffer frame, Origin origin, Loop loop) {
        this.origin = origin;
        this.loop = loop;
        in = new WireReader(frame);
        var start = new WireReader(frame.duplicate());
        apiKey = start.int16();
        version = start.int16();
        correlationId = start.int32();
    }

    /** Returns the reply's frame, in pieces that the caller must send. If that fails, the reply is released. */
    public List<ByteBuf> encode(Reply reply, ByteBufAllocator allocator) {
        ByteBuf buffer = allocator.ioBuffer();
        try {
            var out = new WireWriter(buffer);
            new ResponseHeader().correlationId(correlationId).write(out, replyHeaderVersion);
            requireNonNull(reply.body()).write(out, version);
            return out.finish();
        } catch (RuntimeException e) {
            buffer.release();
            reply.release().run();
            throw e;
        }
    }

    /** An estimate of the memory that the decoded request stands for. */
    public long heapBytes() {
        return in.heapBytes();
    }

    /** The client has gone. */
    public void abandon() {
        if (wait != null) {
            wait.cancel(false);
        }
    }

    void cancelIfAbandoned(Future<?> longWait) {
        wait = longWait;
    }

    /** Reads the header, and returns a reader at the start of the body. */
    WireReader body(ApiKey key) {
        clientId = requireNonNullElse(
                RequestHeader.read(in, key.isFlexible(version) ? 2 : 1).clientId(), "");
        // A client must be able to read the ApiVersions reply before it knows what the broker speaks.
        replyHeaderVersion = key.isFlexible(version) && key != ApiKey.API_VERSIONS ? 1 : 0;
        return in;
    }

    void replyInVersionZero() {
        version = 0;
    }

    short apiKey() {
        return apiKey;
    }

    short version() {
        return version;
    }

    String listenerName() {
        return origin.listenerName();
    }

    Client client() {
        return new Client(clientId, origin.host());
    }

    Loop loop() {
        return loop;
    }
}
