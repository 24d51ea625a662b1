package io.millrace.security;

import java.util.concurrent.CompletableFuture;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** A client's side of one SASL exchange. No method blocks. */
public interface SaslClientExchange {
    CompletableFuture<byte[]> initialResponse();

    /** For Kafka's protocol, whose responses do not say whether they are the last. */
    default boolean isChallenge(byte[] message) {
        return message.length > 0;
    }

    default byte[] evaluateChallenge(byte[] challenge) throws SaslException {
        throw new SaslException("The broker sent a challenge where none is due");
    }

    /** Checks the token that came with the server's acceptance. */
    default void verifyFinalMessage(byte[] token) throws SaslException {}

    /** Null if the session does not expire. */
    default @Nullable Reauthentication reauthentication() {
        return null;
    }
}
