package io.millrace.core.coordinator;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import io.millrace.core.proto.TopicPartitions;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.PartitionId;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/** Record values that have no Kafka layout: a 16-bit version, followed by a protobuf message. */
public final class ProtoValues {
    private static final short VERSION = 0;

    private ProtoValues() {}

    public static byte[] value(MessageLite message) {
        return new RecordFields().int16(VERSION).raw(message.toByteArray()).toArray();
    }

    public static <T> T parse(byte[] value, Parser<T> parser) {
        ByteBuffer in = ByteBuffer.wrap(value);
        requireKnown("value version", in.getShort(), VERSION);
        try {
            return parser.parseFrom(in);
        } catch (InvalidProtocolBufferException e) {
            throw new IllegalArgumentException("a value is malformed", e);
        }
    }

    public static void requireKnown(String what, int found, int known) {
        if (found != known) {
            throw unknown(what, found);
        }
    }

    public static IllegalArgumentException unknown(String what, int found) {
        return new IllegalArgumentException(what + " " + found + " is not known to this release");
    }

    public static List<TopicPartitions> byTopic(Collection<PartitionId> partitions) {
        var topics = new LinkedHashMap<UUID, TopicPartitions.Builder>();
        for (PartitionId each : partitions) {
            topics.computeIfAbsent(
                            each.topicId(), id -> TopicPartitions.newBuilder().setTopicId(MetadataProtos.of(id)))
                    .addPartitions(each.index());
        }
        return topics.values().stream().map(TopicPartitions.Builder::build).toList();
    }

    public static Set<PartitionId> partitions(List<TopicPartitions> topics) {
        var partitions = new LinkedHashSet<PartitionId>();
        for (TopicPartitions topic : topics) {
            UUID id = MetadataProtos.uuid(topic.getTopicId());
            topic.getPartitionsList().forEach(index -> partitions.add(new PartitionId(id, index)));
        }
        return Collections.unmodifiableSet(partitions);
    }
}
