package io.millrace.core.security;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.millrace.security.Reauthentication;
import io.millrace.security.ReauthenticationFrames;
import io.millrace.security.SaslMechanism;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Closes a gRPC connection that began with SASL/OAUTHBEARER when its token expires, unless the client has sent a newer
 * token for the same user in {@link ReauthenticationFrames}. A token that is refused is logged, and changes nothing.
 */
final class TokenSession implements Reauthentication {
    private final ConnectionSession session;
    private final ReauthenticationFrames frames = new ReauthenticationFrames();
    private @Nullable ScheduledExecutorService loop;
    private @Nullable Future<?> timer;
    private boolean isChecking;

    TokenSession(ConnectionSession session) {
        this.session = session;
    }

    @Override
    public void start(ScheduledExecutorService connectionLoop, Consumer<byte[]> send, Runnable close) {
        loop = connectionLoop;
        closeAtExpiry(connectionLoop, close);
    }

    /** One token is checked at a time, which bounds what a connection can queue. */
    @Override
    public void onRead(ByteBuffer bytes) {
        for (byte[] message = frames.next(bytes); message != null; message = frames.next(bytes)) {
            if (!isChecking) {
                isChecking = true;
                SaslExchange exchange =
                        session.begin(SaslMechanism.OAUTHBEARER.toString()).value();
                CompletableFuture<byte[]> step = exchange.evaluateResponse(message);
                step.whenCompleteAsync(
                        (answer, failure) -> {
                            isChecking = false;
                            session.finishStep(exchange, step);
                        },
                        requireNonNull(loop));
            }
        }
    }

    @Override
    public void stop() {
        if (timer != null) {
            timer.cancel(false);
        }
    }

    private void closeAtExpiry(ScheduledExecutorService connectionLoop, Runnable close) {
        long leftMs = session.msUntilExpiry().orElseThrow();
        if (leftMs > 0) {
            timer = connectionLoop.schedule(() -> closeAtExpiry(connectionLoop, close), leftMs, MILLISECONDS);
        } else {
            session.logFailure("the token that it authenticated with has expired");
            close.run();
        }
    }
}
