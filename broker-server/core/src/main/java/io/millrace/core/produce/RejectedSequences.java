package io.millrace.core.produce;

import io.millrace.common.Uuids;
import io.millrace.metadata.image.Topic;
import io.millrace.records.RecordBatch;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Remembers idempotent batches that were rejected with a retriable error, such as a leader that was not ready. The
 * producer's next batches are in flight already, and may arrive just after the cause has passed.
 *
 * <p>Such a later batch must not be accepted as the producer's first, or the rejected one could never be written. Nor
 * may it get OUT_OF_ORDER_SEQUENCE_NUMBER: clients then start a new sequence, and so duplicate what they had in flight.
 */
public final class RejectedSequences {
    private static final int MAX_REMEMBERED = 10_000;

    /** {@code topic} is the name, or the formatted id if the broker did not know the topic yet. */
    private record Key(String topic, int partition, long producerId, short producerEpoch) {
        static Key of(String topic, int partition, RecordBatch batch) {
            return new Key(topic, partition, batch.producerId(), batch.producerEpoch());
        }
    }

    /** The lowest rejected sequence number, and the one that follows the batch that was rejected last. */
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

    /** For a batch that a link's source has taken, which from now on checks the producer's sequence. */
    public synchronized void forget(String topic, UUID topicId, int partition, RecordBatch batch) {
        aliasesOf(topic, topicId).forEach(alias -> remembered.remove(Key.of(alias, partition, batch)));
    }

    /** Whether accepting this batch as the producer's first would skip an earlier batch that was rejected. */
    boolean wouldSkipRejected(Topic topic, int partition, RecordBatch batch) {
        return anyRefused(
                topic.name(), topic.id(), partition, batch, refused -> refused.lowestSequence < batch.baseSequence());
    }

    /** Whether this batch directly follows the batch that was rejected last. */
    public boolean followsRejected(String topic, UUID topicId, int partition, RecordBatch batch) {
        return anyRefused(topic, topicId, partition, batch, refused -> refused.nextSequence == batch.baseSequence());
    }

    private synchronized boolean anyRefused(
            String topic, UUID topicId, int partition, RecordBatch batch, Predicate<Refused> test) {
        return aliasesOf(topic, topicId)
                .map(alias -> remembered.get(Key.of(alias, partition, batch)))
                .filter(Objects::nonNull)
                .anyMatch(test);
    }

    private static Stream<String> aliasesOf(String topic, UUID topicId) {
        return Stream.of(topic, Uuids.format(topicId));
    }
}
