package io.millrace.system.client;

import static io.millrace.system.client.ClientFixture.MOMENT;
import static io.millrace.system.client.ClientFixture.QUICK_COORDINATORS;
import static io.millrace.system.client.ClientFixture.awaitInThisThread;
import static io.millrace.system.client.ClientFixture.freshName;
import static io.millrace.system.client.ClientFixture.numbers;
import static io.millrace.system.client.ClientFixture.take;
import static io.millrace.system.client.ClientFixture.takeValues;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.client.MillraceException;
import io.millrace.client.TopicPartition;
import io.millrace.client.admin.NewTopic;
import io.millrace.client.consumer.Assignor;
import io.millrace.client.consumer.Consumer;
import io.millrace.client.consumer.ConsumerBuilder;
import io.millrace.client.consumer.RebalanceListener;
import io.millrace.testkit.TestCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Consumers that share their partitions. */
@Timeout(120)
@Tag("slow")
class ConsumerGroupTest {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(1, QUICK_COORDINATORS);

    @RegisterExtension
    final ClientFixture clients = new ClientFixture(CLUSTER);

    private final String group = freshName();
    private final List<String> events = new ArrayList<>();
    private final List<String> read = new ArrayList<>();

    @Test
    void partitionsPassBetweenMembersAndNoRecordIsReadTwice() {
        String topic = clients.topic(2);
        var first = member(builder -> builder.maxPollRecords(1));
        first.subscribe(List.of(topic), noting("first"));
        clients.write(new TopicPartition(topic, 0), numbers(0, 500));
        clients.write(new TopicPartition(topic, 1), numbers(500, 1000));
        pollUntil(() -> !read.isEmpty(), List.of(first));

        var second = member(builder -> builder.maxPollRecords(1));
        second.subscribe(List.of(topic), noting("second"));
        pollUntil(() -> second.assignment().size() == 1, List.of(first, second));
        first.close();
        pollUntil(() -> second.assignment().size() == 2 && read.size() >= 1000, List.of(second));

        assertThat(read).containsExactlyInAnyOrderElementsOf(numbers(0, 1000));
        assertThat(events)
                .containsExactly(
                        "first gains 2", "first gives up 1", "second gains 1", "first gives up 1", "second gains 1");
    }

    @ParameterizedTest
    @CsvSource({"RANGE, '[0, 1]', '[2, 3]'", "ROUND_ROBIN, '[0, 2]', '[1, 3]'"})
    void theAssignorDecidesTheAssignment(Assignor assignor, String one, String other) {
        String topic = clients.topic(4);
        var members =
                List.of(member(builder -> builder.assignor(assignor)), member(builder -> builder.assignor(assignor)));
        members.forEach(member -> member.subscribe(List.of(topic)));
        pollUntil(() -> members.stream().allMatch(member -> member.assignment().size() == 2), members);

        assertThat(members.stream()
                        .map(member -> member.assignment().stream()
                                .map(TopicPartition::partition)
                                .toList()
                                .toString()))
                .containsExactlyInAnyOrder(one, other);
    }

    @Test
    void stickyMembersKeepAllThatTheyCan() {
        String topic = clients.topic(6);
        var members = new ArrayList<Consumer<String, String>>();
        while (members.size() < 3) {
            List<Set<TopicPartition>> before =
                    members.stream().map(Consumer::assignment).toList();
            members.add(member(builder -> builder.assignor(Assignor.STICKY)));
            members.get(members.size() - 1).subscribe(List.of(topic));
            pollUntil(
                    () -> members.stream()
                            .allMatch(member -> member.assignment().size() == 6 / members.size()),
                    members);
            for (int i = 0; i < before.size(); i++) {
                assertThat(members.get(i).assignment()).isSubsetOf(before.get(i));
            }
        }
    }

    @Test
    void aPatternSubscriptionFindsTopicsCreatedLater() {
        String prefix = freshName();
        clients.write(clients.partition(), List.of("does not match"));
        var member = member(builder -> builder);
        member.subscribe(Pattern.compile(prefix + "\\..*"));
        for (String suffix : List.of(".a", ".b")) {
            clients.admin().topics().create(NewTopic.named(prefix + suffix)).join();
            clients.write(new TopicPartition(prefix + suffix, 0), List.of(suffix));
            assertThat(takeValues(member, 1)).containsExactly(suffix);
        }
        clients.admin().topics().delete(prefix + ".a").join();
        pollUntil(() -> member.assignment().size() == 1, List.of(member));
    }

    @Test
    void aPatternThatTheBrokerCannotMatchIsReported() {
        var member = member(builder -> builder);
        member.subscribe(Pattern.compile("(?!look-ahead).*"));

        assertThatThrownBy(() -> take(member, 1))
                .isInstanceOfSatisfying(
                        MillraceException.class,
                        e -> assertThat(e.errorName()).isEqualTo("INVALID_REGULAR_EXPRESSION"));
    }

