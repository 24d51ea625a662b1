package io.millrace.core.security;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The server's side of one SASL authentication. */
public interface SaslExchange {
    /**
     * Does not block; pass the future to {@link ConnectionSession#finishStep} once it is done. It fails with a
     * {@link javax.security.sasl.SaslException} whose message is for the client, and does not say whether the user exists.
     */
    CompletableFuture<byte[]> evaluateResponse(byte[] token);

    /** Null until the exchange has succeeded. */
    @Nullable
    Authentication authentication();

    /** The user name that the client gave with a password, for the log; empty if it has given none. */
    default String claimedUser() {
        return "";
    }

    /** Why the exchange will fail, if its last challenge has told the client so. The client need not respond to that. */
    default @Nullable String announcedFailure() {
        return null;
    }
}
