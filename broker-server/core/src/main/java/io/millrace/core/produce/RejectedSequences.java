package io.millrace.core.produce;

import io.millrace.common.Uuids;
import io.millrace.metadata.image.Topic;
import io.millrace.records.RecordBatch;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Remembers idempotent batches that were refused for a passing reason, such as a leader that was not ready. The
 * producer's next batches are already under way, and may arrive just after that reason has passed.
 *
 * <p>Such a batch must not be taken as the producer's first, or the refused one could never be written. Nor may it be
 * called out of order: clients answer that by starting a new sequence, and so write again what they had in flight.
 */
final class RejectedSequences {
    private static final int MAX_REMEMBERED = 10_000;

    /** The topic is its name, or its formatted id if the broker did not know that yet. */
    private record Key(String topic, int partition, long producerId, short producerEpoch) {
        static Key of(String topic, int partition, RecordBatch batch) {
            return new Key(topic, partition, batch.producerId(), batch.producerEpoch());
        }
    }

    /** The lowest sequence that was refused, and the one after the batch that was refused last. */
    private record Refused(int lowestSequence, int nextSequence) {}

    private final Map<Key, Refused> remembered = new LinkedHashMap<>() {
        @Override
        protected boolean removeEldestEntry(Map.Entry<Key, Refused> eldest) {
            return size() > MAX_REMEMBERED;
        }
    };

    synchronized void note(String topic, int partition, RecordBatch batch) {
        if (batch.hasProducerId()) {
            remembered.merge(
                    Key.of(topic, partition, batch),
                    new Refused(batch.baseSequence(), (batch.lastSequence() + 1) & Integer.MAX_VALUE),
                    (earlier, last) ->
                            new Refused(Math.min(earlier.lowestSequence, last.lowestSequence), last.nextSequence));
        }
    }

    /** Whether taking this batch as the producer's first would strand an earlier one. */
    boolean wouldSkipRejected(Topic topic, int partition, RecordBatch batch) {
        return anyRefused(topic, partition, batch, refused -> refused.lowestSequence < batch.baseSequence());
    }

    /** Whether it comes straight after the batch that was refused last. */
    boolean followsRejected(Topic topic, int partition, RecordBatch batch) {
        return anyRefused(topic, partition, batch, refused -> refused.nextSequence == batch.baseSequence());
    }

    private synchronized boolean anyRefused(Topic topic, int partition, RecordBatch batch, Predicate<Refused> test) {
        return Stream.of(topic.name(), Uuids.format(topic.id()))
                .map(alias -> remembered.get(Key.of(alias, partition, batch)))
                .filter(Objects::nonNull)
                .anyMatch(test);
    }
}
