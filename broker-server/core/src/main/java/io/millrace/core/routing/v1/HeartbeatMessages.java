package io.millrace.core.routing.v1;

import io.millrace.common.Uuids;
import io.millrace.core.call.RefusedException;
import io.millrace.core.groups.consumer.HeartbeatResult;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.peer.PeerMessages;
import io.millrace.core.peer.proto.PeerHeartbeat;
import io.millrace.core.peer.proto.PeerStanding;
import io.millrace.core.security.Caller;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.v1.HeartbeatRequest;
import io.millrace.v1.HeartbeatResponse;
import io.millrace.v1.TopicPartitions;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;

/** The Heartbeat call, to and from the PeerHeartbeat that carries it to the coordinator. */
public final class HeartbeatMessages {
    private HeartbeatMessages() {}

    /** Starts a heartbeat with the client's host, and the principal whose ACLs limit a pattern subscription. */
    public static PeerHeartbeat.Builder from(Permissions permissions) {
        Caller reader = permissions.limitedCaller();
        // Kafka's tools show a host with a leading slash.
        return PeerHeartbeat.newBuilder()
                .setClientHost("/" + permissions.caller().host())
                .setReader(reader == null ? "" : reader.principal());
    }

    static PeerHeartbeat forCoordinator(HeartbeatRequest request, Permissions permissions) {
        RefusedException.require(
                request.getTopicsCount() > 0 || !request.getPattern().isEmpty(), "Set topics or pattern");
        RefusedException.require(request.getRebalanceTimeoutMs() >= 0, "rebalance_timeout_ms cannot be negative");
        request.getTopicsList().forEach(name -> RefusedException.valueOrThrow(TopicNames.check(name)));
        var heartbeat = from(permissions)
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

    static HeartbeatResponse response(PeerStanding standing, ClusterImage image) {
        var response = HeartbeatResponse.newBuilder()
                .setEpoch(standing.getEpoch())
                .setIntervalMs(standing.getHeartbeatIntervalMs());
        var byTopic = new TreeMap<UUID, TreeSet<Integer>>();
        standing.getAssignmentList().stream()
                .map(PeerMessages::decode)
                .forEach(each -> byTopic.computeIfAbsent(each.topicId(), id -> new TreeSet<>())
                        .add(each.index()));
        byTopic.forEach((id, partitions) -> {
            Topic topic = image.topic(id);
            response.addAssignmentBuilder()
                    .setTopicId(Uuids.format(id))
                    .setTopic(topic == null ? "" : topic.name())
                    .addAllPartitions(partitions);
        });
        return response.build();
    }

    public static PeerStanding standing(HeartbeatResult result) {
        var encoded =
                PeerStanding.newBuilder().setEpoch(result.epoch()).setHeartbeatIntervalMs(result.heartbeatIntervalMs());
        if (result.assignment() != null) {
            result.assignment().forEach(partition -> encoded.addAssignment(PeerMessages.encode(partition)));
        }
        return encoded.build();
    }
}
