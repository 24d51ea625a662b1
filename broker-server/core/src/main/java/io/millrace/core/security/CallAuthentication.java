package io.millrace.core.security;

import java.util.OptionalLong;

/**
 * Who makes a gRPC call or an HTTP request.
 *
 * @param msUntilExpiry present if the call brought a Bearer token, which the call must not outlive
 */
public record CallAuthentication(Permissions permissions, OptionalLong msUntilExpiry) {}
