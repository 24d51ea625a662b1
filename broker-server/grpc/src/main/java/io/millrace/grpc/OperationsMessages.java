package io.millrace.grpc;

import static java.util.Objects.requireNonNull;

import io.millrace.core.BrokerServer;
import io.millrace.core.admin.BalancePlan;
import io.millrace.core.health.BrokerReplicaCounts;
import io.millrace.core.health.CoordinatorUsage;
import io.millrace.core.health.LiveNodes;
import io.millrace.core.health.PartitionSample;
import io.millrace.core.health.SafeToStopCheck;
import io.millrace.core.health.ScrubStatus;
import io.millrace.core.health.UnreplicatedTopic;
import io.millrace.core.security.Permissions;
import io.millrace.core.stats.NodeResources;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.v1.CheckStopResponse;
import io.millrace.v1.DescribeBalanceResponse;
import io.millrace.v1.DescribeHealthResponse;
import io.millrace.v1.DescribeNodeResponse;
import io.millrace.v1.DiskSpace;
import io.millrace.v1.LogIntegrity;
import io.millrace.v1.PartitionStanding;
import io.millrace.v1.ReplicaMove;
import io.millrace.v1.VoterHealth;
import java.util.List;

/** The core's plans and verdicts, in the operations service's messages. Hidden topics are counted, and not named. */
final class OperationsMessages {
    private OperationsMessages() {}

    static DescribeBalanceResponse balance(BalancePlan plan, ClusterImage image, Permissions permissions) {
        PartitionSample moving = PartitionSample.of(image, partition -> partition.reassignment() != null);
        var reply = DescribeBalanceResponse.newBuilder()
                .setEnabled(plan.enabled())
                .setEvening(plan.rebalancing())
                .setPlannedTotal(plan.moves().size())
                .setPartial(plan.partial())
                .setUnderWayTotal(moving.count())
                .addAllHolds(plan.visibleHolds(permissions::seesTopic));
        plan.moves().stream()
                .filter(step -> permissions.seesTopic(step.partition().topic()))
                .limit(PartitionSample.MAX_LISTED)
                .forEach(step -> reply.addPlanned(
                        move(step.partition().topic(), step.partition().partition(), step.reassignment())
                                .setBytes(step.bytes())));
        moving.firstOf(permissions::seesTopic)
                .forEach(each -> reply.addUnderWay(move(
                        each.topic(),
                        each.index(),
                        requireNonNull(each.partition().reassignment()))));
        BrokerReplicaCounts.of(image).forEach(each -> reply.addBrokers(share(each)));
        return reply.build();
    }

    static io.millrace.v1.BrokerShare share(BrokerReplicaCounts share) {
        RegisteredBroker broker = share.broker();
        var message = io.millrace.v1.BrokerShare.newBuilder()
                .setId(broker.id())
                .setFenced(!broker.isActive())
                .setDraining(broker.draining())
                .setReplicaCount(share.replicas())
                .setLeaderCount(share.leaders());
        if (broker.rack() != null) {
            message.setRack(broker.rack());
        }
        return message.build();
    }

    static CheckStopResponse verdict(SafeToStopCheck.Verdict verdict, Permissions permissions) {
        var reply = CheckStopResponse.newBuilder()
                .setSafe(verdict.isSafe())
                .setPartitions(sample(verdict.partitions(), permissions));
        if (verdict.quorumObjection() != null) {
            reply.setQuorumObjection(verdict.quorumObjection());
        }
        return reply.build();
    }

    static io.millrace.v1.PartitionSample sample(PartitionSample sample, Permissions permissions) {
        var message = io.millrace.v1.PartitionSample.newBuilder()
                .setCount(sample.count())
                .addAllMissingBrokerIds(sample.missingBrokers());
        for (PartitionSample.Named each : sample.firstOf(permissions::seesTopic)) {
            Partition partition = each.partition();
            message.addFirst(PartitionStanding.newBuilder()
                    .setTopic(each.topic())
                    .setPartition(each.index())
                    .addAllReplicas(partition.replicas())
                    .addAllInSyncReplicas(partition.isr())
                    .setMinInsyncReplicas(partition.minIsr()));
        }
        return message.build();
    }

    static void addSingleReplicas(
            DescribeHealthResponse.Builder reply, List<UnreplicatedTopic> topics, Permissions permissions) {
        reply.setSingleReplicaTopicCount(topics.size());
        topics.stream()
                .filter(each -> permissions.seesTopic(each.topic()))
                .limit(PartitionSample.MAX_LISTED)
                .forEach(each -> reply.addSingleReplicaTopicsBuilder()
                        .setTopic(each.topic())
                        .setPartitionCount(each.partitions())
                        .setAdvisedReplicationFactor(each.advisedFactor()));
    }

    static List<VoterHealth> voters(LiveNodes liveNodes) {
        return liveNodes.voters().stream()
                .map(voter -> VoterHealth.newBuilder()
                        .setId(voter.id())
                        .setAddress(String.valueOf(voter.address()))
                        .setSilent(liveNodes.isSilent(voter.id()))
                        .setEntriesBehind(liveNodes.entriesBehind(voter))
                        .build())
                .toList();
    }

    static DescribeNodeResponse node(BrokerServer core, NodeResources resources, Permissions permissions) {
        var reply = DescribeNodeResponse.newBuilder()
                .setNodeId(core.nodeId())
                .setClusterId(core.clusterId())
                .setStarted(core.hasStarted())
                .setIntegrity(integrity(ScrubStatus.of(core), permissions))
                .setMaxDiskPercent(resources.maxDiskPercent());
        resources.disks().forEach((directory, space) -> {
            DiskSpace.Builder disk = reply.addDisksBuilder().setDirectory(directory.toString());
            if (space.isOk()) {
                disk.setUsedBytes(space.value().usedBytes())
                        .setUsableBytes(space.value().usableBytes());
            } else {
                disk.setFailure(space.message());
            }
        });
        CoordinatorUsage.of(core)
                .forEach(each -> reply.addCoordinatorsBuilder()
                        .setCoordinator(each.coordinator())
                        .setUsedBytes(each.usedBytes())
                        .setLimitBytes(each.limitBytes()));
        NodeResources.OpenFiles files = resources.openFiles();
        if (files != null) {
            reply.setOpenFiles(files.count()).setMaxOpenFiles(files.limit());
        }
        return reply.build();
    }

    private static LogIntegrity integrity(ScrubStatus scrub, Permissions permissions) {
        var message = LogIntegrity.newBuilder()
                .setScrubOverdue(scrub.isOverdue())
                .setDamagedBatches(scrub.damagedBatches())
                .setLostOffsets(scrub.lostOffsets())
                .setDamagedReplicaCount(scrub.damagedReplicas().size());
        if (scrub.lastScrubEndMs() >= 0) {
            message.setLastScrubEndMs(scrub.lastScrubEndMs());
        }
        scrub.damagedReplicas().stream()
                .filter(name -> permissions.seesTopic(name.topic()))
                .limit(PartitionSample.MAX_LISTED)
                .forEach(name -> message.addDamagedReplicas(name.topic() + "-" + name.partition()));
        return message.build();
    }

    private static ReplicaMove.Builder move(String topic, int partition, PartitionReassignment reassignment) {
        return ReplicaMove.newBuilder()
                .setTopic(topic)
                .setPartition(partition)
                .addAllFrom(reassignment.origin())
                .addAllTo(reassignment.target())
                .setReason(reassignment.cause().description());
    }
}
