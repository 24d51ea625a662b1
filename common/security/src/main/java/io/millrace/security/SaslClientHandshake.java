package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** The client's side of SASL authentication, in the format of {@link SaslFrames}. */
final class SaslClientHandshake implements Handshake {
    private final SaslMechanism mechanism;
    private final SaslClientExchange exchange;
    private final SaslFrames frames = new SaslFrames();
    private boolean hasBegun;
    private @Nullable CompletableFuture<byte[]> initialResponse;

    SaslClientHandshake(SaslLogin login, String host) {
        mechanism = login.mechanism();
        exchange = login.newExchange(host);
    }

    @Override
    public @Nullable CompletableFuture<?> pendingStep() {
        return hasBegun ? null : initialResponse;
    }

    @Override
    public @Nullable Reauthentication reauthentication() {
        return exchange.reauthentication();
    }

    @Override
    public boolean advance(ByteBuffer in, Consumer<byte[]> out) throws SaslException {
        if (initialResponse == null) {
            initialResponse = exchange.initialResponse();
        }
        if (!hasBegun) {
            if (!initialResponse.isDone()) {
                return false;
            }
            byte[] first = SaslFutures.resultOf(initialResponse);
            SaslFrames.checkSize(first.length);
            hasBegun = true;
            out.accept(SaslFrames.MAGIC.getBytes(UTF_8));
            out.accept(SaslFrames.frame(mechanism.toString().getBytes(UTF_8)));
            out.accept(SaslFrames.frame(first));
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
