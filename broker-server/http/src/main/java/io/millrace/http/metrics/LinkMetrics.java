package io.millrace.http.metrics;

import io.millrace.core.link.LinkQueries.LocalLink;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.HashMap;
import java.util.List;

/** The metrics of links to other clusters. A cluster without a link has none. */
final class LinkMetrics {
    private LinkMetrics() {}

    static void addTo(ScrapeBuilder scrape, List<LocalLink> links) {
        var byLink = new HashMap<Labels, LocalLink>();
        links.forEach(link -> byLink.put(Labels.of("link", link.status().name()), link));
        scrape.gauges("link_lag_records", "What the source has beyond the copies led here.", byLink, link ->
                (double) link.status().totals().lagRecords());
        scrape.gauges(
                "link_lag_seconds",
                "The longest that a copy led here has been behind the source.",
                byLink,
                link -> link.status().totals().lagMs() / 1000.0);
        scrape.gauges("link_problems", "Topics and syncs that this broker finds held up.", byLink, link ->
                (double) link.status().totals().problems());
        scrape.gauges(
                "link_paused",
                "1 while the link is paused.",
                byLink,
                link -> link.status().isPaused() ? 1 : 0);
        scrape.counters(
                "link_copied_bytes", "Bytes copied from the source.", byLink, link -> (double) link.copiedBytes());
        scrape.counters("link_forwarded_bytes", "Bytes of writes passed to the source.", byLink, link ->
                (double) link.forwardedBytes());
    }
}
