package io.millrace.kafka.apis.admin;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.LogDirAdmin;
import io.millrace.core.admin.LogDirAdmin.ReplicaDirectory;
import io.millrace.core.admin.LogDirDescription;
import io.millrace.core.admin.LogDirDescription.ReplicaSize;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.AlterReplicaLogDirsRequest;
import io.millrace.kafka.messages.AlterReplicaLogDirsResponse;
import io.millrace.kafka.messages.AlterReplicaLogDirsResponse.AlterReplicaLogDirPartitionResult;
import io.millrace.kafka.messages.AlterReplicaLogDirsResponse.AlterReplicaLogDirTopicResult;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.DescribeLogDirsRequest;
import io.millrace.kafka.messages.DescribeLogDirsResponse;
import io.millrace.kafka.messages.DescribeLogDirsResponse.DescribeLogDirsPartition;
import io.millrace.kafka.messages.DescribeLogDirsResponse.DescribeLogDirsResult;
import io.millrace.kafka.messages.DescribeLogDirsResponse.DescribeLogDirsTopic;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.DiskSpace;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/** DescribeLogDirs and AlterReplicaLogDirs (KIP-113). */
public final class LogDirHandlers {
    private final LogDirAdmin admin;

    public LogDirHandlers(LogDirAdmin admin) {
        this.admin = admin;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.DESCRIBE_LOG_DIRS, DescribeLogDirsRequest::read, this::describeAll);
        table.serve(ApiKey.ALTER_REPLICA_LOG_DIRS, AlterReplicaLogDirsRequest::read, this::alter);
    }

    private CompletableFuture<KafkaResponse> describeAll(DescribeLogDirsRequest request, RequestContext context) {
        Predicate<TopicPartition> isWanted = wanted(request);
        return admin.describe(context.permissions())
                .thenApply(directories -> KafkaResponse.of(new DescribeLogDirsResponse()
                        .errorCode(directories.error().kafkaCode())
                        .results(directories.orElse(List.of()).stream()
                                .map(directory -> describe(directory, isWanted))
                                .toList())));
    }

    private CompletableFuture<KafkaResponse> alter(AlterReplicaLogDirsRequest request, RequestContext context) {
        List<ReplicaDirectory> wanted = request.dirs().stream()
                .flatMap(directory -> directory.topics().stream()
                        .flatMap(topic -> topic.partitions().stream()
                                .map(index -> new ReplicaDirectory(
                                        new TopicPartition(topic.name(), index), directory.path()))))
                .toList();
        return admin.alter(context.permissions(), wanted)
                .thenApply(outcome -> KafkaResponse.of(new AlterReplicaLogDirsResponse()
                        .results(ByTopic.items(
                                wanted.stream(),
                                each -> each.replica().topic(),
                                (topic, replicas) -> new AlterReplicaLogDirTopicResult()
                                        .topicName(topic)
                                        .partitions(replicas.stream()
                                                .map(each -> result(each, outcome))
                                                .toList())))));
    }

    private static AlterReplicaLogDirPartitionResult result(
            ReplicaDirectory wanted, Outcome<Map<ReplicaDirectory, Outcome<Done>>> outcome) {
        ErrorCode error =
                outcome.flatMap(results -> requireNonNull(results.get(wanted))).error();
        return new AlterReplicaLogDirPartitionResult()
                .partitionIndex(wanted.replica().partition())
                .errorCode(error.kafkaCode());
    }

    private static Predicate<TopicPartition> wanted(DescribeLogDirsRequest request) {
        var topics = request.topics();
        if (topics == null) {
            return name -> true;
        }
        return topics.stream()
                .flatMap(topic -> topic.partitions().stream().map(index -> new TopicPartition(topic.topic(), index)))
                .collect(toSet())::contains;
    }

    private static DescribeLogDirsResult describe(LogDirDescription directory, Predicate<TopicPartition> isWanted) {
        var result = new DescribeLogDirsResult()
                .logDir(directory.path().toAbsolutePath().toString())
                .errorCode(directory.space().error().kafkaCode());
        if (!directory.space().isOk()) {
            return result;
        }
        DiskSpace space = directory.space().value();
        return result.totalBytes(space.totalBytes())
                .usableBytes(space.usableBytes())
                .isCordoned(directory.isCordoned())
                .topics(ByTopic.items(
                        directory.replicas().stream().filter(replica -> isWanted.test(replica.name())),
                        replica -> replica.name().topic(),
                        (topic, replicas) -> new DescribeLogDirsTopic()
                                .name(topic)
                                .partitions(replicas.stream()
                                        .map(LogDirHandlers::describe)
                                        .toList())));
    }

    private static DescribeLogDirsPartition describe(ReplicaSize replica) {
        return new DescribeLogDirsPartition()
                .partitionIndex(replica.name().partition())
                .partitionSize(replica.sizeBytes())
                .offsetLag(replica.offsetLag())
                .isFutureKey(replica.isFuture());
    }
}
