package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.DESCRIBE;
import static java.util.stream.Collectors.toSet;

import io.millrace.core.DirectoryUsage;
import io.millrace.core.Storage;
import io.millrace.core.coordinator.Done;
import io.millrace.kafka.messages.DescribeLogDirsRequest;
import io.millrace.kafka.messages.DescribeLogDirsResponse;
import io.millrace.kafka.messages.DescribeLogDirsResponse.DescribeLogDirsPartition;
import io.millrace.kafka.messages.DescribeLogDirsResponse.DescribeLogDirsResult;
import io.millrace.kafka.messages.DescribeLogDirsResponse.DescribeLogDirsTopic;
import io.millrace.metadata.Outcome;
import io.millrace.replication.ReplicaUsage;
import io.millrace.storage.DiskSpace;
import io.millrace.storage.TopicPartition;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

final class DescribeLogDirsHandler implements Handler<DescribeLogDirsRequest> {
    private final Storage storage;

    DescribeLogDirsHandler(Storage storage) {
        this.storage = storage;
    }

    @Override
    public CompletableFuture<Reply> handle(DescribeLogDirsRequest request, Call call) {
        Outcome<Done> allowed = call.rights().onCluster(DESCRIBE);
        if (!allowed.isOk()) {
            return Reply.now(
                    new DescribeLogDirsResponse().errorCode(allowed.error().kafkaCode()));
        }
        Predicate<TopicPartition> isWanted =
                wanted(request).and(name -> call.rights().seesTopic(name.topic()));
        return storage.describe()
                .thenApply(directories -> Reply.of(new DescribeLogDirsResponse()
                        .results(directories.stream()
                                .map(directory -> describe(directory, isWanted))
                                .toList())));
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

    private static DescribeLogDirsResult describe(DirectoryUsage directory, Predicate<TopicPartition> isWanted) {
        var result = new DescribeLogDirsResult()
                .logDir(directory.path().toAbsolutePath().toString())
                .errorCode(directory.space().error().kafkaCode());
        if (!directory.space().isOk()) {
            return result;
        }
        DiskSpace space = directory.space().value();
        return result.totalBytes(space.totalBytes())
                .usableBytes(space.usableBytes())
                .topics(ByTopic.items(
                        directory.replicas().stream().filter(replica -> isWanted.test(replica.name())),
                        replica -> replica.name().topic(),
                        (topic, replicas) -> new DescribeLogDirsTopic()
                                .name(topic)
                                .partitions(replicas.stream()
                                        .map(DescribeLogDirsHandler::describe)
                                        .toList())));
    }

    private static DescribeLogDirsPartition describe(ReplicaUsage replica) {
        return new DescribeLogDirsPartition()
                .partitionIndex(replica.name().partition())
                .partitionSize(replica.sizeBytes())
                .offsetLag(replica.offsetLag());
    }
}
