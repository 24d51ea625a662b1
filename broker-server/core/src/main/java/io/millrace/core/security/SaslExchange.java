package io.millrace.core.security;

import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** The server's side of one attempt to sign in. */
public interface SaslExchange {
    /** The exception's message is for the client, and does not say whether the user exists. */
    byte[] evaluateResponse(byte[] token) throws SaslException;

    /** Null until it has succeeded. */
    @Nullable
    Authentication authentication();

    /** Whom the client claimed to be, for the log; empty if it has not said. */
    String claimedUser();
}
