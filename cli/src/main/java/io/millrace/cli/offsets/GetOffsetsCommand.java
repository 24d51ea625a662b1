package io.millrace.cli.offsets;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.CallResults;
import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.PartitionsSnapshot;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.Partitions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** kafka-get-offsets.sh. */
@Command(name = "get-offsets", description = "Prints TOPIC:PARTITION:OFFSET for each chosen partition.")
public final class GetOffsetsCommand implements Runnable {
    private record Found(String topic, int partition, long offset) {}

    private interface Lookup {
        CompletableFuture<OptionalLong> in(Partitions partitions, TopicPartition partition);
    }

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--topic", paramLabel = "NAME", description = "A name or a regular expression. Default: all.")
    private @Nullable String topic;

    @Option(names = "--partitions", paramLabel = "0,1,...", description = "Default: all.")
    private @Nullable String partitions;

    @Option(
            names = "--topic-partitions",
            paramLabel = "RULES",
            description = "In place of those two, as in a:1,b:0-3,c,d.*:5-. A range leaves out its end.")
    private @Nullable String rules;

    @Option(
            names = "--time",
            paramLabel = "WHEN",
            description = "latest or -1 (the default), earliest or -2, max-timestamp or -3, or milliseconds since 1970."
                    + " A partition with no record that late is left out.")
    private String time = "latest";

    @Option(names = "--exclude-internal-topics", description = "Leave out the cluster's own topics.")
    private boolean excludeInternal;

    /** Older tutorials give these. One offset is printed for each partition, whatever they say. */
    @Option(names = "--offsets", hidden = true)
    int offsetsPerPartition;

    @Option(names = "--max-wait-ms", hidden = true)
    int maxWaitMs;

    @Mixin
    private JsonOption json = new JsonOption();

    @Override
    public void run() {
        require(
                rules == null || (topic == null && partitions == null),
                "--topic-partitions takes the place of --topic and --partitions");
        PartitionFilter filter = rules == null ? PartitionFilter.of(topic, partitions) : PartitionFilter.parse(rules);
        Lookup lookup = lookup();
        try (Admin admin = cluster.admin()) {
            var layout = PartitionsSnapshot.of(
                    admin, each -> filter.hasTopic(each.getName()) && !(excludeInternal && each.getInternal()));
            // Kafka sorts them as text, so partition 10 comes before 2.
            List<TopicPartition> chosen = layout.partitions().stream()
                    .filter(filter::has)
                    .sorted(Comparator.comparing(TopicPartition::toString))
                    .toList();
            require(
                    !chosen.isEmpty(),
                    "Could not match any topic-partitions with the specified filters; "
                            + PartitionsSnapshot.WHERE_TO_LOOK);
            print(CallResults.collect(
                            "Partitions asked",
                            withLeaders(chosen, layout),
                            each -> lookup.in(admin.partitions(), each))
                    .all());
        }
    }

    private static List<TopicPartition> withLeaders(List<TopicPartition> chosen, PartitionsSnapshot layout) {
        chosen.stream()
                .filter(each -> !layout.hasLeader(each))
                .forEach(each -> CommandErrors.report("Skipping " + each + ", which has no leader"));
        return chosen.stream().filter(layout::hasLeader).toList();
    }

    private void print(Map<TopicPartition, OptionalLong> offsets) {
        var found = new ArrayList<Found>();
        offsets.forEach(
                (name, offset) -> offset.ifPresent(at -> found.add(new Found(name.topic(), name.partition(), at))));
        if (json.isChosen()) {
            json.print(found);
        } else {
            found.forEach(each -> Output.write(each.topic() + ":" + each.partition() + ":" + each.offset() + "\n"));
        }
    }

    private Lookup lookup() {
        return switch (time) {
            case "latest", "-1" -> (admin, each) -> admin.latestOffset(each).thenApply(OptionalLong::of);
            case "earliest-local", "-4" ->
                (admin, each) -> admin.earliestLocalOffset(each).thenApply(OptionalLong::of);
            case "earliest", "-2" -> (admin, each) -> admin.earliestOffset(each).thenApply(OptionalLong::of);
            case "max-timestamp", "-3" -> Partitions::offsetOfMaxTimestamp;
            case "latest-tiered", "-5" -> Partitions::latestTieredOffset;
            case "earliest-pending-upload", "-6" -> Partitions::earliestPendingUploadOffset;
            default -> {
                require(
                        time.matches("\\d{1,18}"),
                        "--time takes latest, earliest, max-timestamp or milliseconds since 1970, not '" + time + "'");
                Instant instant = Instant.ofEpochMilli(Long.parseLong(time));
                yield (admin, each) -> admin.offsetAt(each, instant);
            }
        };
    }
}
