package io.millrace.cli.console;

import static io.millrace.cli.common.CommandFailure.require;

import io.millrace.cli.common.TopicPattern;
import io.millrace.cli.console.TopicReader.Source;
import io.millrace.client.connection.Connection;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.DescribeTopicsRequest;
import io.millrace.v1.ListTopicsRequest;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say which partitions to read. */
final class Subscription {
    @Option(names = "--topic", paramLabel = "NAME", description = "The topic to read.")
    private @Nullable String topic;

    @Option(
            names = {"--include", "--whitelist"},
            paramLabel = "REGEX",
            description = "Read every topic that matches instead.")
    private @Nullable String include;

    @Option(names = "--partition", paramLabel = "N", description = "Read only this partition of the --topic.")
    private @Nullable Integer partition;

    void check() {
        require((topic == null) != (include == null), "Choose exactly one of --topic and --include");
        require(partition == null || topic != null, "--partition needs --topic");
    }

    boolean isOnePartition() {
        return partition != null;
    }

    /** Returns a function that asks the cluster which partitions are meant just now. */
    Supplier<List<Source>> sources(Connection connection, boolean mayCreate) {
        if (topic == null) {
            Predicate<String> matches = TopicPattern.parse(Objects.requireNonNull(include));
            return () -> matching(connection, matches);
        }
        String name = topic;
        partitionCount(connection, name, mayCreate);
        return () -> {
            int count = partitionCount(connection, name, false);
            return partition == null ? partitionsOf(name, count).toList() : List.of(new Source(name, partition));
        };
    }

    private static List<Source> matching(Connection connection, Predicate<String> matches) {
        return connection
                .call(AdminServiceGrpc.getListTopicsMethod(), ListTopicsRequest.getDefaultInstance())
                .getTopicsList()
                .stream()
                .filter(each -> !each.getInternal() && matches.test(each.getName()))
                .flatMap(each -> partitionsOf(each.getName(), each.getPartitionCount()))
                .toList();
    }

    private static int partitionCount(Connection connection, String topic, boolean mayCreate) {
        var request = DescribeTopicsRequest.newBuilder().addNames(topic).setAutoCreate(mayCreate);
        return connection
                .call(AdminServiceGrpc.getDescribeTopicsMethod(), request.build())
                .getTopics(0)
                .getPartitionsCount();
    }

    private static Stream<Source> partitionsOf(String topic, int count) {
        return IntStream.range(0, count).mapToObj(index -> new Source(topic, index));
    }
}
