package io.millrace.grpc.services;

import io.millrace.common.Address;
import io.millrace.common.Uuids;
import io.millrace.core.admin.QuorumStatus;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.settings.TopicConfig;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.Topic;
import io.millrace.v1.BrokerDescription;
import io.millrace.v1.DescribeClusterResponse;
import io.millrace.v1.DescribeQuorumResponse;
import io.millrace.v1.PartitionDescription;
import io.millrace.v1.QuorumMember;
import io.millrace.v1.TopicDescription;
import io.millrace.v1.TopicListing;
import java.util.Comparator;
import java.util.List;
import java.util.TreeMap;

/** Encodes topics, brokers and the quorum in the admin service's messages. */
final class ClusterMessages {
    private ClusterMessages() {}

    static TopicListing listing(Topic topic) {
        return TopicListing.newBuilder()
                .setName(topic.name())
                .setTopicId(Uuids.format(topic.id()))
                .setInternal(TopicNames.isReserved(topic.name()))
                .setPartitionCount(topic.partitionCount())
                .build();
    }

    static TopicDescription topic(
            Topic topic, TopicConfig config, List<ConfigEntry> visibleConfigs, ClusterImage image) {
        var description = TopicDescription.newBuilder()
                .setName(topic.name())
                .setTopicId(Uuids.format(topic.id()))
                .setInternal(TopicNames.isReserved(topic.name()))
                .setMinInsyncReplicas(config.minInsyncReplicas())
                .setMaxMessageBytes(config.batchRules().maxBatchBytes());
        for (Partition partition : topic.partitions()) {
            description.addPartitions(partition(description.getPartitionsCount(), partition, image));
        }
        visibleConfigs.stream()
                .filter(entry -> entry.source() != ConfigEntry.Source.DEFAULT)
                .sorted(Comparator.comparing(ConfigEntry::name))
                .forEach(entry ->
                        description.addConfigs(ConfigMessages.value(entry.name(), entry.value(), entry.source())));
        return description.build();
    }

    static DescribeClusterResponse cluster(MetadataCache metadata, ClusterImage image, String listenerName) {
        var response = DescribeClusterResponse.newBuilder()
                .setClusterId(metadata.clusterId())
                .setAnsweringBrokerId(metadata.nodeId())
                .setControllerEpoch(image.controllerEpoch());
        for (RegisteredBroker broker : image.brokers()) {
            Address address = broker.endpoint(listenerName);
            if (address != null) {
                response.addBrokers(broker(broker, address));
            }
        }
        return response.build();
    }

    private static BrokerDescription broker(RegisteredBroker broker, Address address) {
        var description = BrokerDescription.newBuilder()
                .setId(broker.id())
                .setHost(address.host())
                .setPort(address.port())
                .setFenced(!broker.isActive());
        new TreeMap<>(broker.registration().endpoints())
                .forEach((name, each) -> description.addEndpoints(name + "://" + each));
        if (broker.rack() != null) {
            description.setRack(broker.rack());
        }
        return description.build();
    }

    static DescribeQuorumResponse quorum(QuorumStatus status, String controllerListener) {
        return DescribeQuorumResponse.newBuilder()
                .setLeaderId(status.leaderId())
                .setLeaderEpoch(status.leaderEpoch())
                .setHighWatermark(status.highWatermark())
                .addAllVoters(members(status.voters(), controllerListener))
                .addAllObservers(members(status.observers(), controllerListener))
                .build();
    }

    private static List<QuorumMember> members(List<QuorumStatus.Member> members, String controllerListener) {
        return members.stream()
                .sorted(Comparator.comparingInt(QuorumStatus.Member::id))
                .map(each -> member(each, controllerListener))
                .toList();
    }

    private static QuorumMember member(QuorumStatus.Member member, String controllerListener) {
        var description = QuorumMember.newBuilder().setId(member.id()).setLogEndOffset(member.endOffset());
        if (member.silentMs() >= 0) {
            description.setSilentMs(member.silentMs());
        }
        if (member.directoryId() != null) {
            description.setDirectoryId(Uuids.format(member.directoryId()));
        }
        if (member.address() != null) {
            description.setEndpoint(controllerListener + "://" + member.address());
        }
        return description.build();
    }

    private static PartitionDescription partition(int index, Partition partition, ClusterImage image) {
        var description = PartitionDescription.newBuilder()
                .setPartition(index)
                .setLeaderEpoch(partition.leaderEpoch())
                .addAllReplicas(partition.replicas())
                .addAllInSyncReplicas(partition.isr())
                .addAllEligibleReplicas(partition.elr())
                .addAllAddingReplicas(partition.adding())
                .addAllRemovingReplicas(partition.removing());
        partition.replicas().stream().filter(id -> !image.isActive(id)).forEach(description::addOfflineReplicas);
        if (partition.hasLeader()) {
            description.setLeaderId(partition.leader());
        } else if (partition.isr().isEmpty() && partition.elr().isEmpty()) {
            description.addAllAwaitedReplicas(partition.lastKnownElr());
        }
        return description.build();
    }
}
