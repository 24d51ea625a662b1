package io.millrace.core.security;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.core.security.oauth.TokenValidator;
import io.millrace.core.security.oauth.VerifiedToken;
import io.millrace.security.OAuthMessage;
import io.millrace.security.SaslFutures;
import io.millrace.security.SaslMechanism;
import io.millrace.security.SaslUnavailableException;
import java.util.concurrent.CompletableFuture;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/**
 * SASL/OAUTHBEARER (RFC 7628). A bad token gets an error as a challenge, and the exchange fails only once the client
 * has acknowledged that (section 3.2.3).
 */
final class OAuthExchange implements SaslExchange {
    private static final String ERROR = "{\"status\":\"invalid_token\"}";

    private final TokenValidator validator;
    private volatile @Nullable Authentication authentication;
    private volatile @Nullable String announcedFailure;

    OAuthExchange(TokenValidator validator) {
        this.validator = validator;
    }

    @Override
    public CompletableFuture<byte[]> evaluateResponse(byte[] token) {
        if (announcedFailure != null) {
            return CompletableFuture.failedFuture(new SaslException(announcedFailure));
        }
        return SaslFutures.now(() -> OAuthMessage.parse(token)).thenCompose(message -> {
            CompletableFuture<VerifiedToken> check = validator.validate(message.token());
            return check.handle((verified, failure) -> message)
                    .thenCompose(same -> SaslFutures.now(() -> answer(message, check)));
        });
    }

    @Override
    public @Nullable Authentication authentication() {
        return authentication;
    }

    @Override
    public @Nullable String announcedFailure() {
        return announcedFailure;
    }

    private byte[] answer(OAuthMessage message, CompletableFuture<VerifiedToken> check) throws SaslException {
        VerifiedToken verified;
        try {
            verified = SaslFutures.resultOf(check);
        } catch (SaslUnavailableException notTheTokensFault) {
            throw notTheTokensFault;
        } catch (SaslException refusal) {
            announcedFailure = refusal.getMessage();
            return ERROR.getBytes(UTF_8);
        }
        if (!message.authorizationId().isEmpty() && !message.authorizationId().equals(verified.user())) {
            throw new SaslException("Authentication failed: a user cannot act as another");
        }
        authentication = new Authentication(verified.user(), SaslMechanism.OAUTHBEARER, null, verified.expiryMs());
        return new byte[0];
    }
}