    @Test
    void aListenerSeeksToOffsetsKeptElsewhereAndNothingIsReadWhileItFails() {
        TopicPartition partition = clients.partition();
        clients.write(partition, numbers(0, 10));
        var member = member(builder -> builder.autoCommit(false));
        var isStoreUp = new AtomicBoolean();
        member.subscribe(List.of(partition.topic()), new RebalanceListener() {
            @Override
            public void onPartitionsAssigned(Set<TopicPartition> partitions) {
                for (TopicPartition each : partitions) {
                    if (!isStoreUp.getAndSet(true)) {
                        throw new IllegalStateException("The store is down");
                    }
                    member.seek(each, 7);
                }
            }
        });

        assertThatThrownBy(() -> take(member, 1)).hasMessage("The store is down");
        assertThat(takeValues(member, 3)).isEqualTo(numbers(7, 10));
    }

    @Test
    void aMemberThatStopsPollingLosesItsPartitionsAndCannotCommit() {
        TopicPartition partition = clients.partition();
        clients.write(partition, numbers(0, 3));
        var stuck = member(builder -> builder.autoCommit(false).maxPollInterval(Duration.ofSeconds(1)));
        stuck.subscribe(List.of(partition.topic()), noting("stuck"));
        take(stuck, 3);
        var heir = member(builder -> builder.autoCommit(false));
        heir.subscribe(List.of(partition.topic()));
        assertThat(takeValues(heir, 3)).isEqualTo(numbers(0, 3));

        assertThatThrownBy(stuck::commitSync)
                .isInstanceOfSatisfying(
                        MillraceException.class, e -> assertThat(e.errorName()).isEqualTo("UNKNOWN_MEMBER_ID"));
        heir.close();
        assertThat(takeValues(stuck, 3)).isEqualTo(numbers(0, 3));
        assertThat(events).containsExactly("stuck gains 1", "stuck loses 1", "stuck gains 1");
    }

    @Test
    void aStaticMemberComesBackToItsPartitions() {
        String topic = clients.topic(2);
        var steady = member(builder -> builder);
        var restarted = member(builder -> builder.instanceId("one"));
        steady.subscribe(List.of(topic), noting("steady"));
        restarted.subscribe(List.of(topic));
        pollUntil(
                () -> steady.assignment().size() == 1 && restarted.assignment().size() == 1,
                List.of(steady, restarted));
        Set<TopicPartition> share = restarted.assignment();
        events.clear();

        restarted.close();
        var successor = member(builder -> builder.instanceId("one"));
        successor.subscribe(List.of(topic));
        pollUntil(() -> !successor.assignment().isEmpty(), List.of(steady, successor));
        assertThat(successor.assignment()).isEqualTo(share);
        assertThat(events).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void itSharesAGroupWithKafkasClient(String protocol) {
        String topic = clients.topic(2);
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                CLUSTER.bootstrapServers(),
                "group.id",
                group,
                "group.protocol",
                protocol,
                "fetch.max.wait.ms",
                20);
        var ours = member(builder -> builder);
        ours.subscribe(List.of(topic));
        pollUntil(() -> ours.assignment().size() == 2, List.of(ours));
        try (var kafkas = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            kafkas.subscribe(List.of(topic));
            pollUntil(() -> kafkas.poll(MOMENT).isEmpty() && kafkas.assignment().size() == 1, List.of(ours));

            assertThat(ours.assignment())
                    .containsExactly(new TopicPartition(
                            topic, 1 - kafkas.assignment().iterator().next().partition()));
        }
    }

    private Consumer<String, String> member(UnaryOperator<ConsumerBuilder<String, String>> shape) {
        return clients.consumer(builder -> shape.apply(builder.groupId(group).property("heartbeat.interval.ms", 100)));
    }

    private void pollUntil(Callable<Boolean> condition, List<Consumer<String, String>> members) {
        awaitInThisThread(() -> {
            members.forEach(member -> member.poll(Duration.ZERO).forEach(record -> read.add(record.value())));
            return condition.call();
        });
    }

    private RebalanceListener noting(String name) {
        return new RebalanceListener() {
            @Override
            public void onPartitionsAssigned(Set<TopicPartition> partitions) {
                if (!partitions.isEmpty()) {
                    events.add(name + " gains " + partitions.size());
                }
            }

            @Override
            public void onPartitionsRevoked(Set<TopicPartition> partitions) {
                events.add(name + " gives up " + partitions.size());
            }

            @Override
            public void onPartitionsLost(Set<TopicPartition> partitions) {
                events.add(name + " loses " + partitions.size());
            }
        };
    }
}
