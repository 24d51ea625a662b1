package io.millrace.cli.groups;

import static java.util.Objects.requireNonNull;

import io.millrace.cli.common.CallResults;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.PartitionsSnapshot;
import io.millrace.cli.common.PlanFile;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Works out a reset's new offsets, and changes nothing. */
final class ResetPlanner {
    /** @param atTime the first offset at or after the requested time; empty without such a time or record */
    private record LogOffsets(long start, long end, OptionalLong atTime) {}

    private final ResetOptions options;
    private final List<TopicArgument> topics;
    private final @Nullable Instant time;
    private final @Nullable Map<String, Map<TopicPartition, Long>> fromFile;

    /** Parses the time and the CSV file at once, so that errors in them are reported before connecting. */
    ResetPlanner(ResetOptions options, List<TopicArgument> topics, @Nullable String onlyGroup) {
        this.options = options;
        this.topics = options.allTopics || options.fromFile != null ? List.of() : topics;
        this.time = options.time();
        this.fromFile = options.fromFile == null ? null : OffsetsCsv.read(new PlanFile(options.fromFile), onlyGroup);
    }

    /** False if the offsets come from a file that does not name the group. */
    boolean covers(String group) {
        return fromFile == null || fromFile.containsKey(group);
    }

    Set<String> groupsInFile() {
        return fromFile == null ? Set.of() : fromFile.keySet();
    }

    /** In the groups' order, and then sorted. */
    List<NewOffset> plan(Admin admin, List<String> groups) {
        return planFrom(admin, new GroupReader(admin).commits(groups));
    }

    /** @param commits the present offsets of each group */
    List<NewOffset> planFrom(Admin admin, Map<String, Map<TopicPartition, OffsetAndMetadata>> commits) {
        var wanted = new HashSet<>(TopicArgument.namesIn(topics));
        commits.forEach(
                (group, offsets) -> unnamedScope(group, offsets.keySet()).forEach(each -> wanted.add(each.topic())));
        var layout = PartitionsSnapshot.ofNames(admin, wanted);
        Set<TopicPartition> named = TopicArgument.resolve(topics, layout);

        var scopes = new LinkedHashMap<String, Set<TopicPartition>>();
        commits.forEach(
                (group, offsets) -> scopes.put(group, named.isEmpty() ? unnamedScope(group, offsets.keySet()) : named));
        var partitions = new TreeSet<TopicPartition>();
        scopes.values().forEach(partitions::addAll);
        partitions.forEach(layout::requireLeader);
        var logs = CallResults.collect("Partitions asked", partitions, each -> logOf(admin, each));

        var plan = new ArrayList<NewOffset>();
        scopes.forEach((group, scope) -> {
            for (TopicPartition each : scope) {
                OffsetAndMetadata commit = requireNonNull(commits.get(group)).get(each);
                plan.add(new NewOffset(
                        group, each.topic(), each.partition(), target(group, each, commit, logs.get(each))));
            }
        });
        return plan;
    }

    /** The partitions that the file or --all-topics stands for. */
    private Set<TopicPartition> unnamedScope(String group, Set<TopicPartition> committed) {
        if (fromFile != null) {
            return requireNonNull(fromFile.get(group)).keySet();
        }
        return options.allTopics ? committed : Set.of();
    }

    private CompletableFuture<LogOffsets> logOf(Admin admin, TopicPartition partition) {
        var partitions = admin.partitions();
        // The end offset is read first: read after a search that found nothing, it could skip records written in
        // between.
        return partitions.latestOffset(partition).thenCompose(end -> {
            CompletableFuture<OptionalLong> atTime = time == null
                    ? CompletableFuture.completedFuture(OptionalLong.empty())
                    : partitions.offsetAt(partition, time);
            return partitions
                    .earliestOffset(partition)
                    .thenCombine(atTime, (start, found) -> new LogOffsets(start, Math.max(start, end), found));
        });
    }

    private long target(String group, TopicPartition partition, @Nullable OffsetAndMetadata commit, LogOffsets log) {
        if (fromFile != null) {
            return within(
                    log,
                    partition,
                    requireNonNull(requireNonNull(fromFile.get(group)).get(partition)));
        }
        if (options.toOffset != null) {
            return within(log, partition, options.toOffset);
        }
        if (options.shiftBy != null) {
            if (commit == null) {
                throw new CommandFailure("Cannot shift offset for partition " + partition + " since group '" + group
                        + "' has no committed offset there; name the partitions that have one, or use --all-topics");
            }
            return within(
                    log, partition, commit.offset() + Math.min(options.shiftBy, Long.MAX_VALUE - commit.offset()));
        }
        if (time != null) {
            if (log.atTime().isEmpty()) {
                CommandErrors.report(
                        "Warning: " + partition + " has no record from " + time + " on, so it goes to its end");
            }
            return log.atTime().orElse(log.end());
        }
        if (options.toCurrent && commit != null) {
            return commit.offset();
        }
        return options.toEarliest ? log.start() : log.end();
    }

    private static long within(LogOffsets log, TopicPartition partition, long offset) {
        long nearest = Math.max(log.start(), Math.min(log.end(), offset));
        if (nearest != offset) {
            CommandErrors.report("Warning: " + partition + " runs from offset " + log.start() + " to " + log.end()
                    + ", so " + offset + " becomes " + nearest);
        }
        return nearest;
    }
}
