package io.millrace.grpc.services;

import static java.util.Objects.requireNonNull;

import io.millrace.common.Outcome;
import io.millrace.core.admin.LogDirDescription;
import io.millrace.core.admin.OngoingReassignment;
import io.millrace.core.routing.v1.RefusalMessages;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionReassignment;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.DiskSpace;
import io.millrace.v1.LogDir;
import io.millrace.v1.PartitionResult;
import io.millrace.v1.Reassignment;
import io.millrace.v1.StoredReplica;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Encodes reassignments and log directories in the replica service's messages. Lists are sorted by partition. */
final class ReplicaMessages {
    private ReplicaMessages() {}

    static List<PartitionResult> results(Map<TopicPartition, ? extends Outcome<?>> outcomes) {
        return outcomes.entrySet().stream()
                .sorted(Map.Entry.comparingByKey())
                .map(each -> result(each.getKey(), each.getValue()))
                .toList();
    }

    static List<Reassignment> reassignments(List<OngoingReassignment> ongoing, Predicate<String> isChosenTopic) {
        return ongoing.stream()
                .filter(each -> isChosenTopic.test(each.name().topic()))
                .map(ReplicaMessages::reassignment)
                .sorted(Comparator.comparing(Reassignment::getTopic).thenComparingInt(Reassignment::getPartition))
                .toList();
    }

    static LogDir logDir(LogDirDescription directory, Predicate<String> isChosenTopic) {
        var description = LogDir.newBuilder()
                .setPath(directory.path().toAbsolutePath().toString())
                .setCordoned(directory.isCordoned())
                .setReplicaCount(directory.replicaCount());
        if (directory.space().isOk()) {
            DiskSpace space = directory.space().value();
            description.setTotalBytes(space.totalBytes()).setUsableBytes(space.usableBytes());
        }
        directory.replicas().stream()
                .filter(replica -> isChosenTopic.test(replica.name().topic()))
                .forEach(replica -> description.addReplicas(StoredReplica.newBuilder()
                        .setTopic(replica.name().topic())
                        .setPartition(replica.name().partition())
                        .setSizeBytes(replica.sizeBytes())
                        .setFuture(replica.isFuture())
                        .setOffsetLag(replica.offsetLag())));
        return description.build();
    }

    private static PartitionResult result(TopicPartition name, Outcome<?> outcome) {
        var result = PartitionResult.newBuilder().setTopic(name.topic()).setPartition(name.partition());
        return (outcome.isOk() ? result : result.setRefusal(RefusalMessages.of(outcome))).build();
    }

    private static Reassignment reassignment(OngoingReassignment ongoing) {
        Partition partition = ongoing.partition();
        PartitionReassignment.Cause cause =
                requireNonNull(partition.reassignment()).cause();
        return Reassignment.newBuilder()
                .setTopic(ongoing.name().topic())
                .setPartition(ongoing.name().partition())
                .addAllReplicas(partition.replicas())
                .addAllAddingReplicas(partition.adding())
                .addAllRemovingReplicas(partition.removing())
                .setAutomatic(cause.isAutomatic())
                .setCause(cause.description())
                .build();
    }
}
