package io.millrace.http.metrics;

import io.millrace.core.authorized.AuthorizedQueries.VisibleShareLoads;
import io.millrace.core.query.ShareLoadSums;
import io.millrace.core.share.ShareCounts;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.HashMap;

/** What a leader knows of share groups' records. Their backlog comes from the coordinator, in {@link LagMetrics}. */
final class ShareMetrics {
    private ShareMetrics() {}

    private record Counter(String name, String help) {}

    static void addCounts(ScrapeBuilder scrape, ShareCounts counts) {
        for (ShareCounts.Event event : ShareCounts.Event.values()) {
            Counter counter = counterOf(event);
            scrape.counter(counter.name(), counter.help(), (double) counts.of(event));
        }
    }

    static void addLoads(ScrapeBuilder scrape, VisibleShareLoads loads) {
        var sums = new HashMap<Labels, ShareLoadSums.Sum>();
        loads.sums().forEach(sum -> sums.put(Labels.of("group", sum.groupId(), "topic", sum.topic()), sum));
        scrape.gauges("share_in_flight_records", "Records that a share group's members hold.", sums, sum ->
                (double) sum.inFlight());
        scrape.gauges(
                "share_waiting_records",
                "Records that are known to wait for a back-off, a delay or their key.",
                sums,
                sum -> (double) sum.waiting());
        scrape.gauges("share_pending_dead_letters", "Records whose dead letter has yet to commit.", sums, sum ->
                (double) sum.deadLettersPending());
        scrape.gauges(
                "share_partition_problems",
                "Share-partitions led here that are held up, or whose dead letters are.",
                sums,
                ShareLoadSums.Sum::problems);
        scrape.gauge(
                "share_topics_omitted",
                "Pairs of share group and topic that are too many to be reported.",
                loads.omitted());
    }

    private static Counter counterOf(ShareCounts.Event event) {
        return switch (event) {
            case DELIVERED ->
                new Counter("share_delivered_records", "Deliveries to members of share groups, repeated ones too.");
            case REDELIVERED -> new Counter("share_redelivered_records", "Deliveries after a record's first.");
            case ACCEPTED -> new Counter("share_accepted_records", "Records that a member has accepted.");
            case RELEASED -> new Counter("share_released_records", "Records that a member has released.");
            case REJECTED -> new Counter("share_rejected_records", "Records that a member has rejected.");
            case LOCK_EXPIRED ->
                new Counter("share_expired_locks", "Records that a member has held until their lock ran out.");
            case DEAD_LETTER_WRITTEN -> new Counter("share_dead_letters", "Dead letters that have committed.");
            case DISCARDED ->
                new Counter("share_discarded_records", "Records given up in a group without a dead letter topic.");
        };
    }
}
