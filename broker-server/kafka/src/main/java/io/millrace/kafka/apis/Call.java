package io.millrace.kafka.apis;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.core.BrokerCore;
import io.millrace.core.RequestStats;
import io.millrace.core.groups.Client;
import io.millrace.core.security.Meter;
import io.millrace.core.security.Rights;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.RequestHeader;
import io.millrace.kafka.messages.ResponseHeader;
import io.millrace.kafka.wire.ProtocolException;
import io.millrace.kafka.wire.WireReader;
import io.millrace.kafka.wire.WireWriter;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.runtime.Loop;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** One request's envelope: its header, where it came in, and the form that its reply must take. */
public final class Call {
    private static final int NO_HEADER = -1;
    private static final int MAX_REPLY_BYTES =
            (int) Math.min(Integer.MAX_VALUE, Runtime.getRuntime().maxMemory() / 4);
    private static final int INITIAL_REPLY_BYTES = 256;

    private final WireReader in;
    private final SignIn signIn;
    private final Loop loop;
    private final short apiKey;
    private final int correlationId;
    private final int frameBytes;
    private final long startNs = System.nanoTime();
    private RequestStats.@Nullable Api stats;
    private short version;
    private int replyHeaderVersion;
    private int throttleMs;
    private String clientId = "";
    private @Nullable Future<?> wait;

    /** {@code frame} holds at least the three fields that every header starts with. */
    public Call(ByteBuffer frame, SignIn signIn, Loop loop) {
        this.signIn = signIn;
        this.loop = loop;
        frameBytes = frame.remaining();
        in = new WireReader(frame);
        var start = new WireReader(frame.duplicate());
        apiKey = start.int16();
        version = start.int16();
        correlationId = start.int32();
    }

    /** Returns the reply's frame, in pieces that the caller must send. If that fails, the reply is released. */
    public List<ByteBuf> encode(Reply reply, ByteBufAllocator allocator) {
        ByteBuf buffer = allocator.ioBuffer(INITIAL_REPLY_BYTES, MAX_REPLY_BYTES);
        try {
            var out = new WireWriter(buffer);
            if (replyHeaderVersion != NO_HEADER) {
                new ResponseHeader().correlationId(correlationId).write(out, replyHeaderVersion);
            }
            requireNonNull(reply.body()).write(out, version);
            return out.finish();
        } catch (RuntimeException e) {
            buffer.release();
            reply.release().run();
            throw e instanceof IndexOutOfBoundsException
                    ? new ProtocolException("the reply would take more than " + MAX_REPLY_BYTES + " bytes")
                    : e;
        }
    }

    /** An estimate of the memory that the decoded request stands for. */
    public long heapBytes() {
        return in.heapBytes();
    }

    /** How long the connection's next request must wait. It is given out once. */
    public int takeThrottleMs() {
        int taken = throttleMs;
        throttleMs = 0;
        return taken;
    }

    /** Its turn to be answered has come. */
    public void onFinished() {
        if (stats != null) {
            stats.onAnswer(System.nanoTime() - startNs);
        }
    }

    /** The client has gone. */
    public void abandon() {
        if (wait != null) {
            wait.cancel(false);
        }
    }

    void countIn(RequestStats.Api api) {
        stats = api;
        api.onRequest();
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

    void replyWithoutHeader() {
        replyHeaderVersion = NO_HEADER;
    }

    /** Call it on the loop. */
    void throttle(int forMs) {
        throttleMs = forMs;
    }

    /** Null if the caller has no such quota. */
    @Nullable
    Meter meter(QuotaKind kind, BrokerCore core) {
        return core.security().quotas().meterOf(kind, rights().caller(), clientId, loop.nowMs());
    }

    SignIn signIn() {
        return signIn;
    }

    /** Once a connection has them, they are the same user's for good, so any thread may ask. */
    Rights rights() {
        return requireNonNull(signIn.session().rights());
    }

    short apiKey() {
        return apiKey;
    }

    int frameBytes() {
        return frameBytes;
    }

    short version() {
        return version;
    }

    String listenerName() {
        return signIn.session().gate().protection().name();
    }

    /** Its host has a leading slash, as Kafka's tools show it. */
    Client client() {
        return new Client(clientId, "/" + signIn.session().host());
    }

    Loop loop() {
        return loop;
    }
}
