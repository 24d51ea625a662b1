package io.millrace.kafka.apis;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.common.math.LongMath;
import com.google.common.primitives.Bytes;
import io.millrace.core.security.SaslExchange;
import io.millrace.core.security.Session;
import io.millrace.core.settings.SecuritySettings;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.SaslAuthenticateRequest;
import io.millrace.kafka.messages.SaslAuthenticateResponse;
import io.millrace.kafka.messages.SaslHandshakeRequest;
import io.millrace.kafka.messages.SaslHandshakeResponse;
import io.millrace.kafka.wire.ProtocolException;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.security.Mechanism;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where one connection stands with SASL, and so which requests it may make. Used only on that connection's loop. */
public final class SignIn {
    private static final int FIRST_HANDSHAKE_WITH_WRAPPED_TOKENS = 1;

    private final Session session;
    private @Nullable SaslExchange exchange;
    private boolean hasBareTokens;
    private long expiryMs = Long.MAX_VALUE;

    public SignIn(Session session) {
        this.session = session;
    }

    /** After version 0 of SaslHandshake, tokens travel with nothing around them but their size. */
    public boolean expectsBareToken() {
        return exchange != null && hasBareTokens;
    }

    /** Turns a bare token into the request that newer clients send. Takes ownership of the frame. */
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
        if (session.rights() == null && bytes > session.gate().protection().get(SecuritySettings.MAX_SIGN_IN_BYTES)) {
            throw new ProtocolException(
                    "its size, " + bytes + ", is more than sasl.server.max.receive.size allows before signing in");
        }
    }

    Session session() {
        return session;
    }

    /** If not, the connection must end. */
    boolean admits(ApiKey api, Call call) {
        boolean isAdmitted = api == ApiKey.SASL_AUTHENTICATE
                || (exchange == null
                        && (api == ApiKey.SASL_HANDSHAKE || api == ApiKey.API_VERSIONS || isSignedIn(call)));
        if (!isAdmitted) {
            session.gate()
                    .complain(
                            session.host(),
                            "it sent " + api + " while it was not signed in; check its security.protocol");
        }
        return isAdmitted;
    }

    static CompletableFuture<Reply> handshake(SaslHandshakeRequest request, Call call) {
        return call.signIn().begin(request.mechanism(), call);
    }

    static CompletableFuture<Reply> authenticate(SaslAuthenticateRequest request, Call call) {
        return call.signIn().step(request.authBytes(), call);
    }

    private boolean isSignedIn(Call call) {
        return session.rights() != null
                && (expiryMs == Long.MAX_VALUE || call.loop().nowMs() < expiryMs);
    }

    private CompletableFuture<Reply> begin(String mechanism, Call call) {
        Outcome<SaslExchange> begun = session.begin(mechanism);
        var response = new SaslHandshakeResponse()
                .errorCode(begun.error().kafkaCode())
                .mechanisms(session.gate().mechanisms().stream()
                        .map(Mechanism::toString)
                        .toList());
        if (!begun.isOk()) {
            session.gate().complain(session.host(), begun.message());
            return completedFuture(Reply.last(response));
        }
        exchange = begun.value();
        hasBareTokens = call.version() < FIRST_HANDSHAKE_WITH_WRAPPED_TOKENS;
        return Reply.now(response);
    }

    private CompletableFuture<Reply> step(byte[] token, Call call) {
        if (exchange == null) {
            return completedFuture(Reply.last(
                    failure(Outcome.refused(ErrorCode.ILLEGAL_SASL_STATE, "SaslHandshake must come first."))));
        }
        Outcome<byte[]> answer = session.step(exchange, token);
        if (!answer.isOk()) {
            var late = new CompletableFuture<Reply>();
            Reply refusal = hasBareTokens ? Reply.HANG_UP : Reply.last(failure(answer));
            call.loop()
                    .schedule(
                            session.gate().protection().get(SecuritySettings.FAILURE_DELAY_MS),
                            () -> late.complete(refusal));
            exchange = null;
            return late;
        }
        var response = new SaslAuthenticateResponse().errorMessage(null).authBytes(answer.value());
        if (exchange.proof() != null) {
            exchange = null;
            long lifetimeMs = session.lifetimeMs();
            expiryMs = lifetimeMs == 0
                    ? Long.MAX_VALUE
                    : LongMath.saturatedAdd(call.loop().nowMs(), lifetimeMs);
            response.sessionLifetimeMs(lifetimeMs);
        }
        if (hasBareTokens) {
            call.replyWithoutHeader();
            return Reply.now((out, version) -> Bytes.asList(answer.value()).forEach(out::int8));
        }
        return Reply.now(response);
    }

    private static SaslAuthenticateResponse failure(Outcome<?> refusal) {
        return new SaslAuthenticateResponse()
                .errorCode(refusal.error().kafkaCode())
                .errorMessage(refusal.message());
    }
}
