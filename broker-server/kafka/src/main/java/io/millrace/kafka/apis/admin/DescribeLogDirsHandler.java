package io.millrace.kafka.apis.admin;

import static io.millrace.metadata.access.AclOperation.DESCRIBE;
import static java.util.stream.Collectors.toSet;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.logdirs.DirectoryUsage;
import io.millrace.core.logdirs.LogDirUsage;
import io.millrace.kafka.messages.DescribeLogDirsRequest;
import io.millrace.kafka.messages.DescribeLogDirsResponse;
import io.millrace.kafka.messages.DescribeLogDirsResponse.DescribeLogDirsPartition;
import io.millrace.kafka.messages.DescribeLogDirsResponse.DescribeLogDirsResult;
import io.millrace.kafka.messages.DescribeLogDirsResponse.DescribeLogDirsTopic;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.replication.ReplicaUsage;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.io.DiskSpace;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

public final class DescribeLogDirsHandler implements ApiHandler<DescribeLogDirsRequest> {
    private final LogDirUsage logDirUsage;

    public DescribeLogDirsHandler(LogDirUsage logDirUsage) {
        this.logDirUsage = logDirUsage;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(DescribeLogDirsRequest request, RequestContext context) {
        Outcome<Done> allowed = context.permissions().onCluster(DESCRIBE);
        if (!allowed.isOk()) {
            return KafkaResponse.now(
                    new DescribeLogDirsResponse().errorCode(allowed.error().kafkaCode()));
        }
        Predicate<TopicPartition> isWanted =
                wanted(request).and(name -> context.permissions().seesTopic(name.topic()));
        return logDirUsage
                .describe()
                .thenApply(directories -> KafkaResponse.of(new DescribeLogDirsResponse()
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
