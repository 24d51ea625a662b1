package io.millrace.core.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.security.Handshake;
import io.millrace.security.SaslFrames;
import java.nio.ByteBuffer;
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
        for (byte[] message = frames.next(in); message != null; message = frames.next(in)) {
            if (exchange == null) {
                exchange = require(session.begin(new String(message, UTF_8)), out);
                continue;
            }
            byte[] answer = require(session.step(exchange, message), out);
            if (exchange.authentication() != null) {
                require(admission.apply(requireNonNull(session.permissions())), out);
                out.accept(SaslFrames.ResponseType.ACCEPTED.with(answer));
                return true;
            }
            out.accept(SaslFrames.ResponseType.CHALLENGE.with(answer));
        }
        return false;
    }

    private static <T> T require(Outcome<T> outcome, Consumer<byte[]> out) throws SaslException {
        if (!outcome.isOk()) {
            out.accept(SaslFrames.ResponseType.REFUSED.with(outcome.message().getBytes(UTF_8)));
            throw new SaslException(outcome.message());
        }
        return outcome.value();
    }
}
