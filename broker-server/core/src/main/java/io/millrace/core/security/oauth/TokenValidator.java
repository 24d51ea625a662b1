package io.millrace.core.security.oauth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.crypto.ECDSAVerifier;
import com.nimbusds.jose.crypto.RSASSAVerifier;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jose.jwk.JWKMatcher;
import com.nimbusds.jose.jwk.JWKSelector;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.KeyType;
import com.nimbusds.jose.jwk.KeyUse;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jwt.JWTParser;
import com.nimbusds.jwt.SignedJWT;
import io.millrace.security.SaslFutures;
import io.millrace.security.SaslMechanism;
import io.millrace.security.SaslUnavailableException;
import io.millrace.security.Scram;
import io.millrace.security.SecurityProperties;
import java.text.ParseException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import javax.security.sasl.SaslException;

/** Verifies one listener's tokens, which are JWTs signed with RSA or ECDSA (KIP-768). It never blocks. Thread-safe. */
public final class TokenValidator {
    private static final int MAX_REMEMBERED = 10_000;

    /** The most tokens that may wait for their keys. Any more are checked against the keys that are known. */
    private static final int MAX_WAITING = 256;

    private record Remembered(VerifiedToken token, JWKSet keys) {}

    private final SigningKeys keys;
    private final TokenClaims claims;
    private final Executor verifier = SaslFutures.newPool("millrace-tokens", 2);
    private final Semaphore waiting = new Semaphore(MAX_WAITING);

    /** By the token's hash. A Bearer header comes with every call, and verifying a signature costs more than most calls. */
    private final Map<String, Remembered> remembered = new ConcurrentHashMap<>();

    /**
     * Throws {@link IllegalArgumentException}.
     *
     * @param options those of the login module
     */
    public TokenValidator(SecurityProperties properties, Map<String, String> options) {
        keys = new SigningKeys(properties, options);
        claims = new TokenClaims(properties);
    }

    public SigningKeys keys() {
        return keys;
    }

    /** The claim that names the user. */
    public String userClaim() {
        return claims.userClaim();
    }

    /** Fails with {@link SaslException}, or with {@link SaslUnavailableException} while no keys have been read. */
    public CompletableFuture<VerifiedToken> validate(String token) {
        String hash = Scram.encode(new Scram(SaslMechanism.SCRAM_SHA_256).hash(token.getBytes(UTF_8)));
        Remembered known = remembered.get(hash);
        if (known != null
                && known.keys().equals(keys.current())
                && System.currentTimeMillis() < known.token().expiryMs()) {
            return completedFuture(known.token());
        }
        return SaslFutures.on(verifier, () -> parse(token))
                .thenCompose(jwt -> whenKeysMayBeKnown(jwt)
                        .thenCompose(ready -> SaslFutures.on(verifier, () -> verify(jwt, hash))));
    }

    static SaslException refusal(String problem) {
        return new SaslException("Authentication failed: the token " + problem + " (invalid_token)");
    }

    private static SignedJWT parse(String token) throws SaslException {
        try {
            if (JWTParser.parse(token) instanceof SignedJWT jwt
                    && (JWSAlgorithm.Family.RSA.contains(jwt.getHeader().getAlgorithm())
                            || JWSAlgorithm.Family.EC.contains(jwt.getHeader().getAlgorithm()))) {
                return jwt;
            }
        } catch (ParseException | RuntimeException mayQuoteTheToken) {
            throw refusal("is not a well-formed JWT");
        }
        throw refusal("is not signed with RSA or ECDSA");
    }

    private CompletableFuture<?> whenKeysMayBeKnown(SignedJWT jwt) {
        JWKSet known = keys.current();
        if ((known != null && !candidates(jwt, known).isEmpty()) || !waiting.tryAcquire()) {
            return completedFuture(null);
        }
        return keys.refreshSoon().whenComplete((done, failure) -> waiting.release());
    }

    private VerifiedToken verify(SignedJWT jwt, String hash) throws SaslException {
        JWKSet known = keys.current();
        if (known == null) {
            throw new SaslUnavailableException("This node has not been able to read the identity provider's keys yet");
        }
        List<JWK> candidates = candidates(jwt, known);
        if (candidates.stream().noneMatch(key -> isSignedBy(jwt, key))) {
            throw refusal(
                    candidates.isEmpty()
                            ? "is signed with a key that the identity provider does not list"
                            : "has a wrong signature");
        }
        VerifiedToken verified;
        try {
            verified = claims.check(jwt.getJWTClaimsSet());
        } catch (ParseException mayQuoteTheToken) {
            throw refusal("has malformed claims");
        }
        if (remembered.size() >= MAX_REMEMBERED) {
            remembered.clear();
        }
        remembered.put(hash, new Remembered(verified, known));
        return verified;
    }

    /** Only the provider's keys count, never one that the token's header brings or points to. */
    private static List<JWK> candidates(SignedJWT jwt, JWKSet known) {
        JWSAlgorithm algorithm = jwt.getHeader().getAlgorithm();
        return new JWKSelector(new JWKMatcher.Builder()
                        .keyType(KeyType.forAlgorithm(algorithm))
                        .keyID(jwt.getHeader().getKeyID())
                        .keyUses(KeyUse.SIGNATURE, null)
                        .algorithms(algorithm, null)
                        .build())
                .select(known);
    }

    private static boolean isSignedBy(SignedJWT jwt, JWK key) {
        try {
            return jwt.verify(key instanceof RSAKey rsa ? new RSASSAVerifier(rsa) : new ECDSAVerifier(key.toECKey()));
        } catch (JOSEException unfitKey) {
            return false;
        }
    }
}
