package io.millrace.core.security;

import io.millrace.security.SaslMechanism;
import io.millrace.security.ScramCredential;
import org.jspecify.annotations.Nullable;

/**
 * How a user has shown who it is.
 *
 * @param credential what its password was checked against; null for PLAIN, whose users never change
 */
public record Authentication(
        String user, SaslMechanism mechanism, @Nullable ScramCredential credential) {}
