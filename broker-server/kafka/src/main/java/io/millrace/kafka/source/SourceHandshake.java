package io.millrace.kafka.source;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.kafka.messages.ApiVersionsRequest;
import io.millrace.kafka.messages.SaslAuthenticateRequest;
import io.millrace.kafka.messages.SaslAuthenticateResponse;
import io.millrace.kafka.messages.SaslHandshakeRequest;
import io.millrace.runtime.Loop;
import io.millrace.security.SaslClientExchange;
import io.millrace.security.SaslFutures;
import io.millrace.security.SaslLogin;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import javax.security.sasl.SaslException;
import org.jspecify.annotations.Nullable;

/** Readies a new connection: learns the broker's versions, and authenticates with SASL if there is a login. */
final class SourceHandshake {
    private static final int TIMEOUT_MS = 10_000;

    /** A connection is replaced before its session ends (KIP-368), with time left for its last request. */
    private static final double USED_PART_OF_SESSION = 0.5;

    private final SourceConnection connection;
    private final Loop loop;

    SourceHandshake(SourceConnection connection, Loop loop) {
        this.connection = connection;
        this.loop = loop;
    }

    CompletableFuture<Outcome<Done>> run(@Nullable SaslLogin login) {
        return then(connection.call(SourceApi.API_VERSIONS, new ApiVersionsRequest(), TIMEOUT_MS), versions -> {
            connection.setVersions(versions.apiKeys());
            return SourceErrors.check(versions.errorCode())
                    .then(() -> login == null ? completedFuture(Done.OK) : authenticate(login));
        });
    }

    private CompletableFuture<Outcome<Done>> authenticate(SaslLogin login) {
        return then(
                connection.call(
                        SourceApi.SASL_HANDSHAKE,
                        new SaslHandshakeRequest().mechanism(login.mechanism().toString()),
                        TIMEOUT_MS),
                response -> {
                    if (response.errorCode() != 0) {
                        return completedFuture(failed("it takes "
                                + (response.mechanisms().isEmpty()
                                        ? "no SASL"
                                        : Text.printable(String.join(", ", response.mechanisms())))
                                + ", and not " + login.mechanism()));
                    }
                    SaslClientExchange exchange =
                            login.newExchange(connection.address().host());
                    CompletableFuture<byte[]> first = exchange.initialResponse();
                    return first.handle((token, failure) -> Done.DONE)
                            .thenComposeAsync(done -> step(exchange, () -> SaslFutures.resultOf(first)), loop);
                });
    }

    private CompletableFuture<Outcome<Done>> step(SaslClientExchange exchange, SaslFutures.Step<byte[]> token) {
        try {
            return then(
                    connection.call(
                            SourceApi.SASL_AUTHENTICATE,
                            new SaslAuthenticateRequest().authBytes(token.run()),
                            TIMEOUT_MS),
                    response -> {
                        if (response.errorCode() != 0) {
                            // The source's own message may repeat the user's name.
                            return completedFuture(failed("it refuses the credentials"));
                        }
                        return exchange.isChallenge(response.authBytes())
                                ? step(exchange, () -> exchange.evaluateChallenge(response.authBytes()))
                                : completedFuture(finish(exchange, response));
                    });
        } catch (SaslException e) {
            return completedFuture(failed(String.valueOf(e.getMessage())));
        }
    }

    private Outcome<Done> finish(SaslClientExchange exchange, SaslAuthenticateResponse response) {
        try {
            exchange.verifyFinalMessage(response.authBytes());
        } catch (SaslException e) {
            return failed(String.valueOf(e.getMessage()));
        }
        if (response.sessionLifetimeMs() > 0) {
            connection.expireAt(loop.nowMs() + (long) (USED_PART_OF_SESSION * response.sessionLifetimeMs()));
        }
        return Done.OK;
    }

    private Outcome<Done> failed(String reason) {
        return Outcome.refused(
                ErrorCode.SASL_AUTHENTICATION_FAILED,
                "Authentication at the source " + connection.address() + " has failed: " + reason + ".");
    }

    private static <T> CompletableFuture<Outcome<Done>> then(
            CompletableFuture<Outcome<T>> first, Function<T, CompletableFuture<Outcome<Done>>> next) {
        return first.thenCompose(outcome -> outcome.then(() -> next.apply(outcome.value())));
    }
}
