package io.millrace.kafka.request;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.math.LongMath;
import com.google.common.primitives.Bytes;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.security.ConnectionSession;
import io.millrace.core.security.SaslExchange;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.SaslAuthenticateRequest;
import io.millrace.kafka.messages.SaslAuthenticateResponse;
import io.millrace.kafka.messages.SaslHandshakeRequest;
import io.millrace.kafka.messages.SaslHandshakeResponse;
import io.millrace.kafka.wire.ProtocolException;
import io.millrace.security.SaslMechanism;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One connection's SASL state, which decides the requests that it may send. Use it only on that connection's loop. */
public final class SaslState {
    private static final int FIRST_HANDSHAKE_WITH_WRAPPED_TOKENS = 1;

    private final ConnectionSession session;
    private @Nullable SaslExchange exchange;
    private boolean hasBareTokens;
    private boolean isEvaluating;
    private long expiryMs = Long.MAX_VALUE;

    public SaslState(ConnectionSession session) {
        this.session = session;
    }

    /**
     * After version 0 of SaslHandshake, tokens are sent with only a size prefix, and not in SaslAuthenticate (KIP-152).
     */
    public boolean expectsBareToken() {
        return exchange != null && hasBareTokens;
    }

    /** Wraps a bare token in a SaslAuthenticate request. Takes ownership of the frame. */
    public ByteBuf asRequest(ByteBuf frame) {
        if (!expectsBareToken()) {
            return frame;
        }
        int noClientId = -1;
        ByteBuf request = Unpooled.buffer()
                .writeShort(ApiKey.SASL_AUTHENTICATE.id())
                .writeZero(Short.BYTES + Integer.BYTES)
                .writeShort(noClientId)
                .writeInt(frame.readableBytes())
                .writeBytes(frame);
        frame.release();
        return request;
    }

    public void checkFrameSize(int bytes) {
        if (session.permissions() == null
                && bytes > session.authenticator().listener().get(SecuritySettings.MAX_AUTHENTICATION_BYTES)) {
            throw new ProtocolException(
                    "its size, " + bytes + ", is more than sasl.server.max.receive.size allows before authentication");
        }
    }

    ConnectionSession session() {
        return session;
    }

    /** Whether the request is allowed in this state. If not, the connection must be closed. */
    public boolean admits(ApiKey api, RequestContext context) {
        boolean isAdmitted = api == ApiKey.SASL_AUTHENTICATE
                || (exchange == null
                        && (api == ApiKey.SASL_HANDSHAKE || api == ApiKey.API_VERSIONS || isAuthenticated(context)));
        if (!isAdmitted) {
            session.logFailure("it sent " + api + " before it had authenticated; check its security.protocol");
        }
        return isAdmitted;
    }

    public static CompletableFuture<KafkaResponse> handshake(SaslHandshakeRequest request, RequestContext context) {
        return context.sasl().begin(request.mechanism(), context);
    }

    public static CompletableFuture<KafkaResponse> authenticate(
            SaslAuthenticateRequest request, RequestContext context) {
        return context.sasl().step(request.authBytes(), context);
    }

    private boolean isAuthenticated(RequestContext context) {
        return session.permissions() != null
                && (expiryMs == Long.MAX_VALUE || context.loop().nowMs() < expiryMs);
    }

    private CompletableFuture<KafkaResponse> begin(String mechanism, RequestContext context) {
        Outcome<SaslExchange> begun = session.begin(mechanism);
        var response = new SaslHandshakeResponse()
                .errorCode(begun.error().kafkaCode())
                .mechanisms(session.authenticator().mechanisms().stream()
                        .map(SaslMechanism::toString)
                        .toList());
        if (!begun.isOk()) {

            return completedFuture(KafkaResponse.thenClose(response));
        }
        exchange = begun.value();
        hasBareTokens = context.version() < FIRST_HANDSHAKE_WITH_WRAPPED_TOKENS;
        return KafkaResponse.now(response);
    }

    private CompletableFuture<KafkaResponse> step(byte[] token, RequestContext context) {
        if (exchange == null || isEvaluating) {
            return completedFuture(KafkaResponse.thenClose(
                    failure(Outcome.refused(ErrorCode.ILLEGAL_SASL_STATE, "SaslHandshake must come first."))));
        }
        SaslExchange begun = exchange;
        CompletableFuture<byte[]> step = begun.evaluateResponse(token);
        if (step.isDone()) {
            return respond(begun, step, context);
        }
        isEvaluating = true;
        return step.handleAsync((answer, failure) -> respond(begun, step, context), context.loop())
                .thenCompose(response -> response);
    }

    private CompletableFuture<KafkaResponse> respond(
            SaslExchange begun, CompletableFuture<byte[]> step, RequestContext context) {
        isEvaluating = false;
        Outcome<byte[]> answer = session.finishStep(begun, step);
        if (!answer.isOk()) {
            var late = new CompletableFuture<KafkaResponse>();
            // Clients give up on an error, but connect again after a close.
            boolean mayRetry = answer.error() != ErrorCode.SASL_AUTHENTICATION_FAILED;
            KafkaResponse refusal = hasBareTokens || mayRetry
                    ? KafkaResponse.CLOSE_CONNECTION
                    : KafkaResponse.thenClose(failure(answer));
            context.loop()
                    .schedule(
                            session.authenticator().listener().get(SecuritySettings.FAILURE_DELAY_MS),
                            () -> late.complete(refusal));
            exchange = null;
            // A connection whose re-authentication has failed is served no more.
            expiryMs = Long.MIN_VALUE;
            return late;
        }
        var response = new SaslAuthenticateResponse().errorMessage(null).authBytes(answer.value());
        if (begun.authentication() != null) {
            exchange = null;
            long lifetimeMs = sessionLifetimeMs();
            expiryMs = lifetimeMs == 0
                    ? Long.MAX_VALUE
                    : LongMath.saturatedAdd(context.loop().nowMs(), lifetimeMs);
            response.sessionLifetimeMs(lifetimeMs);
        }
        if (hasBareTokens) {
            context.respondWithoutHeader();
            return KafkaResponse.now(
                    (out, version) -> Bytes.asList(answer.value()).forEach(out::int8));
        }
        return KafkaResponse.now(response);
    }

    /** The earlier of {@code connections.max.reauth.ms} and the token's expiry (KIP-368); 0 for no limit. */
    private long sessionLifetimeMs() {
        long maxMs = session.lifetimeMs();
        OptionalLong tokenMs = session.msUntilExpiry();
        return tokenMs.isEmpty()
                ? maxMs
                : Math.max(1, Math.min(tokenMs.getAsLong(), maxMs == 0 ? Long.MAX_VALUE : maxMs));
    }

    private static SaslAuthenticateResponse failure(Outcome<?> refusal) {
        return new SaslAuthenticateResponse()
                .errorCode(refusal.error().kafkaCode())
                .errorMessage(refusal.message());
    }
}
