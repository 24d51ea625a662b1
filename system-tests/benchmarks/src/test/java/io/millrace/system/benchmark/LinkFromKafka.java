package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assertions.assertAll;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import io.millrace.system.cluster.SteadyWriter;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.cluster.StockGroupMember;
import io.millrace.system.scripts.Scripts;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Moves a live workload from three nodes of Apache Kafka, which {@code -Pbenchmark} fetches, to three of Millrace. */
class LinkFromKafka {
    private static final String EVENTS = "events";
    private static final String PAYMENTS = "payments";
    private static final int PARTITIONS = 3;
    private static final Path LOGS = Path.of("target/link-from-kafka");

    private static final ClusterSpec SPEC = new ClusterSpec(
            3,
            false,
            false,
            OptionalInt.of(4),
            Map.of(
                    "offsets.topic.num.partitions", "3",
                    "transaction.state.log.num.partitions", "3",
                    "group.initial.rebalance.delay.ms", "0",
                    "log.cleaner.backoff.ms", "200"));

    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private BenchmarkCluster kafka;
    private BenchmarkCluster millrace;
    private StockClients atKafka;
    private StockClients atMillrace;
    private Scripts scripts;

    @BeforeEach
    void startBothClusters(@TempDir Path directory) throws Exception {
        scripts = open(new Scripts(directory));
        kafka = openCluster(Product.KAFKA);
        millrace = openCluster(Product.MILLRACE);
        var kafkaStart = new FutureTask<Void>(() -> {
            kafka.start();
            return null;
        });
        new Thread(kafkaStart).start();
        try {
            millrace.start();
        } finally {
            kafkaStart.get();
        }
        atKafka = open(new StockClients(kafka.bootstrapServers()));
        atMillrace = open(new StockClients(millrace.bootstrapServers()));
    }

    @AfterEach
    void closeAll() {
        assertAll(opened.stream().map(each -> each::close));
    }

    @Test
    void aLiveWorkloadMovesWithItsOffsetsThoughABrokerIsKilledOnEachSide() throws Exception {
        kafka.createTopic(EVENTS, PARTITIONS);
        kafka.createTopic(PAYMENTS, PARTITIONS);
        var compacted = new CompactedTopic(kafka, "profiles");
        SteadyWriter firstAtKafka = writer(atKafka, "first-at-kafka-");
        SteadyWriter secondAtKafka = writer(atKafka, "second-at-kafka-");
        var paymentsAtKafka = open(new TransactionalWriter(atKafka, PAYMENTS, PARTITIONS, "at-kafka-"));
        StockGroupMember memberAtKafka = member(atKafka);
        compacted.writeUntilCompacted(atKafka);
        paymentsAtKafka.awaitProgress();
        awaitProgress(memberAtKafka);

        link("create move --source-bootstrap-server " + kafka.bootstrapServers());
        millrace.awaitLeaders(EVENTS, PARTITIONS);
        millrace.awaitLeaders(PAYMENTS, PARTITIONS);
        millrace.awaitLeaders("profiles", 1);
        var firstBeforeMove = firstAtKafka.finish();
        SteadyWriter first = writer(atMillrace, "first-at-millrace-");
        first.awaitProgress();
        try (var tooEarly = new TransactionalWriter(atMillrace, PAYMENTS, PARTITIONS, "too-early-")) {
            assertThatThrownBy(tooEarly::awaitProgress)
                    .rootCause()
                    .hasMessageContaining("Move this producer after the promotion");
        }

        int killedAtKafka = killLeaderOfEvents(kafka, atKafka);
        first.awaitProgress();
        secondAtKafka.awaitProgress();
        paymentsAtKafka.awaitProgress();
        compacted.write(atKafka);
        awaitProgress(memberAtKafka);
        kafka.nodes().relaunch(killedAtKafka);

        memberAtKafka.close();
        StockGroupMember member = member(atMillrace);
        awaitProgress(member);

        int killedAtMillrace = killLeaderOfEvents(millrace, atMillrace);
        first.awaitProgress();
        paymentsAtKafka.awaitProgress();
        compacted.write(atMillrace);
        awaitProgress(member);
        millrace.nodes().relaunch(killedAtMillrace);

        var secondBeforeMove = secondAtKafka.finish();
        SteadyWriter second = writer(atMillrace, "second-at-millrace-");
        second.awaitProgress();
        TransactionalWriter.Written paidAtKafka = paymentsAtKafka.finish();
        kafka.awaitAllInSync();
        millrace.awaitAllInSync();
        assertThat(link("verify move")).contains("Both sides agree", "in 7 partitions");
        assertThat(link("promote move")).contains("Promoted 3 topics");

        long endAtKafka = kafka.sumOfEndOffsets(EVENTS, PARTITIONS);
        var payments = open(new TransactionalWriter(atMillrace, PAYMENTS, PARTITIONS, "at-millrace-"));
        payments.awaitProgress();
        first.awaitProgress();
        second.awaitProgress();
        compacted.write(atMillrace);
        TransactionalWriter.Written paid = payments.finish();
        var events = union(List.of(firstBeforeMove, secondBeforeMove, first.finish(), second.finish()));

        assertThat(kafka.sumOfEndOffsets(EVENTS, PARTITIONS))
                .as("Kafka's end offsets after the promotion")
                .isEqualTo(endAtKafka);
        assertSame(TopicContents.read(atMillrace, EVENTS), events);
        var committed = union(List.of(paidAtKafka.committed(), paid.committed()));
        assertSame(TopicContents.readCommitted(atMillrace, PAYMENTS), committed);
        assertSame(
                TopicContents.read(atMillrace, PAYMENTS),
                union(List.of(committed, paidAtKafka.aborted(), paid.aborted())));
        compacted.verify(atMillrace);
        assertGroupReadEachOnce(events, memberAtKafka, member);
    }

