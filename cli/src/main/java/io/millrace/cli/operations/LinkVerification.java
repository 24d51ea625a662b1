package io.millrace.cli.operations;

import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Progress;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Links;
import io.millrace.v1.LinkDescription;
import io.millrace.v1.LinkTopic;
import io.millrace.v1.VerifyLinkResponse;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/** The result of comparing a link's topics with the source's. */
record LinkVerification(
        boolean equal,
        int partitions,
        long equalRecords,
        long compactedRecords,
        long uncopiedRecords,
        List<String> problems) {
    /** A broker compares only a few at a time, and the others' time-outs would run meanwhile. */
    private static final int PARTITIONS_AT_ONCE = 8;

    /** @param topics empty for all */
    static LinkVerification run(Links links, String name, List<String> topics) {
        LinkDescription link = links.describe(name).join();
        List<LinkTopic> chosen = link.getTopicsList().stream()
                .filter(topic -> topics.isEmpty() || topics.contains(topic.getName()))
                .toList();
        for (String topic : topics) {
            CommandFailure.require(
                    chosen.stream().anyMatch(known -> known.getName().equals(topic)),
                    "Link '" + name + "' has no topic '" + topic + "'");
        }
        CommandFailure.require(
                !chosen.isEmpty(),
                "Link '" + name + "' has copied no topic. For the cause, run: millrace link status " + name);
        var problems = new ArrayList<String>();
        chosen.stream()
                .filter(topic -> topic.getState() == LinkTopic.State.STATE_NOT_COPIED)
                .forEach(topic -> problems.add(topic.getName() + ": " + topic.getProblem()));
        List<TopicPartition> all = chosen.stream()
                .flatMap(topic -> IntStream.range(0, topic.getPartitionCount())
                        .mapToObj(index -> new TopicPartition(topic.getName(), index)))
                .toList();
        var results = new LinkedHashMap<TopicPartition, VerifyLinkResponse>();
        try (var progress = new Progress("Comparing partitions", all.size())) {
            for (int from = 0; from < all.size(); from += PARTITIONS_AT_ONCE) {
                var open = new LinkedHashMap<TopicPartition, CompletableFuture<VerifyLinkResponse>>();
                all.stream()
                        .skip(from)
                        .limit(PARTITIONS_AT_ONCE)
                        .forEach(partition -> open.put(partition, links.verify(name, partition)));
                open.forEach((partition, result) -> results.put(partition, result.join()));
                progress.advance(open.size());
            }
        }
        results.forEach((partition, result) -> {
            if (!result.getProblem().isEmpty()) {
                problems.add(partition + ": " + result.getProblem());
            }
        });
        return new LinkVerification(
                problems.isEmpty(),
                all.size(),
                sum(results, VerifyLinkResponse::getEqualRecords),
                sum(results, VerifyLinkResponse::getCompactedRecords),
                sum(results, result -> Math.max(0, result.getSourceEndOffset() - result.getCopiedOffset())),
                problems);
    }

    List<String> lines() {
        var lines = new ArrayList<>(problems);
        lines.add((equal ? "Both sides agree" : "The copy is not verified") + ": "
                + ReportText.count(equalRecords, "record") + " in " + ReportText.count(partitions, "partition")
                + " found equal.");
        if (compactedRecords > 0) {
            lines.add("Compaction has removed " + ReportText.count(compactedRecords, "record") + " on one side only.");
        }
        if (uncopiedRecords > 0) {
            lines.add("The source has " + ReportText.count(uncopiedRecords, "offset") + " beyond the copy.");
        }
        return lines;
    }

    private static long sum(Map<TopicPartition, VerifyLinkResponse> results, ToLongFunction<VerifyLinkResponse> field) {
        return results.values().stream().mapToLong(field).sum();
    }
}
