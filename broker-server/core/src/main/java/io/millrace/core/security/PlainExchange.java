package io.millrace.core.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.security.SaslFutures;
import java.util.concurrent.CompletableFuture;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** SASL/PLAIN (RFC 4616). The authorization id must be empty or equal to the user. */
final class PlainExchange implements SaslExchange {
    private final UserCredentials users;
    private String user = "";
    private @Nullable Authentication authentication;

    PlainExchange(UserCredentials users) {
        this.users = users;
    }

    @Override
    public CompletableFuture<byte[]> evaluateResponse(byte[] token) {
        return SaslFutures.now(() -> evaluate(token));
    }

    private byte[] evaluate(byte[] token) throws SaslException {
        String[] parts = new String(token, UTF_8).split("\0", 4);
        if (parts.length != 3) {
            throw new SaslException("Authentication failed: a PLAIN token has three parts");
        }
        user = parts[1];
        if (!parts[0].isEmpty() && !parts[0].equals(user)) {
            throw new SaslException("Authentication failed: a user cannot act as another");
        }
        authentication = users.checkPlain(user, parts[2]);
        if (authentication == null) {
            throw new SaslException(UserCredentials.WRONG_PASSWORD);
        }
        return new byte[0];
    }

    @Override
    public @Nullable Authentication authentication() {
        return authentication;
    }

    @Override
    public String claimedUser() {
        return user;
    }
}
