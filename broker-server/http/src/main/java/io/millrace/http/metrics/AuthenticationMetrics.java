package io.millrace.http.metrics;

import io.millrace.core.security.AuthenticationCounts;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.HashMap;
import java.util.List;

/** The metrics of the listeners that have TLS or SASL. */
final class AuthenticationMetrics {
    private AuthenticationMetrics() {}

    static void addTo(ScrapeBuilder scrape, List<AuthenticationCounts> listeners) {
        var successes = new HashMap<Labels, Long>();
        var failures = new HashMap<Labels, Long>();
        var keys = new HashMap<Labels, AuthenticationCounts.Keys>();
        for (AuthenticationCounts counts : listeners) {
            Labels listener = Labels.of("listener", counts.listener());
            counts.successes()
                    .forEach((mechanism, count) ->
                            successes.put(listener.add("mechanism", mechanism.toString()), count));
            failures.put(listener, counts.failures());
            if (counts.keys() != null) {
                keys.put(listener, counts.keys());
            }
        }
        scrape.counters("sasl_authentications", "Successful SASL authentications and re-authentications.", successes);
        scrape.counters("failed_authentications", "Connections and calls whose authentication failed.", failures);
        scrape.gauges(
                "jwks_keys",
                "The identity provider's signing keys that are known.",
                keys,
                AuthenticationCounts.Keys::count);
        scrape.counters("jwks_refresh_failures", "Failed attempts to read those keys.", keys, each ->
                (double) each.failedRefreshes());
    }
}
