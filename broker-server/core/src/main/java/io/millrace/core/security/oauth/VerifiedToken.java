package io.millrace.core.security.oauth;

/**
 * What a valid token says.
 *
 * @param expiryMs when a session ends, in milliseconds since the epoch: at its {@code exp}, or if only the allowed clock skew let it pass, when that runs out
 */
public record VerifiedToken(String user, long expiryMs) {}
