package io.millrace.system.client;

import static io.millrace.system.client.ClientFixture.QUICK_COORDINATORS;
import static io.millrace.system.client.ClientFixture.freshName;
import static io.millrace.system.client.ClientFixture.numbers;
import static io.millrace.system.client.ClientFixture.takeValues;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.client.ClientBuilder;
import io.millrace.client.TopicPartition;
import io.millrace.client.consumer.IsolationLevel;
import io.millrace.client.producer.Compression;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.system.client.FaultyProxy.ConnectionFault;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.RandomDistribution;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tag;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

/** Connections break at any byte, often after the broker has acted and before the client has heard. */
@Tag("slow")
class RetriesTest {
    private static final int RECORDS = 1500;
    private static final TestCluster CLUSTER = TestCluster.of(1, QUICK_COORDINATORS);

    @BeforeContainer
    static void start() {
        CLUSTER.start();
    }

    @AfterContainer
    static void stop() {
        CLUSTER.close();
    }

    @Provide
    Arbitrary<List<ConnectionFault>> fates() {
        var bytes = Arbitraries.integers().between(0, 5000).withDistribution(RandomDistribution.uniform());
        return Combinators.combine(bytes, bytes)
                .as(ConnectionFault::new)
                .list()
                .ofMinSize(2)
                .ofMaxSize(6);
    }

    @Property(seed = "1", tries = 15, shrinking = ShrinkingMode.OFF)
    void eachRecordIsWrittenOnceAndInOrder(
            @ForAll("fates") List<ConnectionFault> faults,
            @ForAll @IntRange(min = 1, max = 3) int partitions,
            @ForAll @IntRange(min = 100, max = 2000) int batchBytes,
            @ForAll Compression codec)
            throws IOException {
        try (var link = new FaultyProxy(CLUSTER.address(1), faults);
                var clients = new ClientFixture(CLUSTER)) {
            String topic = clients.topic(partitions);
            var producer = clients.producer(
                    builder -> through(link, builder).batchSize(batchBytes).compression(codec));
            var sent = IntStream.range(0, partitions * RECORDS)
                    .mapToObj(i -> producer.send(ProducerRecord.<String, String>of(topic, "" + i / partitions)
                            .withPartition(i % partitions)))
                    .toList();
            producer.flush();

            for (int i = 0; i < sent.size(); i++) {
                assertThat(sent.get(i).join().offset()).isEqualTo(i / partitions);
            }
            for (int index = 0; index < partitions; index++) {
                assertThat(clients.read(new TopicPartition(topic, index))).isEqualTo(numbers(0, RECORDS));
            }
            assertThat(link.breaks()).isPositive();
        }
    }

    @Property(seed = "1", tries = 10, shrinking = ShrinkingMode.OFF)
    void eachTransactionEndsAsItsProducerWasTold(
            @ForAll("fates") List<ConnectionFault> faults, @ForAll @Size(12) List<Boolean> commits) throws IOException {
        try (var link = new FaultyProxy(CLUSTER.address(1), faults);
                var clients = new ClientFixture(CLUSTER)) {
            TopicPartition partition = clients.partition();
            var producer = clients.producer(
                    builder -> through(link, builder).batchSize(300).transactionalId(freshName()));
            producer.initTransactions();
            var committed = new ArrayList<String>();
            for (int round = 0; round < commits.size(); round++) {
                List<String> values = numbers(100 * round, 100 * round + 100);
                producer.beginTransaction();
                values.forEach(value -> producer.send(ProducerRecord.of(partition.topic(), value)));
                if (commits.get(round) || round == commits.size() - 1) {
                    producer.commitTransaction();
                    committed.addAll(values);
                } else {
                    producer.abortTransaction();
                }
            }

            var reader = clients.reader(partition, builder -> builder.isolationLevel(IsolationLevel.READ_COMMITTED));
            assertThat(takeValues(reader, committed.size())).isEqualTo(committed);
            assertThat(link.breaks()).isPositive();
        }
    }

    @Property(seed = "1", tries = 10, shrinking = ShrinkingMode.OFF)
    void aMemberReadsEachRecordOnceAndInOrder(@ForAll("fates") List<ConnectionFault> faults) throws IOException {
        try (var link = new FaultyProxy(CLUSTER.address(1), faults);
                var clients = new ClientFixture(CLUSTER)) {
            TopicPartition partition = clients.partition();
            var producer = clients.producer(builder -> builder.batchSize(300));
            numbers(0, RECORDS).forEach(value -> producer.send(ProducerRecord.of(partition.topic(), value)));
            var member = clients.consumer(builder -> through(link, builder)
                    .groupId(freshName())
                    .maxPollRecords(20)
                    .property("fetch.max.bytes", 500));
            member.subscribe(List.of(partition.topic()));
            var read = new ArrayList<String>();
            while (read.size() < RECORDS) {
                read.addAll(takeValues(member, 1));
                member.commitSync();
            }

            assertThat(read).isEqualTo(numbers(0, RECORDS));
            assertThat(member.committed(List.of(partition)).get(partition).offset())
                    .isEqualTo(RECORDS);
            assertThat(link.breaks()).isPositive();
        }
    }

    private static <B extends ClientBuilder<B>> B through(FaultyProxy link, B builder) {
        return builder.bootstrapServers(link.address()).property("retry.backoff.ms", 5);
    }
}
