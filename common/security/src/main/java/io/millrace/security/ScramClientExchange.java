package io.millrace.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.util.concurrent.CompletableFuture;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** The client's side of SCRAM: proves that it knows the password, and checks that the server has the credential. */
final class ScramClientExchange implements SaslClientExchange {
    private static final String NO_CHANNEL_BINDING = "n,,";

    private final PasswordLogin login;
    private final Scram scram;
    private final String nonce;
    private final String clientFirstBare;
    private byte @Nullable [] serverSignature;

    ScramClientExchange(PasswordLogin login, String nonce) {
        this.login = login;
        this.scram = new Scram(login.mechanism());
        this.nonce = nonce;
        this.clientFirstBare = "n=" + Scram.escape(login.user()) + ",r=" + nonce;
    }

    @Override
    public CompletableFuture<byte[]> initialResponse() {
        return CompletableFuture.completedFuture((NO_CHANNEL_BINDING + clientFirstBare).getBytes(UTF_8));
    }

    @Override
    public boolean isChallenge(byte[] message) {
        return serverSignature == null;
    }

    @Override
    public byte[] evaluateChallenge(byte[] token) throws SaslException {
        String challenge = new String(token, UTF_8);
        String bothNonces = Scram.attribute(challenge, 0, 'r');
        byte[] salt = Scram.decode(Scram.attribute(challenge, 1, 's'));
        String count = Scram.attribute(challenge, 2, 'i');
        int iterations = count.matches("\\d{1,9}") ? Integer.parseInt(count) : 0;
        // A low iteration count would let an impostor server guess the password from the proof.
        if (serverSignature != null
                || !bothNonces.startsWith(nonce)
                || salt.length == 0
                || iterations < Scram.MIN_ITERATIONS
                || iterations > Scram.MAX_ITERATIONS) {
            throw Scram.malformed();
        }
        byte[] saltedPassword = login.saltedPassword(salt, iterations);
        ScramCredential credential = scram.credential(saltedPassword, salt, iterations);
        String answer = "c=" + Scram.encode(NO_CHANNEL_BINDING.getBytes(UTF_8)) + ",r=" + bothNonces;
        String authMessage = clientFirstBare + "," + challenge + "," + answer;
        serverSignature = scram.sign(credential.serverKey(), authMessage);
        byte[] proof = Scram.xor(scram.clientKey(saltedPassword), scram.sign(credential.storedKey(), authMessage));
        return (answer + ",p=" + Scram.encode(proof)).getBytes(UTF_8);
    }

    @Override
    public void verifyFinalMessage(byte[] token) throws SaslException {
        byte[] signature = Scram.decode(Scram.attribute(new String(token, UTF_8), 0, 'v'));
        if (serverSignature == null || !MessageDigest.isEqual(serverSignature, signature)) {
            throw new SaslException("Authentication failed: the broker does not know this user's credential");
        }
    }
}
