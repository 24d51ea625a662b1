package io.millrace.core.security;

import io.millrace.security.SaslMechanism;
import io.millrace.security.ScramCredential;
import org.jspecify.annotations.Nullable;

/**
 * A successful authentication.
 *
 * @param credential what the password was checked against; null for PLAIN, whose users never change
 */
record Authentication(
        String user, SaslMechanism mechanism, @Nullable ScramCredential credential) {}
