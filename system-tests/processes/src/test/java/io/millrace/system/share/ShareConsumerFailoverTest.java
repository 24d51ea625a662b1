package io.millrace.system.share;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.StockClients;
import io.millrace.testkit.TestCluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Kafka's share consumer on three nodes, each of which is stopped in turn. */
@Tag("slow")
class ShareConsumerFailoverTest {
    private static final int RECORDS_PER_ROUND = 900;

    private final Set<Integer> confirmed = ConcurrentHashMap.newKeySet();
    private final Set<Integer> delivered = ConcurrentHashMap.newKeySet();
    private final Set<Integer> cameBack = ConcurrentHashMap.newKeySet();
    private volatile boolean isDone;

    @Test
    void whatWasAcceptedStaysDoneAndTheRestComesAgainOrIsADeadLetter() throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        try (var cluster = TestCluster.of(3, Queues.SETTINGS).start();
                var clients = new StockClients(cluster.bootstrapServers())) {
            var queues = new Queues(clients);
            String name = queues.create(
                    List.of(List.of(1, 2, 3), List.of(2, 3, 1), List.of(3, 1, 2)),
                    Map.of(),
                    "share.delivery.count.limit=10");
            String dead = queues.addDeadLetterTopic(name, List.of(1, 2, 3), Map.of());
            List<Future<?>> workers = Stream.of("batch_optimized", "record_limit")
                    .<Future<?>>map(mode -> threads.submit(() -> work(clients, name, mode)))
                    .toList();

            for (int node = 1; node <= 3; node++) {
                int first = (node - 1) * RECORDS_PER_ROUND;
                queues.write(IntStream.range(first, first + RECORDS_PER_ROUND)
                        .mapToObj(number ->
                                new ProducerRecord<String, String>(name, number % 3, null, Integer.toString(number)))
                        .toList());
                await().atMost(StockClients.TIMEOUT)
                        .pollInterval(Duration.ofMillis(5))
                        .until(() -> confirmed.stream().anyMatch(number -> number >= first));
                cluster.stop(node);
                cluster.start();
                clients.awaitFullIsr(name);
            }
            await().atMost(StockClients.TIMEOUT)
                    .untilAsserted(() -> assertThat(queues.offsets(name).values())
                            .hasSize(3)
                            .allMatch(offset -> offset.startOffset() == RECORDS_PER_ROUND));
            isDone = true;
            for (Future<?> worker : workers) {
                worker.get();
            }

            assertThat(cameBack).isEmpty();
            assertThat(delivered).hasSize(3 * RECORDS_PER_ROUND);
            assertThat(Set.copyOf(clients.read(dead, 0)))
                    .isEqualTo(IntStream.range(0, 3 * RECORDS_PER_ROUND)
                            .filter(number -> number % 100 == 0)
                            .mapToObj(Integer::toString)
                            .collect(Collectors.toSet()));
        } finally {
            isDone = true;
            threads.shutdown();
        }
    }

    /** Rejects every hundredth record, and releases every tenth at its first delivery. */
    private void work(StockClients clients, String name, String mode) {
        var settings = clients.with(Map.of(
                "group.id",
                name,
                "share.acknowledgement.mode",
                "explicit",
                "share.acquire.mode",
                mode,
                "max.poll.records",
                20,
                "fetch.max.wait.ms",
                50));
        try (var consumer = new KafkaShareConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(name));
            while (!isDone) {
                ConsumerRecords<String, String> records = consumer.poll(Duration.ofMillis(100));
                var accepted = new ArrayList<ConsumerRecord<String, String>>();
                for (ConsumerRecord<String, String> record : records) {
                    int number = Integer.parseInt(record.value());
                    delivered.add(number);
                    if (confirmed.contains(number)) {
                        cameBack.add(number);
                    }
                    boolean isReleased =
                            number % 10 == 0 && record.deliveryCount().orElseThrow() == 1;
                    consumer.acknowledge(
                            record,
                            number % 100 == 0
                                    ? AcknowledgeType.REJECT
                                    : isReleased ? AcknowledgeType.RELEASE : AcknowledgeType.ACCEPT);
                    if (number % 100 != 0 && !isReleased) {
                        accepted.add(record);
                    }
                }
                consumer.commitSync()
                        .forEach((partition, error) -> accepted.stream()
                                .filter(record -> error.isEmpty() && record.partition() == partition.partition())
                                .forEach(record -> confirmed.add(Integer.parseInt(record.value()))));
            }
        }
    }
}
