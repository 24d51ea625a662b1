package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import javax.security.sasl.SaslException;

/** The client's side of SASL authentication, in the format of {@link SaslFrames}. */
final class SaslClientHandshake implements Handshake {
    private final SaslMechanism mechanism;
    private final SaslClientExchange exchange;
    private final SaslFrames frames = new SaslFrames();
    private boolean hasBegun;

    SaslClientHandshake(SaslLogin login) {
        mechanism = login.mechanism();
        exchange = login.newExchange();
    }

    @Override
    public boolean advance(ByteBuffer in, Consumer<byte[]> out) throws SaslException {
        if (!hasBegun) {
            hasBegun = true;
            out.accept(SaslFrames.MAGIC.getBytes(UTF_8));
            out.accept(SaslFrames.frame(mechanism.toString().getBytes(UTF_8)));
            out.accept(SaslFrames.frame(exchange.initialResponse()));
        }
        for (byte[] message = frames.next(in); message != null; message = frames.next(in)) {
            byte[] token = Arrays.copyOfRange(message, Math.min(1, message.length), message.length);
            if (SaslFrames.ResponseType.ACCEPTED.begins(message)) {
                exchange.verifyFinalMessage(token);
                return true;
            }
            if (!SaslFrames.ResponseType.CHALLENGE.begins(message)) {
                throw new SaslException(
                        SaslFrames.ResponseType.REFUSED.begins(message)
                                ? new String(token, UTF_8)
                                : "Authentication failed: the answer is not SASL; check security.protocol");
            }
            out.accept(SaslFrames.frame(exchange.evaluateChallenge(token)));
        }
        return false;
    }
}
