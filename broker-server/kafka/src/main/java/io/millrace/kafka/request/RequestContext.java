package io.millrace.kafka.request;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.common.ErrorCode;
import io.millrace.core.groups.common.ClientInfo;
import io.millrace.core.logging.RequestLog;
import io.millrace.core.logging.RequestSource;
import io.millrace.core.logging.RequestTimer;
import io.millrace.core.security.ClientQuotas;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.QuotaMeter;
import io.millrace.core.security.RequestQuotas;
import io.millrace.core.stats.ClientName;
import io.millrace.core.stats.RequestStats;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.RequestHeader;
import io.millrace.kafka.messages.ResponseHeader;
import io.millrace.kafka.wire.ProtocolException;
import io.millrace.kafka.wire.SegmentRegion;
import io.millrace.kafka.wire.WireReader;
import io.millrace.kafka.wire.WireWriter;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.runtime.Loop;
import io.millrace.storage.io.FileStart;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.util.ReferenceCounted;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** One request's header, connection and throttle, and the version in which to encode its response. */
public final class RequestContext extends RequestTimer {
    private static final int NO_HEADER = -1;
    private static final int MAX_RESPONSE_BYTES =
            (int) Math.min(Integer.MAX_VALUE, Runtime.getRuntime().maxMemory() / 4);
    private static final int INITIAL_RESPONSE_BYTES = 256;

    private final WireReader in;
    private final SaslState sasl;
    private final FetchState fetchState;
    private final Loop loop;
    private final short apiKey;
    private final int correlationId;
    private final int frameBytes;

    private RequestStats.@Nullable Api stats;
    private short version;
    private int responseHeaderVersion;
    private volatile int throttleMs;
    private int appliedThrottleMs;
    private RequestQuotas.@Nullable RequestTime requestTime;
    private String clientId = "";
    private @Nullable Future<?> wait;
    private ErrorCode error = ErrorCode.NONE;
    private @Nullable Permissions permissions;
    private @Nullable RequestSource source;

    /** {@code frame} holds at least the three fields that every header starts with. */
    public RequestContext(ByteBuffer frame, SaslState sasl, FetchState fetchState, Loop loop) {
        this.fetchState = fetchState;
        this.sasl = sasl;
        this.loop = loop;
        frameBytes = frame.remaining();
        in = new WireReader(frame);
        var start = new WireReader(frame.duplicate());
        apiKey = start.int16();
        version = start.int16();
        correlationId = start.int32();
    }

    /**
     * Returns the response's frame, in pieces that the caller must send. If encoding fails, the response is released.
     */
    public List<ReferenceCounted> encode(KafkaResponse response, ByteBufAllocator allocator, boolean isEncrypted) {
        long startNs = beginWork();
        ByteBuf buffer = allocator.ioBuffer(INITIAL_RESPONSE_BYTES, MAX_RESPONSE_BYTES);
        try {
            var out = new WireWriter(buffer, this::countError);
            out.setMinThrottleMs(throttleMs);
            if (responseHeaderVersion != NO_HEADER) {
                new ResponseHeader().correlationId(correlationId).write(out, responseHeaderVersion);
            }
            requireNonNull(response.body()).write(out, version);
            endWork(startNs);
            return out.finish(records -> {
                FileStart file = isEncrypted ? null : response.fileOf().apply(records);
                return file == null
                        ? Unpooled.wrappedBuffer(records)
                        : new SegmentRegion(file.channel(), file.position(), records.remaining());
            });
        } catch (RuntimeException e) {
            buffer.release();
            response.release().run();
            throw e instanceof IndexOutOfBoundsException
                    ? new ProtocolException("the response would take more than " + MAX_RESPONSE_BYTES + " bytes")
                    : e;
        }
    }

    /** An estimate of the memory that the decoded request stands for. */
    public long heapBytes() {
        return in.heapBytes();
    }

