package io.millrace.cli.topics;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.Objects.requireNonNull;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.Flags;
import io.millrace.cli.common.JsonOption;
import io.millrace.cli.common.Output;
import io.millrace.cli.common.Progress;
import io.millrace.cli.common.TopicPattern;
import io.millrace.client.MillraceException;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.NewTopic;
import io.millrace.client.admin.Topics;
import io.millrace.v1.TopicDescription;
import io.millrace.v1.TopicListing;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Flags, output and exit codes are those of Kafka's kafka-topics.sh, since scripts depend on them. */
@Command(name = "topics", description = "Creates, lists, describes, alters and deletes topics.")
public final class TopicsCommand implements Callable<Integer> {
    private static final String NO_TOPIC_ID = "AAAAAAAAAAAAAAAAAAAAAA";

    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--create", description = "Create a topic.")
    private boolean create;

    @Option(names = "--list", description = "List topics' names.")
    private boolean list;

    @Option(names = "--describe", description = "Show topics' partitions and settings.")
    private boolean describe;

    @Option(names = "--alter", description = "Grow topics to more --partitions, or change their --replication-factor.")
    private boolean alter;

    @Option(names = "--delete", description = "Delete topics and their records.")
    private boolean delete;

    @Option(names = "--topic", paramLabel = "NAME", description = "A name; except with --create, a regular expression.")
    private @Nullable String topic;

    @Option(names = "--topic-id", paramLabel = "ID", description = "The topic to describe, by its id.")
    private @Nullable String topicId;

    @Option(names = "--partitions", paramLabel = "N", description = "Default: the broker's num.partitions.")
    private @Nullable Integer partitions;

    @Option(
            names = "--replication-factor",
            paramLabel = "N",
            description = "Default: the broker's default.replication.factor.")
    private @Nullable Integer replicationFactor;

    @Option(
            names = "--replica-assignment",
            paramLabel = "1:2,2:3",
            description = "The brokers of every partition, from partition 0.")
    private @Nullable String assignment;

    @Option(names = "--config", paramLabel = "KEY=VALUE", description = "A setting of the new topic.")
    private Map<String, String> configs = new LinkedHashMap<>();

    @Option(names = "--if-exists", description = "Succeed even if no topic matches.")
    private boolean ifExists;

    @Option(names = "--if-not-exists", description = "Succeed even if the topic to create exists.")
    private boolean ifNotExists;

    @Option(names = "--exclude-internal", description = "Leave out the cluster's own topics.")
    private boolean excludeInternal;

    @Mixin
    private TopicReport report = new TopicReport();

    /** Accepted and ignored: responses are not paginated. */
    @Option(names = "--partition-size-limit-per-response", hidden = true)
    int partitionsPerResponse;

    @Option(names = "--delete-config", hidden = true)
    private List<String> configsToDelete = new ArrayList<>();

    @Mixin
    private JsonOption json = new JsonOption();

    @Override
    public Integer call() {
        checkOptions();
        Predicate<TopicListing> isChosen = chooser();
        List<List<Integer>> replicas = replicas();
        try (Admin admin = cluster.admin()) {
            return create ? create(admin.topics(), replicas) : run(admin, isChosen, replicas);
        } catch (CompletionException failure) {
            return refused(failure);
        }
    }

    private void checkOptions() {
        int actions = Flags.countGiven(create, list, describe, alter, delete);
        require(actions == 1, "Choose exactly one of --create, --list, --describe, --alter and --delete");
        require(topic != null || list || describe, "--topic is required");
        require(topicId == null || describe, "--topic-id needs --describe");
        require(!report.isFiltered() || describe, "Options that filter partitions or overrides need --describe");
        require(
                configs.isEmpty() || create,
                "--config needs --create; kafka-configs.sh --alter changes the settings of a topic");
        require(replicationFactor == null || create || alter, "--replication-factor needs --create or --alter");
        require(partitions == null || create || alter, "--partitions needs --create or --alter");
        require(assignment == null || create || alter, "--replica-assignment needs --create or --alter");
        require(
                partitions != null || replicationFactor != null || !alter,
                "--alter needs --partitions or --replication-factor");
        require(
                !alter || assignment == null || replicationFactor == null,
                "--replica-assignment takes the place of --replication-factor");
        require(!ifNotExists || create, "--if-not-exists needs --create");
        require(!ifExists || alter || delete || describe, "--if-exists needs --alter, --delete or --describe");
        require(
                !create || assignment == null || (partitions == null && replicationFactor == null),
                "--replica-assignment takes the place of --partitions and --replication-factor");
        require(
                !alter
                        || assignment == null
                        || Integer.valueOf(replicas().size()).equals(partitions),
                "--replica-assignment must list all " + partitions + " partitions, the present ones too");
        require(!json.isChosen() || list || describe, "--json needs --list or --describe");
        if (!configsToDelete.isEmpty()) {
            CommandErrors.report("Warning: --delete-config has no effect here; kafka-configs.sh deletes settings");
        }
    }

    private Predicate<TopicListing> chooser() {
        if (hasTopicId()) {
            return each -> each.getTopicId().equals(topicId);
        }
        Predicate<String> matches = topic == null || create ? name -> true : TopicPattern.parse(topic);
        return each -> matches.test(each.getName());
    }

