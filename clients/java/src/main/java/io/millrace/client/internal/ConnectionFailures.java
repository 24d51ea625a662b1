package io.millrace.client.internal;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.grpc.Deadline;
import io.millrace.client.MillraceException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tracks failed attempts to reach a cluster, and decides when calls should fail at once instead of waiting for it.
 * Changed only on the client's loop; the two failures may be read from any thread.
 */
final class ConnectionFailures {
    private static final int WARNING_INTERVAL_SECONDS = 15;

    private final int bootstrapCount;
    private final Runnable onGivenUp;
    private volatile CallFailure lastFailure;
    private volatile @Nullable MillraceException bootstrapFailure;
    private boolean hasReachedCluster;
    private int failuresSinceContact;
    private int authenticationFailures;
    private @Nullable CallFailure lastAuthenticationFailure;
    private boolean isBootstrapOverdue;
    private Deadline nextWarning = Deadline.after(WARNING_INTERVAL_SECONDS, SECONDS);

    /** {@code onGivenUp} runs whenever {@link #bootstrapFailure} has been set. */
    ConnectionFailures(List<BrokerAddress> bootstrap, Runnable onGivenUp) {
        this.bootstrapCount = bootstrap.size();
        this.onGivenUp = onGivenUp;
        this.lastFailure = CallFailure.timeout(bootstrap.get(0));
    }

    CallFailure lastFailure() {
        return lastFailure;
    }

    @Nullable
    MillraceException bootstrapFailure() {
        return bootstrapFailure;
    }

    void onContact() {
        hasReachedCluster = true;
        authenticationFailures = 0;
        failuresSinceContact = 0;
        lastAuthenticationFailure = null;
        bootstrapFailure = null;
    }

    void onFailure(CallFailure failure, int liveBrokerCount) {
        lastFailure = failure;
        failuresSinceContact++;
        if (failure.isAuthenticationFailure()) {
            authenticationFailures++;
            lastAuthenticationFailure = failure;
        } else if (failure.isRefusal()) {
            onContact(); // The address is right, and the broker is starting or waits for its quorum.
        } else if (nextWarning.isExpired()) {
            postponeWarning();
            ClientLog.warn("Still trying to reach the cluster. " + failure.message());
        }
        // One broker with a bad certificate should not stop a client that knows of others.
        if (lastAuthenticationFailure != null
                && authenticationFailures >= liveBrokerCount
                && hasTriedEachBootstrapAddress()) {
            giveUp(lastAuthenticationFailure.toException(false));
        }
        giveUpIfNeverReached();
    }

    void onBootstrapTimeout() {
        isBootstrapOverdue = true;
        giveUpIfNeverReached();
    }

    void postponeWarning() {
        nextWarning = Deadline.after(WARNING_INTERVAL_SECONDS, SECONDS);
    }

    /** Bootstrap addresses that are wrong or silent must not hide one that would answer. */
    private boolean hasTriedEachBootstrapAddress() {
        return bootstrapCount == 1 || failuresSinceContact >= bootstrapCount;
    }

    private void giveUpIfNeverReached() {
        if (isBootstrapOverdue && hasTriedEachBootstrapAddress() && !hasReachedCluster && bootstrapFailure == null) {
            giveUp(new MillraceException(
                    MillraceException.NO_ANSWER,
                    lastFailure.message()
                            + ". Is a Millrace broker running there? Does security.protocol suit its listener?"));
        }
    }

    private void giveUp(MillraceException cause) {
        bootstrapFailure = cause;
        onGivenUp.run();
    }
}
