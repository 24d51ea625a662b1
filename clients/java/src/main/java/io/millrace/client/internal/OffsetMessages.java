package io.millrace.client.internal;

import io.millrace.client.GroupMembership;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.v1.CommitOffsetsRequest;
import io.millrace.v1.FetchOffsetsResponse;
import io.millrace.v1.GroupOffset;
import io.millrace.v1.PartitionName;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Converts group offsets and partition names to and from their protobuf messages. */
public final class OffsetMessages {
    private OffsetMessages() {}

    public static PartitionName nameOf(TopicPartition partition) {
        return PartitionName.newBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .build();
    }

    public static List<TopicPartition> partitionsOf(List<PartitionName> names) {
        return names.stream()
                .map(name -> new TopicPartition(name.getTopic(), name.getPartition()))
                .toList();
    }

    public static CommitOffsetsRequest.Builder commit(
            GroupMembership committer, Map<TopicPartition, OffsetAndMetadata> offsets) {
        CommitOffsetsRequest.Builder request = commit(committer.groupId(), offsets);
        if (!committer.memberId().isEmpty()) {
            request.getMemberBuilder()
                    .setMemberId(committer.memberId())
                    .setInstanceId(committer.instanceId())
                    .setEpoch(committer.epoch());
        }
        return request;
    }

    public static CommitOffsetsRequest.Builder commit(String groupId, Map<TopicPartition, OffsetAndMetadata> offsets) {
        var request = CommitOffsetsRequest.newBuilder().setGroupId(groupId);
        offsets.forEach((partition, next) -> {
            GroupOffset.Builder offset = request.addOffsetsBuilder()
                    .setTopic(partition.topic())
                    .setPartition(partition.partition())
                    .setOffset(next.offset())
                    .setMetadata(next.metadata());
            if (next.leaderEpoch() >= 0) {
                offset.setLeaderEpoch(next.leaderEpoch());
            }
        });
        return request;
    }

    /** Sorted. A Kafka client may commit a negative offset, which means none. */
    public static Map<TopicPartition, OffsetAndMetadata> committed(FetchOffsetsResponse reply) {
        var offsets = new TreeMap<TopicPartition, OffsetAndMetadata>();
        for (GroupOffset each : reply.getOffsetsList()) {
            if (each.getOffset() >= 0) {
                int epoch = each.hasLeaderEpoch() ? each.getLeaderEpoch() : OffsetAndMetadata.UNKNOWN_EPOCH;
                offsets.put(
                        new TopicPartition(each.getTopic(), each.getPartition()),
                        new OffsetAndMetadata(each.getOffset(), epoch, each.getMetadata()));
            }
        }
        return offsets;
    }
}
