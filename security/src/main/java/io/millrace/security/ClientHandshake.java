package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import javax.security.sasl.SaslException;

/** Signs in. */
final class ClientHandshake implements Handshake {
    private final Mechanism mechanism;
    private final SaslProof proof;
    private final SaslFrames frames = new SaslFrames();
    private boolean hasBegun;

    ClientHandshake(Login login) {
        mechanism = login.mechanism();
        proof = login.newProof();
    }

    @Override
    public boolean advance(ByteBuffer in, Consumer<byte[]> out) throws SaslException {
        if (!hasBegun) {
            hasBegun = true;
            out.accept(SaslFrames.MAGIC.getBytes(UTF_8));
            out.accept(SaslFrames.frame(mechanism.toString().getBytes(UTF_8)));
            out.accept(SaslFrames.frame(proof.open()));
        }
        for (byte[] message = frames.next(in); message != null; message = frames.next(in)) {
            byte[] token = Arrays.copyOfRange(message, Math.min(1, message.length), message.length);
            if (SaslFrames.Verdict.ACCEPTED.begins(message)) {
                proof.conclude(token);
                return true;
            }
            if (!SaslFrames.Verdict.CHALLENGE.begins(message)) {
                throw new SaslException(
                        SaslFrames.Verdict.REFUSED.begins(message)
                                ? new String(token, UTF_8)
                                : "Authentication failed: the answer is not SASL; check security.protocol");
            }
            out.accept(SaslFrames.frame(proof.answer(token)));
        }
        return false;
    }
}
