package io.millrace.core.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.metadata.access.ScramUser;
import io.millrace.security.SaslFutures;
import io.millrace.security.SaslMechanism;
import io.millrace.security.Scram;
import io.millrace.security.ScramCredential;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.concurrent.CompletableFuture;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** SASL/SCRAM (RFC 5802) without channel binding. An unknown user gets a challenge too, and fails only at the proof. */
final class ScramExchange implements SaslExchange {
    private final UserCredentials users;
    private final SaslMechanism mechanism;
    private final Scram scram;
    private String user = "";
    private String header = "";
    private String nonces = "";
    private String transcript = "";
    private @Nullable ScramCredential credential;
    private @Nullable Authentication authentication;

    ScramExchange(UserCredentials users, SaslMechanism mechanism) {
        this.users = users;
        this.mechanism = mechanism;
        this.scram = new Scram(mechanism);
    }

    @Override
    public CompletableFuture<byte[]> evaluateResponse(byte[] token) {
        return SaslFutures.now(() -> evaluate(token));
    }

    private byte[] evaluate(byte[] token) throws SaslException {
        String message = new String(token, UTF_8);
        return (credential == null ? challenge(message) : verify(message, credential)).getBytes(UTF_8);
    }

    @Override
    public @Nullable Authentication authentication() {
        return authentication;
    }

    @Override
    public String claimedUser() {
        return user;
    }

    private String challenge(String message) throws SaslException {
        String[] parts = message.split(",", 3);
        if (parts.length != 3 || !(parts[0].equals("n") || parts[0].equals("y"))) {
            throw Scram.malformed();
        }
        String name = Scram.attribute(parts[2], 0, 'n');
        user = Scram.unescape(name);
        if (!parts[1].isEmpty() && !parts[1].equals("a=" + name)) {
            throw new SaslException("Authentication failed: a user cannot act as another");
        }
        header = parts[0] + "," + parts[1] + ",";
        nonces = Scram.attribute(parts[2], 1, 'r') + HexFormat.of().formatHex(Scram.randomBytes());
        credential = users.credentialOrDecoy(new ScramUser(user, mechanism));
        String challenge = "r=" + nonces + ",s=" + Scram.encode(credential.salt()) + ",i=" + credential.iterations();
        transcript = parts[2] + "," + challenge;
        return challenge;
    }

    private String verify(String message, ScramCredential expected) throws SaslException {
        int proofStart = message.lastIndexOf(",p=");
        // Only the end of the nonce is compared, since older librdkafka repeats its own nonce in front.
        if (proofStart < 0
                || !Scram.attribute(message, 0, 'c').equals(Scram.encode(header.getBytes(UTF_8)))
                || !Scram.attribute(message, 1, 'r').endsWith(nonces)) {
            throw Scram.malformed();
        }
        String signed = transcript + "," + message.substring(0, proofStart);
        byte[] given = Scram.decode(message.substring(proofStart + ",p=".length()));
        if (given.length != scram.keyBytes()
                || !MessageDigest.isEqual(
                        scram.hash(Scram.xor(given, scram.sign(expected.storedKey(), signed))), expected.storedKey())) {
            throw new SaslException(UserCredentials.WRONG_PASSWORD);
        }
        authentication = new Authentication(user, mechanism, expected);
        return "v=" + Scram.encode(scram.sign(expected.serverKey(), signed));
    }
}
