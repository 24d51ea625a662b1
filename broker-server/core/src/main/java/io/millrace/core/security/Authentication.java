package io.millrace.core.security;

import io.millrace.security.SaslMechanism;
import io.millrace.security.ScramCredential;
import org.jspecify.annotations.Nullable;

/**
 * A successful authentication.
 *
 * @param credential what a SCRAM password was checked against; null for the other mechanisms
 * @param expiryMs when its token expires, in milliseconds since the epoch
 */
record Authentication(
        String user, SaslMechanism mechanism, @Nullable ScramCredential credential, long expiryMs) {
    static final long NEVER = Long.MAX_VALUE;

    Authentication(String user, SaslMechanism mechanism, @Nullable ScramCredential credential) {
        this(user, mechanism, credential, NEVER);
    }
}
