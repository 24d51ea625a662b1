package io.millrace.core.groups;

import com.google.protobuf.ByteString;
import io.millrace.common.Uuids;
import io.millrace.core.coordinator.DecodedRecord;
import io.millrace.core.coordinator.DecodedRecord.Data;
import io.millrace.core.coordinator.ProtoValues;
import io.millrace.core.coordinator.RecordFields;
import io.millrace.core.groups.classic.JoinRequest;
import io.millrace.core.groups.common.ConsumerProtocol;
import io.millrace.core.groups.common.GroupKeys;
import io.millrace.core.groups.common.GroupSummary;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.proto.StoredConsumer;
import io.millrace.core.proto.StoredConsumerGroup;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.storage.TopicPartition;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Shows the records of {@code __consumer_offsets}, as the coordinator's own readers understand them. */
public final class GroupLogDecoder {
    private GroupLogDecoder() {}

    /** Other bytes throw {@link IllegalArgumentException} or {@link java.nio.BufferUnderflowException}. */
    public static DecodedRecord decode(byte[] key, byte @Nullable [] value) {
        DecodedRecord probe = DecodedRecord.ofProbe(key);
        if (probe != null) {
            return probe;
        }
        ByteBuffer in = ByteBuffer.wrap(key);
        short type = in.getShort();
        return switch (type) {
            case GroupKeys.OFFSET -> {
                Data named = new Data().with("group", RecordFields.string(in));
                TopicPartition name = GroupKeys.partitionIn(in);
                named.with("topic", name.topic()).with("partition", name.partition());
                yield DecodedRecord.of(key, named, value, bytes -> offset(name, bytes));
            }
            case GroupKeys.CLASSIC_GROUP ->
                DecodedRecord.of(
                        key, new Data().with("group", RecordFields.string(in)), value, GroupLogDecoder::classicGroup);
            case GroupKeys.CONSUMER_GROUP ->
                DecodedRecord.of(
                        key,
                        new Data().with("groupId", RecordFields.string(in)),
                        value,
                        bytes -> DecodedRecord.fieldsOf(ProtoValues.parse(bytes, StoredConsumerGroup.parser())));
            case GroupKeys.CONSUMER_MEMBER ->
                DecodedRecord.of(
                        key,
                        new Data().with("groupId", RecordFields.string(in)).with("memberId", RecordFields.string(in)),
                        value,
                        bytes -> DecodedRecord.fieldsOf(ProtoValues.parse(bytes, StoredConsumer.parser())));
            default -> throw ProtoValues.unknown("key type", type);
        };
    }

    private static Data offset(TopicPartition name, byte[] value) {
        CommittedOffset committed = CommittedOffset.read(name, value, ClusterImage.EMPTY);
        return new Data()
                .with("offset", committed.offset())
                .with("leaderEpoch", committed.leaderEpoch())
                .with("metadata", committed.metadata())
                .with("commitTimestamp", committed.commitTimeMs())
                .with("topicId", Uuids.format(committed.topicId()));
    }

    private static Data classicGroup(byte[] value) {
        ClassicRecords.StoredGroup group = ClassicRecords.read(value);
        Generation generation = group.generation();
        boolean isEmpty = group.members().isEmpty();
        return new Data()
                .with("protocolType", generation.protocolType())
                .with("generation", generation.number())
                .with("protocol", isEmpty ? null : generation.protocol())
                .with("leader", isEmpty ? null : generation.leaderId())
                .with("currentStateTimestamp", generation.sinceMs())
                .with(
                        "members",
                        group.members().stream()
                                .map(member -> classicMember(member, generation).toMap())
                                .toList());
    }

    private static Data classicMember(ClassicRecords.StoredMember member, Generation generation) {
        JoinRequest request = member.request();
        ByteString metadata = request.protocols().getOrDefault(generation.protocol(), ByteString.EMPTY);
        boolean isConsumer = generation.protocolType().equals(GroupSummary.CONSUMER_PROTOCOL_TYPE);
        return new Data()
                .with("memberId", member.id())
                .with("groupInstanceId", request.instanceId())
                .with("clientId", request.client().id())
                .with("clientHost", request.client().host())
                .with("rebalanceTimeout", request.rebalanceTimeoutMs())
                .with("sessionTimeout", request.sessionTimeoutMs())
                .with("subscription", isConsumer ? subscription(metadata) : DecodedRecord.plain(metadata))
                .with(
                        "assignment",
                        isConsumer ? assignment(member.assignment()) : DecodedRecord.plain(member.assignment()));
    }

    private static Object subscription(ByteString bytes) {
        return ConsumerProtocol.readMetadata(bytes, ClusterImage.EMPTY)
                .<Object>map(metadata -> Map.of("topics", List.copyOf(new TreeSet<>(metadata.topics()))))
                .orElseGet(() -> DecodedRecord.plain(bytes));
    }

    private static Object assignment(ByteString bytes) {
        var topics = new ArrayList<Object>();
        ConsumerProtocol.assignedByTopic(bytes)
                .forEach((topic, indexes) -> topics.add(new Data()
                        .with("topic", topic)
                        .with("partitions", indexes)
                        .toMap()));
        return Map.of("assignedPartitions", topics);
    }
}
