package io.millrace.core.groups.classic;

import com.google.protobuf.ByteString;
import io.millrace.core.coordinator.DecodedRecord;
import io.millrace.core.coordinator.DecodedRecord.Data;
import io.millrace.core.groups.common.GroupSummary;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;

/** Shows a classic group's record to tools, with the field names of Kafka's GroupMetadataValue. */
final class ClassicRecordDecoder {
    private ClassicRecordDecoder() {}

    static Data decode(byte[] value) {
        ClassicGroupSnapshot group = ClassicRecords.read(value);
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
                                .map(member -> member(member, generation).toMap())
                                .toList());
    }

    private static Data member(ClassicGroupSnapshot.Member member, Generation generation) {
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
        return ConsumerProtocol.readTopics(bytes)
                .<Object>map(topics -> Map.of("topics", List.copyOf(new TreeSet<>(topics))))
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
