package io.millrace.cli.topics;

import static io.millrace.cli.common.CommandFailure.require;

import io.grpc.Status;
import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.PropertyValues;
import io.millrace.cli.common.TopicPattern;
import io.millrace.client.connection.CallFailedException;
import io.millrace.client.connection.Connection;
import io.millrace.v1.AddPartitionsRequest;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.CreateTopicRequest;
import io.millrace.v1.DeleteTopicRequest;
import io.millrace.v1.DescribeTopicsRequest;
import io.millrace.v1.ListTopicsRequest;
import io.millrace.v1.ReplicaAssignment;
import io.millrace.v1.TopicListing;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Flags, output and exit codes are those of Kafka's kafka-topics.sh, since scripts depend on them. */
@Command(name = "topics", description = "Creates, lists, describes, grows and deletes topics.")
public final class TopicsCommand implements Callable<Integer> {
    @Mixin
    private ClusterOptions cluster = new ClusterOptions();

    @Option(names = "--create", description = "Create a topic.")
    private boolean create;

    @Option(names = "--list", description = "List topics' names.")
    private boolean list;

    @Option(names = "--describe", description = "Show topics' partitions and settings.")
    private boolean describe;

    @Option(names = "--alter", description = "Grow topics to the number of --partitions.")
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

    /** Accepted for Kafka's sake; replies here are not paged. */
    @Option(names = "--partition-size-limit-per-response", hidden = true)
    int partitionsPerResponse;

    @Override
    public Integer call() {
        PropertyValues properties = cluster.properties();
        checkOptions();
        try (Connection connection = cluster.connect(properties, "default.api.timeout.ms")) {
            return run(connection);
        } catch (CallFailedException failure) {
            if (!failure.isRefusal()) {
                throw failure;
            }
            return refused(String.valueOf(failure.getMessage()));
        }
    }

    private void checkOptions() {
        long actions = Stream.of(create, list, describe, alter, delete)
                .filter(chosen -> chosen)
                .count();
        require(actions == 1, "Choose exactly one of --create, --list, --describe, --alter and --delete");
        require(topic != null || list || describe, "--topic is required");
        require(topicId == null || describe, "--topic-id needs --describe");
        require(!report.isFiltered() || describe, "Options that filter partitions or overrides need --describe");
        require(configs.isEmpty() || create, "--config needs --create");
        require(replicationFactor == null || create, "--replication-factor needs --create");
        require(partitions == null || create || alter, "--partitions needs --create or --alter");
        require(assignment == null || create || alter, "--replica-assignment needs --create or --alter");
        require(partitions != null || !alter, "--alter needs --partitions");
        require(!ifNotExists || create, "--if-not-exists needs --create");
        require(!ifExists || alter || delete || describe, "--if-exists needs --alter, --delete or --describe");
        require(
                !create || assignment == null || (partitions == null && replicationFactor == null),
                "--replica-assignment takes the place of --partitions and --replication-factor");
    }

    private int run(Connection connection) {
        if (create) {
            create(connection, Objects.requireNonNull(topic));
            return 0;
        }
        List<TopicListing> chosen = choose(connection);
        if (list) {
            System.out.println(String.join("\n", namesOf(chosen)));
        } else if (chosen.isEmpty()) {
            return noneChosen();
        } else if (describe) {
            describe(connection, chosen);
        } else if (alter) {
            chosen.forEach(each -> grow(connection, each));
        } else {
            chosen.forEach(each -> delete(connection, each));
        }
        return 0;
    }

    private List<TopicListing> choose(Connection connection) {
        Predicate<String> matches = topic == null ? name -> true : TopicPattern.parse(topic);
        return connection
                .call(AdminServiceGrpc.getListTopicsMethod(), ListTopicsRequest.getDefaultInstance())
                .getTopicsList()
                .stream()
                .filter(each -> topicId == null ? matches.test(each.getName()) : topicId.equals(each.getTopicId()))
                .filter(each -> !(excludeInternal && each.getInternal()))
                .toList();
    }

    private int noneChosen() {
        if (ifExists || (topic == null && topicId == null)) {
            return 0;
        }
        String sought = topicId == null ? "Topic '" + topic : "TopicId '" + topicId;
        return refused(sought + "' does not exist as expected");
    }

    private void create(Connection connection, String name) {
        var request = CreateTopicRequest.newBuilder().setName(name).addAllAssignments(assignments());
        configs.forEach((key, value) -> request.putConfigs(key.strip(), value.strip()));
        if (partitions != null) {
            request.setPartitionCount(partitions);
        }
        if (replicationFactor != null) {
            request.setReplicationFactor(replicationFactor);
        }
        try {
            connection.callAtMostOnce(AdminServiceGrpc.getCreateTopicMethod(), request.build());
            System.out.println("Created topic " + name + ".");
        } catch (CallFailedException failure) {
            if (!ifNotExists || failure.code() != Status.Code.ALREADY_EXISTS) {
                throw failure;
            }
        }
    }

    private void describe(Connection connection, List<TopicListing> chosen) {
        var request = DescribeTopicsRequest.newBuilder();
        // Asking for all, rather than for each by name, does not fail when one has just been deleted.
        if (topic != null || topicId != null) {
            request.addAllNames(namesOf(chosen));
        }
        connection.call(AdminServiceGrpc.getDescribeTopicsMethod(), request.build()).getTopicsList().stream()
                .filter(each -> !(excludeInternal && each.getInternal()))
                .forEach(each -> System.out.print(report.of(each)));
    }

    private void grow(Connection connection, TopicListing each) {
        var request = AddPartitionsRequest.newBuilder()
                .setName(each.getName())
                .setPartitionCount(Objects.requireNonNull(partitions))
                .addAllAssignments(
                        assignments().stream().skip(each.getPartitionCount()).toList());
        require(
                assignment == null || assignments().size() == request.getPartitionCount(),
                "--replica-assignment must list all " + partitions + " partitions, the present ones too");
        connection.callAtMostOnce(AdminServiceGrpc.getAddPartitionsMethod(), request.build());
    }

    private void delete(Connection connection, TopicListing each) {
        var request = DeleteTopicRequest.newBuilder().setTopicId(each.getTopicId());
        try {
            // By id, so a repeat cannot hit a newer topic of that name.
            connection.call(AdminServiceGrpc.getDeleteTopicMethod(), request.build());
        } catch (CallFailedException failure) {
            if (failure.code() != Status.Code.NOT_FOUND) {
                throw failure;
            }
        }
    }

    private List<ReplicaAssignment> assignments() {
        if (assignment == null) {
            return List.of();
        }
        try {
            return Stream.of(assignment.split(","))
                    .map(partition -> ReplicaAssignment.newBuilder()
                            .addAllBrokerIds(Stream.of(partition.split(":", -1))
                                    .map(id -> Integer.valueOf(id.strip()))
                                    .toList())
                            .build())
                    .toList();
        } catch (NumberFormatException e) {
            throw new CommandFailure("--replica-assignment takes broker ids, as in 1:2,2:3, not '" + assignment + "'");
        }
    }

    private static List<String> namesOf(List<TopicListing> topics) {
        return topics.stream().map(TopicListing::getName).toList();
    }

    /** Kafka gives the reason on both streams, and scripts look for it on either. A terminal needs it once. */
    @SuppressWarnings("SystemConsoleNull") // On Java 17 and 25 it is null unless there is a terminal.
    private static int refused(String reason) {
        System.out.println("Error while executing topic command : " + reason);
        if (System.console() == null) {
            System.err.println(reason);
        }
        return CommandFailure.FAILED;
    }
}
