package io.millrace.cli.operations;

import io.millrace.cli.common.Table;
import io.millrace.v1.CreateLinkResponse;
import io.millrace.v1.LinkDescription;
import io.millrace.v1.LinkTopic;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the link commands print, as JSON documents and as text. */
final class LinkReportText {
    record TopicPlan(
            String name,
            int partitions,
            int replicationFactor,
            Map<String, String> configs,
            List<String> notes,
            @Nullable String problem) {}

    record LinkPlan(
            String name, @Nullable String problem, List<TopicPlan> topics, int groups, int acls, List<String> notes) {
        static LinkPlan of(String name, CreateLinkResponse response) {
            return new LinkPlan(
                    name,
                    orNull(response.getProblem()),
                    response.getTopicsList().stream()
                            .map(topic -> new TopicPlan(
                                    topic.getName(),
                                    topic.getPartitions(),
                                    topic.getReplicationFactor(),
                                    new TreeMap<>(topic.getConfigsMap()),
                                    topic.getNotesList(),
                                    orNull(topic.getProblem())))
                            .toList(),
                    response.getGroups(),
                    response.getAcls(),
                    response.getNotesList());
        }

        /** @param verb as in "would copy" */
        List<String> lines(String verb) {
            if (problem != null) {
                return List.of("The source of link " + name + " cannot be read. " + problem);
            }
            long copied =
                    topics.stream().filter(topic -> topic.problem() == null).count();
            var lines = new ArrayList<>(List.of("Link " + name + " " + verb + " " + ReportText.count(copied, "topic")
                    + ", " + ReportText.count(acls, "ACL") + " and the offsets that the source's "
                    + ReportText.count(groups, "group") + " may have in them."));
            for (TopicPlan topic : topics) {
                lines.add("  " + topic.name() + ": "
                        + (topic.problem() != null
                                ? "not copied. " + topic.problem()
                                : ReportText.count(topic.partitions(), "partition") + ", "
                                        + ReportText.count(topic.replicationFactor(), "replica")
                                        + (topic.configs().isEmpty() ? "" : ", " + topic.configs())));
                topic.notes().forEach(note -> lines.add("    " + note));
            }
            if (topics.isEmpty()) {
                lines.add("  " + NO_TOPIC);
            }
            lines.addAll(notes);
            return lines;
        }
    }

    record PartitionState(
            int partition,
            long copiedOffset,
            long sourceEndOffset,
            double lagSeconds,
            @Nullable String problem) {}

    record TopicState(
            String name,
            String state,
            long lagRecords,
            double lagSeconds,
            @Nullable String problem,
            int partitionCount,
            List<PartitionState> partitions) {
        static TopicState of(LinkTopic topic) {
            return new TopicState(
                    topic.getName(),
                    topic.getState().name().replace("STATE_", "").toLowerCase(Locale.ROOT),
                    topic.getLagRecords(),
                    topic.getLagMs() / 1000.0,
                    orNull(topic.getProblem()),
                    topic.getPartitionCount(),
                    topic.getPartitionsList().stream()
                            .map(each -> new PartitionState(
                                    each.getPartition(),
                                    each.getCopiedOffset(),
                                    each.getSourceEndOffset(),
                                    each.getLagMs() / 1000.0,
                                    orNull(each.getProblem())))
                            .toList());
        }
    }

    record LinkState(
            String name,
            String source,
            String topicPattern,
            long throttle,
            boolean paused,
            long lagRecords,
            double lagSeconds,
            long problemCount,
            List<String> problems,
            List<TopicState> topics) {
        static LinkState of(LinkDescription link) {
            return new LinkState(
                    link.getName(),
                    link.getSourceBootstrapServers(),
                    link.getTopicPattern(),
                    link.getThrottle(),
                    link.getPaused(),
                    link.getLagRecords(),
                    link.getLagMs() / 1000.0,
                    link.getProblemCount(),
                    link.getProblemsList(),
                    link.getTopicsList().stream().map(TopicState::of).toList());
        }

        String summary() {
            return name + ": " + ReportText.count(topics.size(), "topic") + " from " + source + ", "
                    + ReportText.count(lagRecords, "record") + " and " + seconds(lagSeconds) + " s behind"
                    + (paused ? ", paused" : "")
                    + (throttle == 0 ? "" : ", throttled to " + ReportText.bytes(throttle) + "/s for each broker")
                    + (problemCount == 0 ? "" : ", " + ReportText.count(problemCount, "problem"));
        }

        List<String> lines() {
            var lines = new ArrayList<>(List.of(summary()));
            lines.addAll(problems);
            if (!topics.isEmpty()) {
                var table = Table.spaced(Stream.of("TOPIC", "STATE", "PARTITIONS", "LAG", "LAG-SECONDS", "PROBLEM")
                        .map(heading -> Table.Column.atLeast(0, heading))
                        .toList());
                topics.forEach(topic -> table.row(
                        topic.name(),
                        topic.state(),
                        topic.partitionCount(),
                        topic.lagRecords(),
                        seconds(topic.lagSeconds()),
                        topic.problem()));
                lines.add("");
                table.text().lines().map(String::stripTrailing).forEach(lines::add);
            } else if (problems.isEmpty()) {
                lines.add(NO_TOPIC);
            }
            return lines;
        }
    }

    private static final String NO_TOPIC =
            "No topic at the source matches, or the link's user may not describe it there.";

    private LinkReportText() {}

    private static String seconds(double seconds) {
        return String.format(Locale.ROOT, "%.1f", seconds);
    }

    private static @Nullable String orNull(String text) {
        return text.isEmpty() ? null : text;
    }
}
