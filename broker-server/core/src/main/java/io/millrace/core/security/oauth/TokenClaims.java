package io.millrace.core.security.oauth;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.nimbusds.jwt.JWTClaimsSet;
import io.millrace.security.SecurityProperties;
import java.util.List;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** What a listener asks of a token's claims (RFC 7519, section 4.1). No refusal quotes the token. */
final class TokenClaims {
    private static final String PREFIX = "sasl.oauthbearer.";

    private final @Nullable String issuer;
    private final List<String> audiences;
    private final long skewMs;
    private final String userClaim;

    /** Throws {@link IllegalArgumentException}. */
    TokenClaims(SecurityProperties properties) {
        issuer = properties.find(PREFIX + "expected.issuer");
        audiences = properties.list(PREFIX + "expected.audience", "");
        skewMs = SECONDS.toMillis(properties.wholeNumber(PREFIX + "clock.skew.seconds", 30));
        userClaim = requireNonNullElse(properties.find(PREFIX + "sub.claim.name"), "sub");
        requireExpected(properties, "issuer", issuer != null);
        requireExpected(properties, "audience", !audiences.isEmpty());
    }

    String userClaim() {
        return userClaim;
    }

    VerifiedToken check(JWTClaimsSet claims) throws SaslException {
        long nowMs = System.currentTimeMillis();
        if (claims.getExpirationTime() == null) {
            throw TokenValidator.refusal("has no expiry");
        }
        long expiryMs = claims.getExpirationTime().toInstant().toEpochMilli();
        if (expiryMs <= nowMs - skewMs) {
            throw TokenValidator.refusal("has expired");
        }
        if (claims.getNotBeforeTime() != null
                && claims.getNotBeforeTime().toInstant().toEpochMilli() > nowMs + skewMs) {
            throw TokenValidator.refusal("is not valid yet");
        }
        if (issuer != null && !issuer.equals(claims.getIssuer())) {
            throw TokenValidator.refusal("is not from the expected issuer");
        }
        if (!audiences.isEmpty() && audiences.stream().noneMatch(claims.getAudience()::contains)) {
            throw TokenValidator.refusal("is not for the expected audience");
        }
        if (!(claims.getClaim(userClaim) instanceof String user) || user.isBlank()) {
            throw TokenValidator.refusal("has no user in its claim " + userClaim);
        }
        return new VerifiedToken(user, expiryMs > nowMs ? expiryMs : expiryMs + skewMs);
    }

    /** Without both checks, a token that the provider made for another service or tenant would be accepted. */
    private static void requireExpected(SecurityProperties properties, String what, boolean isSet) {
        String waiver = PREFIX + "allow.unverified." + what;
        if (!isSet && !properties.isTrue(waiver)) {
            throw properties.invalid(
                    PREFIX + "expected." + what,
                    "must be set. To accept tokens of any " + what + ", set " + waiver + "=true");
        }
    }
}
