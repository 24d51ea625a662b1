package io.millrace.core.queue;

import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.share.DeadLetterHeaders;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.Header;
import io.millrace.v1.NewRecord;
import io.millrace.v1.StoredRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record of a dead letter topic.
 *
 * @param source null if its headers name no record
 */
record StoredDeadLetter(StoredRecord stored, @Nullable TopicPartition source, long sourceOffset) {

    /** How far a producer's clock may be ahead: the default of {@code message.timestamp.after.max.ms}. */
    private static final long MAX_CLOCK_SKEW_MS = 3_600_000;

    /** Several groups may share one dead letter topic. */
    static boolean belongsTo(String groupId, StoredRecord record) {
        return header(record, DeadLetterHeaders.GROUP).equals(groupId);
    }

    static StoredDeadLetter of(StoredRecord record) {
        String topic = header(record, DeadLetterHeaders.TOPIC);
        Integer partition = Ints.tryParse(header(record, DeadLetterHeaders.PARTITION));
        Long offset = Longs.tryParse(header(record, DeadLetterHeaders.OFFSET));
        return !TopicNames.check(topic).isOk() || partition == null || partition < 0 || offset == null || offset < 0
                ? new StoredDeadLetter(record, null, -1)
                : new StoredDeadLetter(record, new TopicPartition(topic, partition), offset);
    }

    /** The key, value and headers that the source record had, if they were copied. */
    NewRecord payload() {
        return payloadOf(stored);
    }

    boolean hasPayload() {
        return !payload().equals(NewRecord.getDefaultInstance());
    }

    /**
     * Whether this is the dead letter of the record that is now at its source offset, which may be another if the topic was
     * created again. Without a payload to compare, only a record that is clearly newer than the dead letter
     * is ruled out, since one delivery too many is better than one too few.
     */
    boolean isFor(StoredRecord record) {
        return hasPayload()
                ? payload().equals(payloadOf(record))
                : record.getTimestampMs() - MAX_CLOCK_SKEW_MS <= stored.getTimestampMs();
    }

    private static NewRecord payloadOf(StoredRecord record) {
        var payload = NewRecord.newBuilder();
        if (record.hasKey()) {
            payload.setKey(record.getKey());
        }
        if (record.hasValue()) {
            payload.setValue(record.getValue());
        }
        record.getHeadersList().stream()
                .filter(header -> !header.getKey().startsWith(DeadLetterHeaders.PREFIX))
                .forEach(payload::addHeaders);
        return payload.build();
    }

    /** The last of that name, since the payload of a dead letter may itself be one. Empty if there is none. */
    private static String header(StoredRecord record, String name) {
        String value = "";
        for (Header header : record.getHeadersList()) {
            if (header.getKey().equals(name)) {
                value = header.getValue().toStringUtf8();
            }
        }
        return value;
    }
}
