package io.millrace.core.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import org.jspecify.annotations.Nullable;

/** Reads the {@code authorization} header of a gRPC call or an HTTP request. */
final class AuthorizationHeader {
    private AuthorizationHeader() {}

    /** Null unless the scheme is Bearer (RFC 6750). */
    static @Nullable String bearerToken(@Nullable String header) {
        return credentials(header, "Bearer ");
    }

    /** The user and the password (RFC 7617); fewer parts if the header is not a well-formed one of that scheme. */
    static String[] basicParts(@Nullable String header) {
        String encoded = credentials(header, "Basic ");
        try {
            return encoded == null
                    ? new String[0]
                    : new String(Base64.getDecoder().decode(encoded), UTF_8).split(":", 2);
        } catch (IllegalArgumentException notBase64) {
            return new String[0];
        }
    }

    private static @Nullable String credentials(@Nullable String header, String scheme) {
        return header != null && header.regionMatches(true, 0, scheme, 0, scheme.length())
                ? header.substring(scheme.length()).strip()
                : null;
    }
}
