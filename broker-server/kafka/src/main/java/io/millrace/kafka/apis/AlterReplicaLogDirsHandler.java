package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.ALTER;

import io.millrace.core.DirectoryUsage;
import io.millrace.core.Storage;
import io.millrace.core.coordinator.Done;
import io.millrace.kafka.messages.AlterReplicaLogDirsRequest;
import io.millrace.kafka.messages.AlterReplicaLogDirsResponse;
import io.millrace.kafka.messages.AlterReplicaLogDirsResponse.AlterReplicaLogDirPartitionResult;
import io.millrace.kafka.messages.AlterReplicaLogDirsResponse.AlterReplicaLogDirTopicResult;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.storage.TopicPartition;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Moves nothing, and grants only what is so already: the rollback plans of Kafka's tool name every directory. */
final class AlterReplicaLogDirsHandler implements Handler<AlterReplicaLogDirsRequest> {
    private record Wish(TopicPartition replica, String directory) {}

    private final Storage storage;

    AlterReplicaLogDirsHandler(Storage storage) {
        this.storage = storage;
    }

    @Override
    public CompletableFuture<Reply> handle(AlterReplicaLogDirsRequest request, Call call) {
        Outcome<Done> allowed = call.rights().onCluster(ALTER);
        return allowed.isOk()
                ? storage.describe().thenApply(directories -> Reply.of(answer(request, judgeBy(directories))))
                : Reply.now(answer(request, wish -> allowed.error()));
    }

    private static Function<Wish, ErrorCode> judgeBy(List<DirectoryUsage> directories) {
        var paths = new HashSet<String>();
        var homes = new HashMap<TopicPartition, String>();
        for (DirectoryUsage directory : directories) {
            String path = directory.path().toAbsolutePath().toString();
            paths.add(path);
            directory.replicas().forEach(replica -> homes.put(replica.name(), path));
        }
        return wish -> verdict(wish, paths.contains(wish.directory()), homes.get(wish.replica()));
    }

    private static AlterReplicaLogDirsResponse answer(
            AlterReplicaLogDirsRequest request, Function<Wish, ErrorCode> judge) {
        return new AlterReplicaLogDirsResponse()
                .results(ByTopic.items(
                        wishes(request),
                        wish -> wish.replica().topic(),
                        (topic, wishes) -> new AlterReplicaLogDirTopicResult()
                                .topicName(topic)
                                .partitions(wishes.stream()
                                        .map(wish -> new AlterReplicaLogDirPartitionResult()
                                                .partitionIndex(wish.replica().partition())
                                                .errorCode(judge.apply(wish).kafkaCode()))
                                        .toList())));
    }

    private static Stream<Wish> wishes(AlterReplicaLogDirsRequest request) {
        return request.dirs().stream()
                .flatMap(directory -> directory.topics().stream()
                        .flatMap(topic -> topic.partitions().stream()
                                .map(index -> new Wish(new TopicPartition(topic.name(), index), directory.path()))));
    }

    private static ErrorCode verdict(Wish wish, boolean isKnownDirectory, @Nullable String home) {
        if (!isKnownDirectory) {
            return ErrorCode.LOG_DIR_NOT_FOUND;
        }
        if (home == null) {
            // Kafka's tool asks again until the reassignment has made the replica.
            return ErrorCode.REPLICA_NOT_AVAILABLE;
        }
        return home.equals(wish.directory()) ? ErrorCode.NONE : ErrorCode.POLICY_VIOLATION;
    }
}
