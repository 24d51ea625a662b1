package io.millrace.core.security;

import io.millrace.security.SaslMechanism;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One listener's authentications since the node started, for the metrics.
 *
 * @param successes those by SASL, re-authentications included
 * @param keys null unless the listener accepts OAUTHBEARER
 */
public record AuthenticationCounts(
        String listener,
        Map<SaslMechanism, Long> successes,
        long failures,
        @Nullable Keys keys) {
    /** The identity provider's signing keys. */
    public record Keys(int count, long failedRefreshes) {}
}
