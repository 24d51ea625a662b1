package io.millrace.client.consumer;

import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The records of one poll. Each partition's records are in order. */
public final class ConsumerRecords<K, V> implements Iterable<ConsumerRecord<K, V>> {
    private final List<ConsumerRecord<K, V>> records;
    private final Map<TopicPartition, OffsetAndMetadata> nextOffsets;

    ConsumerRecords(List<ConsumerRecord<K, V>> records, Map<TopicPartition, OffsetAndMetadata> nextOffsets) {
        this.records = Collections.unmodifiableList(records);
        this.nextOffsets = Collections.unmodifiableMap(nextOffsets);
    }

    public int count() {
        return records.size();
    }

    public boolean isEmpty() {
        return records.isEmpty();
    }

    /** What to commit once all have been handled. It can move without a record, past markers and aborted records. */
    public Map<TopicPartition, OffsetAndMetadata> nextOffsets() {
        return nextOffsets;
    }

    public List<ConsumerRecord<K, V>> records(TopicPartition partition) {
        return stream()
                .filter(each -> each.partition() == partition.partition()
                        && each.topic().equals(partition.topic()))
                .toList();
    }

    public Stream<ConsumerRecord<K, V>> stream() {
        return records.stream();
    }

    @Override
    public Iterator<ConsumerRecord<K, V>> iterator() {
        return records.iterator();
    }
}
