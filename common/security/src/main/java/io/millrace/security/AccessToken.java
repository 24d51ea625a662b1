package io.millrace.security;

import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import java.text.ParseException;
import java.time.Instant;
import java.util.Date;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A token that this end has been given. Only the broker verifies it. */
record AccessToken(String value, JWTClaimsSet claims, long expiryMs) {
    /** RFC 6750's {@code b64token}. */
    private static final Pattern SYNTAX = Pattern.compile("[\\w.~+/-]+=*");

    /** @param statedExpiryMs from {@code expires_in}, which unlike {@code exp} does not depend on the clocks' agreeing */
    static AccessToken of(String value, long statedExpiryMs) throws ParseException {
        if (!SYNTAX.matcher(value).matches()) {
            throw new ParseException("not a token", 0);
        }
        JWTClaimsSet claims = SignedJWT.parse(value).getJWTClaimsSet();
        Date expiry = claims.getExpirationTime();
        if (expiry == null) {
            throw new ParseException("no exp", 0);
        }
        return new AccessToken(
                value, claims, Math.min(statedExpiryMs, expiry.toInstant().toEpochMilli()));
    }

    /** Null unless the claim is text. */
    @Nullable
    String claim(String name) {
        return claims.getClaim(name) instanceof String text ? text : null;
    }

    @Override
    public String toString() {
        return "a token that expires at " + Instant.ofEpochMilli(expiryMs);
    }
}
