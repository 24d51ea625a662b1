package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.StockClients;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;

/** One compacted partition, and what has been acknowledged in it. */
final class CompactedTopic {
    private static final int RECORDS_PER_WRITE = 50;

    private final String name;
    private final Map<Long, String> acknowledged = new HashMap<>();
    private final Map<String, Long> lastOffsets = new HashMap<>();
    private final Set<Long> removed = new HashSet<>();

    CompactedTopic(BenchmarkCluster cluster, String name) throws Exception {
        this.name = name;
        cluster.createTopic(
                name, 1, Map.of("cleanup.policy", "compact", "segment.ms", "500", "min.cleanable.dirty.ratio", "0.01"));
    }

    /** Every fifth key is written only once, so that compaction leaves gaps inside batches. */
    void write(StockClients clients) throws Exception {
        var sent = new LinkedHashMap<ProducerRecord<String, String>, Future<RecordMetadata>>();
        try (var producer = clients.producer()) {
            for (int i = 0; i < RECORDS_PER_WRITE; i++) {
                int number = acknowledged.size() + i;
                var record = new ProducerRecord<>(name, i % 5 == 0 ? "once-" + number : "key-" + i % 7, "v" + number);
                sent.put(record, producer.send(record));
            }
        }
        for (var each : sent.entrySet()) {
            long offset = each.getValue().get().offset();
            assertThat(acknowledged.put(offset, each.getKey().value())).isNull();
            lastOffsets.put(each.getKey().key(), offset);
        }
    }

    /** Only a write rolls a segment, and the cleaner leaves the active one alone. */
    void writeUntilCompacted(StockClients clients) {
        await().atMost(StockClients.TIMEOUT).until(() -> {
            write(clients);
            Map<Long, String> kept = TopicContents.read(clients, name).get(0);
            acknowledged.keySet().stream()
                    .filter(offset -> !kept.containsKey(offset))
                    .forEach(removed::add);
            return !removed.isEmpty();
        });
    }

    /** Expects the last record of each key, every record at its offset, and the gaps that have been seen. */
    void verify(StockClients clients) {
        Map<Long, String> kept = TopicContents.read(clients, name).get(0);
        assertThat(acknowledged).containsAllEntriesOf(kept);
        assertThat(kept.keySet()).containsAll(lastOffsets.values()).doesNotContainAnyElementsOf(removed);
    }
}
