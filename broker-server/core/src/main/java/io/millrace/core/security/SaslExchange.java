package io.millrace.core.security;

import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** The server's side of one SASL authentication. */
public interface SaslExchange {
    /** The exception's message is for the client, and does not say whether the user exists. */
    byte[] evaluateResponse(byte[] token) throws SaslException;

    /** Null until the exchange has succeeded. */
    @Nullable
    Authentication authentication();

    /** The user name that the client gave, for the log; empty if it has given none yet. */
    String claimedUser();
}
