package io.millrace.cli.console;

import static io.millrace.cli.common.CommandFailure.require;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.cli.common.ClusterOptions;
import io.millrace.cli.common.CommandErrors;
import io.millrace.cli.common.CommandFailure;
import io.millrace.cli.common.PropertyValues;
import io.millrace.cli.common.TopicPattern;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.Admin;
import io.millrace.client.consumer.Consumer;
import io.millrace.client.serialization.Serde;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say which topics to read. */
public final class SubscriptionOptions {
    private static final String MAY_CREATE = "allow.auto.create.topics";

    /** A script may start a consumer together with the producer that creates the topic. */
    private static final Duration WAIT_FOR_TOPIC = Duration.ofSeconds(4);

    private static final Duration RECHECK = Duration.ofMillis(100);

    @Option(names = "--topic", paramLabel = "NAME", description = "The topic to read.")
    private @Nullable String topic;

    @Option(
            names = {"--include", "--whitelist"},
            paramLabel = "REGEX",
            description = "Read every topic that matches instead, now or later.")
    private @Nullable String include;

    /**
     * Starts to read, in the group if the properties name one. The caller closes the feed.
     *
     * @param partition the only one to read, or null for all
     */
    public RecordPoller open(ClusterOptions cluster, Map<String, String> properties, @Nullable Integer partition) {
        require((topic == null) != (include == null), "Choose exactly one of --topic and --include");
        require(partition == null || topic != null, "--partition needs --topic");
        Predicate<String> matches = TopicPattern.parse(include == null ? "" : include);
        boolean mayCreate = new PropertyValues(null, properties).flag(MAY_CREATE, false) && topic != null;
        var settings = new HashMap<>(properties);
        settings.put(MAY_CREATE, String.valueOf(mayCreate));
        Admin admin = cluster.auxiliaryAdmin();
        Consumer<byte[], byte[]> consumer = null;
        try {
            consumer = Consumer.builder(Serde.bytes(), Serde.bytes())
                    .properties(settings)
                    .build();
            var poller = new RecordPoller(
                    consumer, admin, !settings.getOrDefault("group.id", "").isBlank());
            if (topic == null) {
                poller.follow(matching(admin, matches).join(), () -> matching(admin, matches));
                return poller;
            }
            String name = topic;
            Set<TopicPartition> all = mayCreate
                    ? Set.copyOf(consumer.partitionsOf(name))
                    : awaitTopic(
                            admin, name, "make it with --create, or add --command-property " + MAY_CREATE + "=true");
            if (partition == null) {
                poller.follow(all, () -> partitionsOf(admin, name));
            } else {
                Set<TopicPartition> one = Set.of(choose(all, name, partition));
                poller.follow(one, () -> completedFuture(one));
            }
            return poller;
        } catch (RuntimeException e) {
            admin.close();
            if (consumer != null) {
                consumer.close(Duration.ZERO);
            }
            throw e;
        }
    }

    private static TopicPartition choose(Set<TopicPartition> all, String topic, int partition) {
        require(
                partition >= 0 && partition < all.size(),
                "Topic '" + topic + "' has no partition " + partition + "; choose one from 0 to " + (all.size() - 1));
        return new TopicPartition(topic, partition);
    }

    static Set<TopicPartition> awaitTopic(Admin admin, String topic, String remedy) {
        long startNs = System.nanoTime();
        while (true) {
            try {
                return partitionsOf(admin, topic).join();
            } catch (CompletionException failure) {
                if (!CommandErrors.is(failure, "UNKNOWN_TOPIC_OR_PARTITION")) {
                    throw failure;
                }
                if (System.nanoTime() - startNs > WAIT_FOR_TOPIC.toNanos()) {
                    throw new CommandFailure(
                            "Topic '" + topic + "' does not exist. See kafka-topics.sh --list, " + remedy + ".");
                }
            }
            LockSupport.parkNanos(RECHECK.toNanos());
        }
    }

    private static CompletableFuture<Set<TopicPartition>> partitionsOf(Admin admin, String topic) {
        return admin.topics()
                .describe(topic)
                .thenApply(found -> numbered(topic, found.getPartitionsCount()).collect(Collectors.toSet()));
    }

    /** Matched here and not by the group coordinator, whose RE2 syntax lacks Java's look-aheads. */
    private static CompletableFuture<Set<TopicPartition>> matching(Admin admin, Predicate<String> matches) {
        return admin.topics()
                .list()
                .thenApply(topics -> topics.stream()
                        .filter(each -> !each.getInternal() && matches.test(each.getName()))
                        .flatMap(each -> numbered(each.getName(), each.getPartitionCount()))
                        .collect(Collectors.toSet()));
    }

    private static Stream<TopicPartition> numbered(String topic, int count) {
        return IntStream.range(0, count).mapToObj(index -> new TopicPartition(topic, index));
    }
}
