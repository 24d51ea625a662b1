package io.millrace.core.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.security.Handshake;
import io.millrace.security.Reauthentication;
import io.millrace.security.SaslFrames;
import io.millrace.security.SaslUnavailableException;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** Authenticates a connection by SASL ahead of HTTP/2, in the format of {@link SaslFrames}. */
public final class SaslServerHandshake implements Handshake {
    private final ConnectionSession session;
    private final Function<Permissions, Outcome<Done>> admission;
    private final ByteBuffer magic = ByteBuffer.allocate(SaslFrames.MAGIC.length());
    private final SaslFrames frames = new SaslFrames();
    private @Nullable SaslExchange exchange;
    private @Nullable CompletableFuture<byte[]> step;

    /** {@code admission} may still reject a caller who has authenticated. */
    public SaslServerHandshake(ConnectionSession session, Function<Permissions, Outcome<Done>> admission) {
        this.session = session;
        this.admission = admission;
    }

    @Override
    public boolean advance(ByteBuffer in, Consumer<byte[]> out) throws SaslException {
        if (!SaslFrames.fill(magic, in)) {
            return false;
        }
        if (!new String(magic.array(), UTF_8).equals(SaslFrames.MAGIC)) {
            session.logFailure("it did not begin with SASL");
            throw new SaslException("Not SASL");
        }
        while (step == null || step.isDone()) {
            if (step != null && finishStep(requireNonNull(exchange), step, out)) {
                return true;
            }
            byte[] message = frames.next(in);
            if (message == null) {
                return false;
            }
            if (exchange == null) {
                exchange = require(session.begin(new String(message, UTF_8)), out);
            } else {
                step = exchange.evaluateResponse(message);
            }
        }
        if (in.hasRemaining()) {
            session.logFailure("it did not wait for the answer to its SASL message");
            throw new SaslException("Out of turn");
        }
        return false;
    }

    @Override
    public @Nullable CompletableFuture<?> pendingStep() {
        return step;
    }

    @Override
    public @Nullable Reauthentication reauthentication() {
        return session.msUntilExpiry().isPresent() ? new TokenSession(session) : null;
    }

    /** Returns whether the handshake is complete. */
    private boolean finishStep(SaslExchange begun, CompletableFuture<byte[]> done, Consumer<byte[]> out)
            throws SaslException {
        step = null;
        Outcome<byte[]> result = session.finishStep(begun, done);
        if (!result.isOk() && result.error() != ErrorCode.SASL_AUTHENTICATION_FAILED) {
            throw new SaslUnavailableException(result.message()); // A refusal would stop the caller's retries.
        }
        byte[] answer = require(result, out);
        if (begun.authentication() == null) {
            out.accept(SaslFrames.ResponseType.CHALLENGE.with(answer));
            return false;
        }
        require(admission.apply(requireNonNull(session.permissions())), out);
        out.accept(SaslFrames.ResponseType.ACCEPTED.with(answer));
        return true;
    }

    private static <T> T require(Outcome<T> outcome, Consumer<byte[]> out) throws SaslException {
        if (!outcome.isOk()) {
            out.accept(SaslFrames.ResponseType.REFUSED.with(outcome.message().getBytes(UTF_8)));
            throw new SaslException(outcome.message());
        }
        return outcome.value();
    }
}
