package io.millrace.core.link;

import static java.util.Objects.requireNonNull;

import io.millrace.core.link.proto.CopyReport;
import io.millrace.core.link.proto.SyncProblem;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.LinkSettings;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A link as its operator sees it. It holds none of the source's credentials.
 *
 * @param problems those of the link as a whole
 * @param topics in order of name, with those that the link cannot copy
 */
public record LinkStatus(
        String name,
        String bootstrapServers,
        String topicPattern,
        long throttle,
        boolean isPaused,
        List<String> problems,
        List<TopicStatus> topics,
        LinkTotals totals) {
    static final String NO_REPORT = "Its leader here has not answered.";

    public enum Phase {
        /** The topic is not copied at all. Its problem says why. */
        NOT_COPIED,
        COPYING,
        PROMOTING,
        PROMOTED
    }

    /**
     * One topic. Its lag in records is the sum over its partitions, and that in time their highest.
     *
     * @param linked null unless it is or was copied
     */
    public record TopicStatus(
            String name, Phase phase, @Nullable LinkedTopic linked, String problem, List<CopyStatus> partitions) {
        public long lagRecords() {
            return partitions.stream().mapToLong(CopyStatus::lagRecords).sum();
        }

        public long lagMs() {
            return partitions.stream().mapToLong(CopyStatus::lagMs).max().orElse(0);
        }
    }

    /** One partition. An offset is -1 while it is unknown. */
    public record CopyStatus(int partition, long copiedOffset, long sourceEndOffset, long lagMs, String problem) {
        public long lagRecords() {
            return Math.max(0, sourceEndOffset - copiedOffset);
        }
    }

    /** Over all topics, also those that the caller may not see. */
    public record LinkTotals(long lagRecords, long lagMs, long problems) {}

    LinkStatus withTopics(Predicate<String> isVisible) {
        return new LinkStatus(
                name,
                bootstrapServers,
                topicPattern,
                throttle,
                isPaused,
                problems,
                topics.stream().filter(topic -> isVisible.test(topic.name())).toList(),
                totals);
    }

    /** @param expectsAll whether a partition without a report has a problem. One broker alone reports on those it leads */
    static LinkStatus of(ClusterLink link, LinkReports reports, boolean expectsAll) {
        var general = new ArrayList<String>();
        var topics = new TreeMap<String, TopicStatus>();
        for (SyncProblem problem : reports.problems()) {
            if (problem.getTopic().isEmpty()) {
                general.add(problem.getText());
            } else {
                topics.put(
                        problem.getTopic(),
                        new TopicStatus(problem.getTopic(), Phase.NOT_COPIED, null, problem.getText(), List.of()));
            }
        }
        for (LinkedTopic linked : reports.image().links().topicsOf(link.id())) {
            if (linked.state() != LinkedTopic.State.REPLACING) {
                Topic topic = requireNonNull(reports.image().topic(linked.topicId()));
                TopicStatus unsynced = linked.isCopy() ? topics.get(topic.name()) : null;
                List<CopyStatus> partitions = partitionsOf(topic, reports, expectsAll && linked.isCopy());
                String problem = partitions.stream()
                        .map(CopyStatus::problem)
                        .filter(text -> !text.isEmpty())
                        .findFirst()
                        .orElse(unsynced == null ? "" : unsynced.problem());
                topics.put(
                        topic.name(),
                        new TopicStatus(
                                topic.name(), Phase.valueOf(linked.state().name()), linked, problem, partitions));
            }
        }
        LinkSettings settings = link.settings();
        List<TopicStatus> all = List.copyOf(topics.values());
        var totals = new LinkTotals(
                all.stream().mapToLong(TopicStatus::lagRecords).sum(),
                all.stream().mapToLong(TopicStatus::lagMs).max().orElse(0),
                general.size()
                        + all.stream()
                                .filter(topic -> !topic.problem().isEmpty())
                                .count());
        return new LinkStatus(
                link.name(),
                settings.source().toString(),
                settings.topicPattern(),
                settings.throttle(),
                settings.isPaused(),
                general,
                all,
                totals);
    }

    private static List<CopyStatus> partitionsOf(Topic topic, LinkReports reports, boolean expectsAll) {
        return IntStream.range(0, topic.partitionCount())
                .mapToObj(index -> {
                    CopyReport report = reports.of(topic.id(), index);
                    return report == null
                            ? new CopyStatus(index, -1, -1, 0, expectsAll ? NO_REPORT : "")
                            : new CopyStatus(
                                    index,
                                    report.getCopiedOffset(),
                                    report.getSourceEndOffset(),
                                    report.getLagMs(),
                                    report.getProblem());
                })
                .toList();
    }
}