    private boolean hasTopicId() {
        return topicId != null && !topicId.equals(NO_TOPIC_ID);
    }

    private int run(Admin admin, Predicate<TopicListing> isChosen, List<List<Integer>> replicas) {
        Topics topics = admin.topics();
        List<TopicListing> chosen = topics.list().join().stream()
                .filter(each -> isChosen.test(each) && !(excludeInternal && each.getInternal()))
                .toList();
        List<String> names = chosen.stream().map(TopicListing::getName).toList();
        boolean isNamed = topic != null || hasTopicId();
        if (list) {
            list(names);
        } else if (chosen.isEmpty() && isNamed && !ifExists) {
            String sought = hasTopicId() ? "TopicId '" + topicId : "Topic '" + topic;
            return refused(sought + "' does not exist as expected", "; --list shows the topics that do");
        } else if (describe) {
            // Asking for all, rather than for each by name, does not fail when one has just been deleted.
            describe((isNamed ? topics.describe(names) : topics.describeAll()).join());
        } else if (alter) {
            return changeEach(chosen, "Topics altered", each -> alter(admin, each, replicas));
        } else {
            return changeEach(chosen, "Topics deleted", each -> delete(topics, each));
        }
        return 0;
    }

    private int create(Topics topics, List<List<Integer>> replicas) {
        NewTopic wanted = NewTopic.named(requireNonNull(topic)).replicas(replicas);
        for (var config : configs.entrySet()) {
            wanted = wanted.config(config.getKey().strip(), config.getValue().strip());
        }
        wanted = partitions == null ? wanted : wanted.partitions(partitions);
        wanted = replicationFactor == null ? wanted : wanted.replicationFactor(replicationFactor);
        try {
            CommandErrors.awaitChange(topics.create(wanted));
            Output.println("Created topic " + topic + ".");
        } catch (CompletionException failure) {
            if (!ifNotExists || !CommandErrors.is(failure, "TOPIC_ALREADY_EXISTS")) {
                throw failure;
            }
        }
        return 0;
    }

    private void list(List<String> names) {
        if (json.isChosen()) {
            json.print(names);
        } else {
            Output.println(String.join("\n", names));
        }
    }

    private void describe(List<TopicDescription> found) {
        List<TopicDescription> shown = found.stream()
                .filter(each -> !(excludeInternal && each.getInternal()) && report.shows(each))
                .toList();
        if (json.isChosen()) {
            json.print(shown.stream()
                    .map(each -> TopicJson.of(each, report.partitionsOf(each)))
                    .toList());
        } else {
            shown.forEach(each -> Output.write(report.textOf(each)));
        }
    }

    private void alter(Admin admin, TopicListing each, List<List<Integer>> replicas) {
        // With --replication-factor, --partitions may repeat the current count.
        if (partitions != null && (replicationFactor == null || partitions != each.getPartitionCount())) {
            var added = replicas.stream().skip(each.getPartitionCount()).toList();
            CommandErrors.awaitChange(admin.topics().grow(each.getName(), partitions, added));
        }
        if (replicationFactor != null) {
            CommandErrors.awaitChange(admin.replicas().changeReplicationFactor(each.getName(), replicationFactor));
            Output.println("Topic " + each.getName() + " gets replication factor " + replicationFactor
                    + "; kafka-reassign-partitions.sh --list shows what is still being copied.");
        }
    }

    private static void delete(Topics topics, TopicListing each) {
        CommandErrors.awaitRemoval(topics.deleteById(each.getTopicId()), "UNKNOWN_TOPIC_ID");
    }

    /** As in Kafka, a failure on one topic does not stop the others. */
    private static int changeEach(List<TopicListing> chosen, String label, Consumer<TopicListing> change) {
        int exitCode = 0;
        try (var progress = new Progress(label, chosen.size())) {
            for (TopicListing each : chosen) {
                try {
                    change.accept(each);
                } catch (CompletionException failure) {
                    exitCode = refused(failure);
                }
                progress.advance(1);
            }
        }
        return exitCode;
    }

    private List<List<Integer>> replicas() {
        if (assignment == null) {
            return List.of();
        }
        try {
            return Stream.of(assignment.split(","))
                    .map(partition -> Stream.of(partition.split(":", -1))
                            .map(id -> Integer.valueOf(id.strip()))
                            .toList())
                    .toList();
        } catch (NumberFormatException e) {
            throw new CommandFailure("--replica-assignment takes broker ids, as in 1:2,2:3, not '" + assignment + "'");
        }
    }

    /** Reports an error that a broker returned. Rethrows time-outs and connection failures. */
    private static int refused(CompletionException failure) {
        if (CommandErrors.unwrap(failure) instanceof MillraceException refusal
                && !CommandErrors.is(failure, MillraceException.NO_ANSWER)
                && !CommandErrors.is(failure, MillraceException.TIMED_OUT)) {
            return refused(refusal.getMessage(), "");
        }
        throw failure;
    }

    /** Kafka gives the reason on both streams, and scripts look for it on either. */
    private static int refused(String reason, String remedy) {
        CommandErrors.reportOnBothStreams("Error while executing topic command : ", reason, remedy);
        return CommandFailure.FAILED;
    }
}
