package io.millrace.grpc;

import static java.util.Objects.requireNonNull;

import io.millrace.core.BalancePlan;
import io.millrace.core.BrokerCore;
import io.millrace.core.Vitals;
import io.millrace.core.operations.Absence;
import io.millrace.core.operations.Attendance;
import io.millrace.core.operations.BrokerShare;
import io.millrace.core.operations.CoordinatorUsage;
import io.millrace.core.operations.PartitionSample;
import io.millrace.core.operations.ScrubStatus;
import io.millrace.core.operations.SingleReplicas;
import io.millrace.core.security.Rights;
import io.millrace.metadata.image.Broker;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Move;
import io.millrace.metadata.image.Partition;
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

    static DescribeBalanceResponse balance(BalancePlan plan, ClusterImage image, Rights rights) {
        PartitionSample moving = PartitionSample.of(image, partition -> partition.move() != null);
        var reply = DescribeBalanceResponse.newBuilder()
                .setEnabled(plan.enabled())
                .setEvening(plan.evening())
                .setPlannedTotal(plan.moves().size())
                .setPartial(plan.partial())
                .setUnderWayTotal(moving.count())
                .addAllHolds(plan.holdsNaming(rights::seesTopic));
        plan.moves().stream()
                .filter(step -> rights.seesTopic(step.partition().topic()))
                .limit(PartitionSample.MAX_LISTED)
                .forEach(step -> reply.addPlanned(
                        move(step.partition().topic(), step.partition().partition(), step.move())
                                .setBytes(step.bytes())));
        moving.firstOf(rights::seesTopic)
                .forEach(each -> reply.addUnderWay(move(
                        each.topic(),
                        each.index(),
                        requireNonNull(each.partition().move()))));
        BrokerShare.of(image).forEach(each -> reply.addBrokers(share(each)));
        return reply.build();
    }

    static io.millrace.v1.BrokerShare share(BrokerShare share) {
        Broker broker = share.broker();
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

    static CheckStopResponse verdict(Absence.Verdict verdict, Rights rights) {
        var reply = CheckStopResponse.newBuilder()
                .setSafe(verdict.isSafe())
                .setPartitions(sample(verdict.partitions(), rights));
        if (verdict.quorumObjection() != null) {
            reply.setQuorumObjection(verdict.quorumObjection());
        }
        return reply.build();
    }

    static io.millrace.v1.PartitionSample sample(PartitionSample sample, Rights rights) {
        var message = io.millrace.v1.PartitionSample.newBuilder()
                .setCount(sample.count())
                .addAllMissingBrokerIds(sample.missingBrokers());
        for (PartitionSample.Named each : sample.firstOf(rights::seesTopic)) {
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

    static void addSingleReplicas(DescribeHealthResponse.Builder reply, List<SingleReplicas> topics, Rights rights) {
        reply.setSingleReplicaTopicCount(topics.size());
        topics.stream()
                .filter(each -> rights.seesTopic(each.topic()))
                .limit(PartitionSample.MAX_LISTED)
                .forEach(each -> reply.addSingleReplicaTopicsBuilder()
                        .setTopic(each.topic())
                        .setPartitionCount(each.partitions())
                        .setAdvisedReplicationFactor(each.advisedFactor()));
    }

    static List<VoterHealth> voters(Attendance attendance) {
        return attendance.voters().stream()
                .map(voter -> VoterHealth.newBuilder()
                        .setId(voter.id())
                        .setAddress(String.valueOf(voter.address()))
                        .setSilent(attendance.isSilent(voter.id()))
                        .setEntriesBehind(attendance.entriesBehind(voter))
                        .build())
                .toList();
    }

    static DescribeNodeResponse node(BrokerCore core, Vitals vitals, Rights rights) {
        var reply = DescribeNodeResponse.newBuilder()
                .setNodeId(core.nodeId())
                .setClusterId(core.clusterId())
                .setStarted(core.hasStarted())
                .setIntegrity(integrity(ScrubStatus.of(core), rights))
                .setMaxDiskPercent(vitals.maxDiskPercent());
        vitals.disks().forEach((directory, space) -> {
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
        Vitals.OpenFiles files = vitals.openFiles();
        if (files != null) {
            reply.setOpenFiles(files.count()).setMaxOpenFiles(files.limit());
        }
        return reply.build();
    }

    private static LogIntegrity integrity(ScrubStatus scrub, Rights rights) {
        var message = LogIntegrity.newBuilder()
                .setScrubOverdue(scrub.isOverdue())
                .setDamagedBatches(scrub.damagedBatches())
                .setLostOffsets(scrub.lostOffsets())
                .setDamagedReplicaCount(scrub.damagedReplicas().size());
        if (scrub.lastScrubEndMs() >= 0) {
            message.setLastScrubEndMs(scrub.lastScrubEndMs());
        }
        scrub.damagedReplicas().stream()
                .filter(name -> rights.seesTopic(name.topic()))
                .limit(PartitionSample.MAX_LISTED)
                .forEach(name -> message.addDamagedReplicas(name.topic() + "-" + name.partition()));
        return message.build();
    }

    private static ReplicaMove.Builder move(String topic, int partition, Move move) {
        return ReplicaMove.newBuilder()
                .setTopic(topic)
                .setPartition(partition)
                .addAllFrom(move.origin())
                .addAllTo(move.target())
                .setReason(move.cause().inWords());
    }
}
