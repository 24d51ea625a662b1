package io.millrace.system.benchmark;

import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.StockClients;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Reads a whole topic, whose offsets may have gaps. Gives each partition's values by offset. */
final class TopicContents {
    private TopicContents() {}

    static List<Map<Long, String>> read(StockClients clients, String topic) {
        return read(clients, topic, "read_uncommitted");
    }

    /** Reads up to the high watermarks, so it fails if a transaction stays open. */
    static List<Map<Long, String>> readCommitted(StockClients clients, String topic) {
        return read(clients, topic, "read_committed");
    }

    static List<Map<Long, String>> empty(int partitions) {
        return Stream.<Map<Long, String>>generate(TreeMap::new)
                .limit(partitions)
                .toList();
    }

    private static List<Map<Long, String>> read(StockClients clients, String topic, String isolationLevel) {
        try (var uncommitted = consumer(clients, "read_uncommitted");
                var consumer = consumer(clients, isolationLevel)) {
            List<TopicPartition> partitions = IntStream.range(
                            0, consumer.partitionsFor(topic).size())
                    .mapToObj(index -> new TopicPartition(topic, index))
                    .toList();
            Map<TopicPartition, Long> ends = uncommitted.endOffsets(partitions);
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            List<Map<Long, String>> contents = empty(partitions.size());
            await().atMost(StockClients.TIMEOUT)
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> {
                        consumer.poll(Duration.ofMillis(100)).forEach(record -> {
                            if (contents.get(record.partition()).put(record.offset(), record.value()) != null) {
                                throw new IllegalStateException("An offset was served twice: " + record);
                            }
                        });
                        return partitions.stream().allMatch(each -> consumer.position(each) >= ends.get(each));
                    });
            return contents;
        }
    }

    private static KafkaConsumer<String, String> consumer(StockClients clients, String isolationLevel) {
        return new KafkaConsumer<>(
                clients.with(Map.of("isolation.level", isolationLevel)),
                new StringDeserializer(),
                new StringDeserializer());
    }
}
