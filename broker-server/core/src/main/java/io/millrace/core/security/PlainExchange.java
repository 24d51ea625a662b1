package io.millrace.core.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** RFC 4616, in which nobody may act as another. */
final class PlainExchange implements SaslExchange {
    private final Users users;
    private String user = "";
    private @Nullable Proof proof;

    PlainExchange(Users users) {
        this.users = users;
    }

    @Override
    public byte[] answer(byte[] token) throws SaslException {
        String[] parts = new String(token, UTF_8).split("\0", 4);
        if (parts.length != 3) {
            throw new SaslException("Authentication failed: a PLAIN token has three parts");
        }
        user = parts[1];
        if (!parts[0].isEmpty() && !parts[0].equals(user)) {
            throw new SaslException("Authentication failed: a user cannot act as another");
        }
        proof = users.checkPlain(user, parts[2]);
        if (proof == null) {
            throw new SaslException(Users.WRONG_PASSWORD);
        }
        return new byte[0];
    }

    @Override
    public @Nullable Proof proof() {
        return proof;
    }

    @Override
    public String claimedUser() {
        return user;
    }
}