    private void assertGroupReadEachOnce(
            List<Map<Long, String>> events, StockGroupMember before, StockGroupMember after) {
        long end = events.stream().mapToLong(Map::size).sum();
        await().atMost(StockClients.TIMEOUT)
                .until(() ->
                        atMillrace
                                        .admin
                                        .listConsumerGroupOffsets(EVENTS)
                                        .partitionsToOffsetAndMetadata()
                                        .get()
                                        .values()
                                        .stream()
                                        .mapToLong(committed -> committed.offset())
                                        .sum()
                                == end);
        after.close();
        Multiset<String> read = HashMultiset.create(Iterables.concat(before.values, after.values));
        Multiset<String> written = HashMultiset.create();
        events.forEach(partition -> written.addAll(partition.values()));
        assertThat(Multisets.difference(read, written)).as("read twice").isEmpty();
        assertThat(Multisets.difference(written, read)).as("skipped").isEmpty();
    }

    /** Names only what differs, among thousands of records. */
    private static void assertSame(List<Map<Long, String>> found, List<Map<Long, String>> acknowledged) {
        for (int partition = 0; partition < PARTITIONS; partition++) {
            assertThat(acknowledged.get(partition)).isNotEmpty();
            var difference = Maps.difference(found.get(partition), acknowledged.get(partition));
            assertThat(difference.areEqual())
                    .as("partition %d as found (left) and as acknowledged (right): %s", partition, difference)
                    .isTrue();
        }
    }

    private static List<Map<Long, String>> union(List<List<Map<Long, String>>> writers) {
        List<Map<Long, String>> all = TopicContents.empty(PARTITIONS);
        for (List<Map<Long, String>> writer : writers) {
            for (int partition = 0; partition < PARTITIONS; partition++) {
                Map<Long, String> log = all.get(partition);
                writer.get(partition)
                        .forEach((offset, value) -> assertThat(log.put(offset, value))
                                .as("another record that was acknowledged at the offset of %s", value)
                                .isNull());
            }
        }
        return all;
    }

    private static int killLeaderOfEvents(BenchmarkCluster cluster, StockClients clients) throws Exception {
        cluster.awaitAllInSync();
        int leader = clients.partitions(EVENTS).get(0).leader().id();
        cluster.nodes().kill(leader);
        return leader;
    }

    private static void awaitProgress(StockGroupMember member) {
        int before = member.values.size();
        await().atMost(StockClients.TIMEOUT).until(() -> member.values.size() > before);
    }

    private String link(String arguments) throws Exception {
        return scripts.start("millrace", "link " + arguments + " --bootstrap-server " + millrace.bootstrapServers())
                .exits(0)
                .out();
    }

    private SteadyWriter writer(StockClients clients, String prefix) {
        return open(new SteadyWriter(clients, EVENTS, PARTITIONS, 20, Duration.ofMillis(10), prefix));
    }

    /** A group whose offsets had not been copied would start again from the beginning. */
    private StockGroupMember member(StockClients clients) {
        return open(new StockGroupMember(
                clients.with(Map.of("group.id", EVENTS, "enable.auto.commit", false, "auto.offset.reset", "earliest")),
                EVENTS));
    }

    private BenchmarkCluster openCluster(Product product) throws Exception {
        BenchmarkCluster cluster = open(new BenchmarkCluster(product, SPEC, false));
        opened.push(() -> cluster.nodes().copyLogsTo(LOGS));
        return cluster;
    }

    private <T extends AutoCloseable> T open(T resource) {
        opened.push(resource);
        return resource;
    }
}
