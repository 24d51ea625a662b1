package io.millrace.core.groups.offsets;

import io.millrace.common.Uuids;
import io.millrace.core.coordinator.CoordinatorRecord;
import io.millrace.core.coordinator.DecodedRecord;
import io.millrace.core.coordinator.DecodedRecord.Data;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.groups.common.GroupRecordType;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.nio.ByteBuffer;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A committed offset's record, in the layout that lag monitors read: Kafka's OffsetCommitKey, and version 4 of its value. */
public final class OffsetRecords {
    public static final short KEY_TYPE = 1;

    private static final short VERSION = 4;
    private static final int TOPIC_ID_TAG = 0;

    /** Millrace's own tag, which Kafka's tools skip. Kafka falls back to version 1 for this, which has no topic id. */
    private static final int EXPIRE_TIME_TAG = 10_000;

    /** Millrace's own too, and without data: a link has copied the offset. */
    private static final int COPIED_TAG = 10_001;

    private OffsetRecords() {}

    /** Shows a record to tools. */
    public static DecodedRecord decode(byte[] key, byte @Nullable [] value) {
        ByteBuffer in = ByteBuffer.wrap(key).position(Short.BYTES);
        Data named = new Data().with("group", RecordFields.string(in));
        TopicPartition name = partitionIn(in);
        named.with("topic", name.topic()).with("partition", name.partition());
        return DecodedRecord.of(key, named, value, bytes -> {
            CommittedOffset committed = read(name, bytes, ClusterImage.EMPTY);
            Data fields = new Data()
                    .with("offset", committed.offset())
                    .with("leaderEpoch", committed.leaderEpoch())
                    .with("metadata", committed.metadata())
                    .with("commitTimestamp", committed.commitTimeMs())
                    .with("topicId", Uuids.format(committed.topicId()));
            return committed.hasExpireTime() ? fields.with("expireTimestamp", committed.expireTimeMs()) : fields;
        });
    }

    static byte[] key(String groupId, TopicPartition partition) {
        return GroupRecordType.startKey(KEY_TYPE, groupId)
                .text(partition.topic())
                .int32(partition.partition())
                .toArray();
    }

    /** Reads the part of a key that follows the group id. */
    static TopicPartition partitionIn(ByteBuffer restOfKey) {
        return new TopicPartition(RecordFields.string(restOfKey), restOfKey.getInt());
    }

    static CoordinatorRecord of(String groupId, CommittedOffset committed) {
        RecordFields value = new RecordFields()
                .int16(VERSION)
                .int64(committed.offset())
                .int32(committed.leaderEpoch())
                .compactText(committed.metadata())
                .int64(committed.commitTimeMs())
                .unsignedVarint(committed.hasExpireTime() || committed.isCopied() ? 2 : 1)
                .unsignedVarint(TOPIC_ID_TAG)
                .unsignedVarint(2 * Long.BYTES)
                .int64(committed.topicId().getMostSignificantBits())
                .int64(committed.topicId().getLeastSignificantBits());
        if (committed.hasExpireTime()) {
            value.unsignedVarint(EXPIRE_TIME_TAG).unsignedVarint(Long.BYTES).int64(committed.expireTimeMs());
        } else if (committed.isCopied()) {
            value.unsignedVarint(COPIED_TAG).unsignedVarint(0);
        }
        return new CoordinatorRecord(key(groupId, committed.name()), value.toArray());
    }

    static CommittedOffset read(TopicPartition name, byte[] value, ClusterImage image) {
        ByteBuffer in = ByteBuffer.wrap(value);
        ProtoValues.requireKnown("offset version", in.getShort(), VERSION);
        long offset = in.getLong();
        int leaderEpoch = in.getInt();
        String metadata = RecordFields.compactString(in);
        long commitTimeMs = in.getLong();
        int tags = RecordFields.varint(in);
        ProtoValues.requireKnown("tag", RecordFields.varint(in), TOPIC_ID_TAG);
        RecordFields.varint(in);
        var topicId = new UUID(in.getLong(), in.getLong());
        long expireTimeMs = CommittedOffset.NO_EXPIRE_TIME;
        if (tags != 1) {
            ProtoValues.requireKnown("count of tags", tags, 2);
            int tag = RecordFields.varint(in);
            RecordFields.varint(in);
            if (tag == COPIED_TAG) {
                expireTimeMs = CommittedOffset.COPIED;
            } else {
                ProtoValues.requireKnown("tag", tag, EXPIRE_TIME_TAG);
                expireTimeMs = in.getLong();
            }
        }
        Topic topic = image.topic(topicId);
        return new CommittedOffset(
                topic == null ? name.topic() : topic.name(),
                topic == null ? topicId : topic.id(),
                name.partition(),
                offset,
                leaderEpoch,
                metadata,
                commitTimeMs,
                expireTimeMs);
    }
}
