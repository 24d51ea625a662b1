package io.millrace.grpc.services;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Address;
import io.millrace.core.admin.BalancePlan;
import io.millrace.core.health.BalanceStatus;
import io.millrace.core.health.BrokerReplicaCounts;
import io.millrace.core.health.HealthReport;
import io.millrace.core.health.LiveNodes;
import io.millrace.core.health.NodeHealth;
import io.millrace.core.health.PartitionSample;
import io.millrace.core.health.SafeToStopCheck;
import io.millrace.core.health.ScrubStatus;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.stats.NodeResources;
import io.millrace.metadata.features.NodeRelease;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.v1.BrokerHealth;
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

/** Encodes core's balancer plans and health reports in the operations service's messages. */
final class OperationsMessages {
    private OperationsMessages() {}

    static DescribeBalanceResponse balance(BalanceStatus status) {
        BalancePlan plan = status.plan();
        var response = DescribeBalanceResponse.newBuilder()
                .setEnabled(plan.enabled())
                .setEvening(plan.rebalancing())
                .setPlannedTotal(plan.stepCount())
                .setPartial(plan.partial())
                .setUnderWayTotal(status.reassigning().count())
                .addAllHolds(plan.holds());
        plan.steps().stream()
                .limit(PartitionSample.MAX_LISTED)
                .forEach(step -> response.addPlanned(
                        move(step.partition().topic(), step.partition().partition(), step.reassignment())
                                .setBytes(step.bytes())));
        status.reassigning()
                .first()
                .forEach(each -> response.addUnderWay(move(
                        each.topic(),
                        each.index(),
                        requireNonNull(each.partition().reassignment()))));
        status.brokers().forEach(each -> response.addBrokers(share(each)));
        return response.build();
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

    static CheckStopResponse verdict(SafeToStopCheck.Verdict verdict) {
        var response =
                CheckStopResponse.newBuilder().setSafe(verdict.isSafe()).setPartitions(sample(verdict.partitions()));
        if (verdict.quorumObjection() != null) {
            response.setQuorumObjection(verdict.quorumObjection());
        }
        return response.build();
    }

    private static io.millrace.v1.PartitionSample sample(PartitionSample sample) {
        var message = io.millrace.v1.PartitionSample.newBuilder()
                .setCount(sample.count())
                .addAllMissingBrokerIds(sample.missingBrokers());
        for (PartitionSample.Named each : sample.first()) {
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

    static DescribeHealthResponse health(HealthReport report, String listenerName) {
        var response = DescribeHealthResponse.newBuilder()
                .setOffline(sample(report.partitions().offline()))
                .setUnderMinIsr(sample(report.partitions().underMinIsr()))
                .setUnderReplicated(sample(report.partitions().underReplicated()))
                .addAllHolds(report.holds())
                .setSingleReplicaTopicCount(report.unreplicatedTopicCount());
        if (report.liveness().isOk()) {
            response.addAllVoters(voters(report.liveness().value()));
        } else {
            response.setQuorumFailure(report.liveness().message());
        }
        report.unreplicatedTopics()
                .forEach(each -> response.addSingleReplicaTopicsBuilder()
                        .setTopic(each.topic())
                        .setPartitionCount(each.partitions())
                        .setAdvisedReplicationFactor(each.advisedFactor()));
        for (BrokerReplicaCounts counts : report.brokers()) {
            BrokerHealth.Builder broker = response.addBrokersBuilder().setShare(share(counts));
            Address address = counts.broker().endpoint(listenerName);
            if (address != null) {
                broker.setAddress(address.toString());
            }
            String peerFailure = report.peerFailures().get(counts.broker().id());
            if (peerFailure != null) {
                broker.setPeerFailure(peerFailure);
            }
        }
        return response.build();
    }

    private static List<VoterHealth> voters(LiveNodes liveNodes) {
        return liveNodes.voters().stream()
                .map(voter -> VoterHealth.newBuilder()
                        .setId(voter.id())
                        .setAddress(String.valueOf(voter.address()))
                        .setSilent(liveNodes.isSilent(voter.id()))
                        .setEntriesBehind(liveNodes.entriesBehind(voter))
                        .build())
                .toList();
    }

    static DescribeNodeResponse node(MetadataCache metadata, NodeHealth health) {
        NodeResources resources = health.resources();
        var response = DescribeNodeResponse.newBuilder()
                .setNodeId(metadata.nodeId())
                .setClusterId(metadata.clusterId())
                .setStarted(metadata.hasStarted())
                .setClusterFeatureLevel(metadata.image().features().level())
                .setRelease(FeatureService.release(NodeRelease.CURRENT))
                .setIntegrity(integrity(health))
                .setMaxDiskPercent(resources.maxDiskPercent());
        resources.disks().forEach((directory, space) -> {
            DiskSpace.Builder disk = response.addDisksBuilder().setDirectory(directory.toString());
            if (space.isOk()) {
                disk.setUsedBytes(space.value().usedBytes())
                        .setUsableBytes(space.value().usableBytes());
            } else {
                disk.setFailure(space.message());
            }
        });
        health.coordinators()
                .forEach(each -> response.addCoordinatorsBuilder()
                        .setCoordinator(each.coordinator())
                        .setUsedBytes(each.usedBytes())
                        .setLimitBytes(each.limitBytes()));
        health.shareProblems()
                .forEach(each -> response.addShareProblemsBuilder()
                        .setGroupId(each.groupId())
                        .setTopic(each.partition().topic())
                        .setPartition(each.partition().partition())
                        .setProblem(each.problem()));
        if (health.store().isInUse()) {
            response.setStore(StoreService.descriptionOf(health.store()));
        }
        NodeResources.OpenFiles files = resources.openFiles();
        if (files != null) {
            response.setOpenFiles(files.count()).setMaxOpenFiles(files.limit());
        }
        return response.build();
    }

    private static LogIntegrity integrity(NodeHealth health) {
        ScrubStatus scrub = health.scrub();
        var message = LogIntegrity.newBuilder()
                .setScrubOverdue(scrub.isOverdue())
                .setDamagedBatches(scrub.damagedBatches())
                .setLostOffsets(scrub.lostOffsets())
                .setDamagedReplicaCount(scrub.damagedReplicas());
        if (scrub.lastScrubEndMs() >= 0) {
            message.setLastScrubEndMs(scrub.lastScrubEndMs());
        }
        health.damagedReplicas().forEach(name -> message.addDamagedReplicas(name.topic() + "-" + name.partition()));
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
