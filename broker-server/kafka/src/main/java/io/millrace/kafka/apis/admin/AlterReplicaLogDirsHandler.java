package io.millrace.kafka.apis.admin;

import static io.millrace.metadata.access.AclOperation.ALTER;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.logdirs.DirectoryUsage;
import io.millrace.core.logdirs.LogDirUsage;
import io.millrace.kafka.messages.AlterReplicaLogDirsRequest;
import io.millrace.kafka.messages.AlterReplicaLogDirsResponse;
import io.millrace.kafka.messages.AlterReplicaLogDirsResponse.AlterReplicaLogDirPartitionResult;
import io.millrace.kafka.messages.AlterReplicaLogDirsResponse.AlterReplicaLogDirTopicResult;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.storage.TopicPartition;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Moves nothing, and grants only what is so already: the rollback plans of Kafka's tool name every directory. */
public final class AlterReplicaLogDirsHandler implements ApiHandler<AlterReplicaLogDirsRequest> {
    private record RequestedDir(TopicPartition replica, String directory) {}

    private final LogDirUsage logDirUsage;

    public AlterReplicaLogDirsHandler(LogDirUsage logDirUsage) {
        this.logDirUsage = logDirUsage;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(AlterReplicaLogDirsRequest request, RequestContext context) {
        Outcome<Done> allowed = context.permissions().onCluster(ALTER);
        return allowed.isOk()
                ? logDirUsage
                        .describe()
                        .thenApply(directories -> KafkaResponse.of(answer(request, judgeBy(directories))))
                : KafkaResponse.now(answer(request, requestedDir -> allowed.error()));
    }

    private static Function<RequestedDir, ErrorCode> judgeBy(List<DirectoryUsage> directories) {
        var paths = new HashSet<String>();
        var homes = new HashMap<TopicPartition, String>();
        for (DirectoryUsage directory : directories) {
            String path = directory.path().toAbsolutePath().toString();
            paths.add(path);
            directory.replicas().forEach(replica -> homes.put(replica.name(), path));
        }
        return requestedDir ->
                verdict(requestedDir, paths.contains(requestedDir.directory()), homes.get(requestedDir.replica()));
    }

    private static AlterReplicaLogDirsResponse answer(
            AlterReplicaLogDirsRequest request, Function<RequestedDir, ErrorCode> judge) {
        return new AlterReplicaLogDirsResponse()
                .results(ByTopic.items(
                        wishes(request),
                        requestedDir -> requestedDir.replica().topic(),
                        (topic, wishes) -> new AlterReplicaLogDirTopicResult()
                                .topicName(topic)
                                .partitions(wishes.stream()
                                        .map(requestedDir -> new AlterReplicaLogDirPartitionResult()
                                                .partitionIndex(
                                                        requestedDir.replica().partition())
                                                .errorCode(judge.apply(requestedDir)
                                                        .kafkaCode()))
                                        .toList())));
    }

    private static Stream<RequestedDir> wishes(AlterReplicaLogDirsRequest request) {
        return request.dirs().stream()
                .flatMap(directory -> directory.topics().stream()
                        .flatMap(topic -> topic.partitions().stream()
                                .map(index ->
                                        new RequestedDir(new TopicPartition(topic.name(), index), directory.path()))));
    }

    private static ErrorCode verdict(RequestedDir requestedDir, boolean isKnownDirectory, @Nullable String home) {
        if (!isKnownDirectory) {
            return ErrorCode.LOG_DIR_NOT_FOUND;
        }
        if (home == null) {
            // Kafka's tool asks again until the reassignment has made the replica.
            return ErrorCode.REPLICA_NOT_AVAILABLE;
        }
        return home.equals(requestedDir.directory()) ? ErrorCode.NONE : ErrorCode.POLICY_VIOLATION;
    }
}
