package io.millrace.http.metrics;

import io.millrace.core.authorized.AuthorizedQueries.LocalLags;
import io.millrace.core.groups.share.ShareGroups;
import io.millrace.core.survey.proto.GroupLag;
import io.millrace.core.survey.proto.TopicLag;
import io.prometheus.metrics.model.snapshots.Labels;
import java.util.HashMap;
import java.util.Map;

/** How far the groups that this broker coordinates are behind. */
final class LagMetrics {
    private final Map<Labels, Integer> members = new HashMap<>();
    private final Map<Labels, Long> records = new HashMap<>();
    private final Map<Labels, Double> seconds = new HashMap<>();
    private final Map<Labels, Integer> partial = new HashMap<>();

    private LagMetrics() {}

    /** Share groups have names of their own, since an old record may be waiting as their settings ask. */
    static void addTo(ScrapeBuilder scrape, LocalLags lags) {
        var consumers = new LagMetrics();
        var shares = new LagMetrics();
        lags.groups()
                .forEach(group -> (group.getType().equals(ShareGroups.TYPE.name()) ? shares : consumers).add(group));
        scrape.gauges("consumer_group_members", "Members of a group that this broker coordinates.", consumers.members);
        scrape.gauges(
                "consumer_lag_records",
                "Offsets between a group's commits and the ends of a topic.",
                consumers.records);
        scrape.gauges(
                "consumer_lag_seconds",
                "The age of the oldest record that the group has yet to read.",
                consumers.seconds);
        scrape.gauges(
                "consumer_lag_partial", "1 where a part of the lag is not known, and else absent.", consumers.partial);
        scrape.gauge("consumer_groups_omitted", "Groups that are too many to be measured.", lags.omitted());
        scrape.gauges("share_group_members", "Members of a share group that this broker coordinates.", shares.members);
        scrape.gauges(
                "share_backlog_records", "Offsets of a topic that a share group has yet to finish.", shares.records);
        scrape.gauges("share_backlog_seconds", "The age of a share group's oldest unfinished record.", shares.seconds);
        scrape.gauges(
                "share_backlog_partial",
                "1 where a part of the backlog is not known, and else absent.",
                shares.partial);
    }

    private void add(GroupLag group) {
        members.put(Labels.of("group", group.getId()), group.getMembers());
        for (TopicLag topic : group.getTopicsList()) {
            Labels labels = Labels.of("group", group.getId(), "topic", topic.getTopic());
            boolean isAgePartial = topic.getPartial() || topic.getAgePartial();
            // A lower bound of zero is left out, since it would look like a group that has caught up.
            if (topic.getRecords() > 0 || !topic.getPartial()) {
                records.put(labels, topic.getRecords());
            }
            if (topic.getAgeMs() > 0 || !isAgePartial) {
                seconds.put(labels, topic.getAgeMs() / 1000.0);
            }
            if (isAgePartial) {
                partial.put(labels, 1);
            }
        }
    }
}
