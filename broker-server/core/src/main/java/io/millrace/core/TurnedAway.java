package io.millrace.core;

import io.millrace.records.RecordBatch;
import io.millrace.storage.TopicPartition;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Remembers idempotent batches that were refused for a passing reason, such as a leader that was not ready.
 *
 * <p>A log takes any sequence from a producer that it does not know, since it may have forgotten it. But if a new
 * producer's first batch is refused and its second, already under way, is then taken, the first can never be written.
 */
final class TurnedAway {
    private static final int MAX_REMEMBERED = 10_000;

    private record Key(TopicPartition partition, long producerId, short producerEpoch) {
        static Key of(TopicPartition partition, RecordBatch batch) {
            return new Key(partition, batch.producerId(), batch.producerEpoch());
        }
    }

    private final Map<Key, Integer> firstSequences = new LinkedHashMap<>() {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Key, Integer> eldest) {
            return size() > MAX_REMEMBERED;
        }
    };

    synchronized void note(TopicPartition partition, RecordBatch batch) {
        if (batch.hasProducerId()) {
            firstSequences.merge(Key.of(partition, batch), batch.baseSequence(), Math::min);
        }
    }

    /** Whether taking this batch as the producer's first would strand an earlier one. */
    synchronized boolean wouldStrand(TopicPartition partition, RecordBatch batch) {
        Integer first = firstSequences.get(Key.of(partition, batch));
        return first != null && first < batch.baseSequence();
    }
}