    /** How long the connection's next request must wait. Each throttle is given once. */
    public int takeThrottleMs() {
        int wanted = throttleMs;
        int taken = wanted > appliedThrottleMs ? wanted : 0;
        appliedThrottleMs = wanted;
        return taken;
    }

    /** Throttles a caller whose earlier requests exceed its {@code request_percentage}. Call it after {@link #body}. */
    public void applyRequestQuota(RequestQuotas quotas) {
        requestTime = permissions == null ? null : quotas.requestTimeOf(permissions);
        if (requestTime != null) {
            throttle(requestTime.throttle());
        }
    }

    /** The time until {@link #endWork} counts towards {@code request_percentage}. Without one, no clock is read. */
    public long beginWork() {
        return requestTime == null ? 0 : System.nanoTime();
    }

    public void endWork(long startNs) {
        if (requestTime != null) {
            requestTime.chargeSince(startNs);
        }
    }

    /** Records the request's latency, when its response is next to be sent. */
    public void onFinished() {
        long tookNs = markAnswered();
        if (stats != null) {
            stats.onResponse(tookNs);
        }
    }

    /** Call it once the response has been sent. A request whose header was never read has no line. */
    public void onSent(RequestLog log) {
        if (source != null) {
            log.onFinished(source, this, error);
        }
    }

    /** Ends a long poll, since the client has disconnected. */
    public void abandon() {
        if (wait != null) {
            wait.cancel(false);
        }
    }

    public void countIn(RequestStats.Api api) {
        stats = api;
        api.onRequest();
    }

    /** Counts an error in the metrics; 0 is none. {@link #encode} does this for those in the response. */
    public void countError(short code) {
        if (code != 0) {
            ErrorCode counted = ErrorCode.ofKafkaCode(code);
            error = error == ErrorCode.NONE ? counted : error;
            if (stats != null) {
                stats.onError(counted);
            }
        }
    }

    /** The first error that was counted, or NONE. */
    public ErrorCode error() {
        return error;
    }

    public void cancelIfAbandoned(Future<?> longWait) {
        wait = longWait;
    }

    /** Reads the header, and returns a reader at the start of the body. */
    public WireReader body(ApiKey key, String apiName) {
        clientId = requireNonNullElse(
                RequestHeader.read(in, key.isFlexible(version) ? 2 : 1).clientId(), "");
        sasl.session().onRequest(apiName, clientId);
        permissions = sasl.session().permissions();
        source = sasl.session().source();
        // A client must be able to read the ApiVersions response before it knows which versions the broker supports.
        responseHeaderVersion = key.isFlexible(version) && key != ApiKey.API_VERSIONS ? 1 : 0;
        return in;
    }

    public void respondInVersionZero() {
        version = 0;
    }

    void respondWithoutHeader() {
        responseHeaderVersion = NO_HEADER;
    }

    /** Call it before the response is complete. Of several quotas' throttles, the longest applies. */
    public void throttle(int forMs) {
        if (forMs > throttleMs) {
            throttleMs = forMs;
        }
    }

    /** Null if the caller has no such quota. */
    public @Nullable QuotaMeter meter(QuotaKind kind, ClientQuotas quotas) {
        return quotas.meterOf(kind, permissions().caller(), clientId, loop.nowMs());
    }

    public FetchState fetchState() {
        return fetchState;
    }

    public SaslState sasl() {
        return sasl;
    }

    /** Any thread may call this, once {@link #body} has read the header. */
    public Permissions permissions() {
        return requireNonNull(permissions);
    }

    public short apiKey() {
        return apiKey;
    }

    public int frameBytes() {
        return frameBytes;
    }

    public short version() {
        return version;
    }

    public String listenerName() {
        return sasl.session().authenticator().listener().name();
    }

    /** The client id and host. The host has a leading slash, as Kafka's tools show it. */
    public ClientInfo client() {
        return new ClientInfo(clientId, "/" + sasl.session().host());
    }

    public ClientName clientName() {
        return new ClientName(permissions().caller().principal(), clientId);
    }

    public Loop loop() {
        return loop;
    }
}
