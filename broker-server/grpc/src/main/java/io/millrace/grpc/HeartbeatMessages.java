package io.millrace.grpc;

import io.millrace.common.Uuids;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.security.Caller;
import io.millrace.grpc.wire.PeerHeartbeat;
import io.millrace.grpc.wire.PeerStanding;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.v1.HeartbeatRequest;
import io.millrace.v1.HeartbeatResponse;
import io.millrace.v1.TopicPartitions;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;

/** The Heartbeat call, to and from the errand that carries it to the coordinator. */
final class HeartbeatMessages {
    private HeartbeatMessages() {}

    /** A heartbeat that says who sends it. */
    static PeerHeartbeat.Builder from(CallIdentity identity) {
        Caller reader = identity.permissions().limitedCaller();
        return PeerHeartbeat.newBuilder()
                .setClientHost(identity.host())
                .setReader(reader == null ? "" : reader.principal());
    }

    static PeerHeartbeat errand(HeartbeatRequest request, CallIdentity identity) {
        Statuses.require(request.getTopicsCount() > 0 || !request.getPattern().isEmpty(), "Set topics or pattern");
        Statuses.require(request.getRebalanceTimeoutMs() >= 0, "rebalance_timeout_ms cannot be negative");
        request.getTopicsList().forEach(name -> Statuses.valueOrThrow(TopicNames.check(name)));
        var heartbeat = from(identity)
                .setGroupId(request.getGroupId())
                .setMemberId(request.getMember().getMemberId())
                .setInstanceId(request.getMember().getInstanceId())
                .setEpoch(request.getMember().getEpoch())
                .setClientId(request.getClientId())
                .setRebalanceTimeoutMs(RequestFields.rebalanceTimeoutMs(request.getRebalanceTimeoutMs()))
                .addAllTopics(request.getTopicsList())
                .setPattern(request.getPattern())
                .setAssignor(request.getAssignor());
        for (TopicPartitions owned : request.getOwnedList()) {
            UUID topicId = RequestFields.topicId(owned.getTopicId());
            owned.getPartitionsList()
                    .forEach(index -> heartbeat.addOwned(PeerMessages.encode(new PartitionId(topicId, index))));
        }
        return heartbeat.build();
    }

    static HeartbeatResponse reply(PeerStanding standing, ClusterImage image) {
        var reply = HeartbeatResponse.newBuilder()
                .setEpoch(standing.getEpoch())
                .setIntervalMs(standing.getHeartbeatIntervalMs());
        var byTopic = new TreeMap<UUID, TreeSet<Integer>>();
        standing.getAssignmentList().stream()
                .map(PeerMessages::decode)
                .forEach(each -> byTopic.computeIfAbsent(each.topicId(), id -> new TreeSet<>())
                        .add(each.index()));
        byTopic.forEach((id, partitions) -> {
            Topic topic = image.topic(id);
            reply.addAssignmentBuilder()
                    .setTopicId(Uuids.format(id))
                    .setTopic(topic == null ? "" : topic.name())
                    .addAllPartitions(partitions);
        });
        return reply.build();
    }
}
