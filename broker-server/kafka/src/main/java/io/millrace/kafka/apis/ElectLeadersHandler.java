package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.ALTER;
import static java.util.Objects.requireNonNull;

import io.millrace.core.BrokerCore;
import io.millrace.core.ElectionType;
import io.millrace.core.coordinator.Done;
import io.millrace.core.security.Rights;
import io.millrace.kafka.messages.ElectLeadersRequest;
import io.millrace.kafka.messages.ElectLeadersResponse;
import io.millrace.kafka.messages.ElectLeadersResponse.PartitionResult;
import io.millrace.kafka.messages.ElectLeadersResponse.ReplicaElectionResult;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

final class ElectLeadersHandler implements Handler<ElectLeadersRequest> {
    private static final int PREFERRED = 0;
    private static final int UNCLEAN = 1;
    private static final int FIRST_VERSION_WITH_OWN_ERROR = 1;

    private final BrokerCore core;

    ElectLeadersHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(ElectLeadersRequest request, Call call) {
        List<TopicPartition> named = named(request);
        CompletableFuture<Outcome<Map<TopicPartition, Outcome<Done>>>> election = call.rights()
                .onCluster(ALTER)
                .then(() -> switch (request.electionType()) {
                    case PREFERRED -> core.replicaAdmin().elect(ElectionType.PREFERRED, named, request.timeoutMs());
                    case UNCLEAN -> core.replicaAdmin().elect(ElectionType.UNCLEAN, named, request.timeoutMs());
                    default ->
                        Errors.refused(
                                ErrorCode.INVALID_REQUEST, "There is no election type " + request.electionType() + ".");
                });
        return election.thenApplyAsync(
                outcome -> Reply.of(
                        outcome.isOk()
                                ? response(
                                        outcome.value().keySet().stream(),
                                        name -> requireNonNull(outcome.value().get(name)))
                                : failure(outcome, named, call)),
                call.loop());
    }

    /** Null stands for all partitions. */
    private static @Nullable List<TopicPartition> named(ElectLeadersRequest request) {
        var topics = request.topicPartitions();
        return topics == null
                ? null
                : topics.stream()
                        .flatMap(topic ->
                                topic.partitions().stream().map(index -> new TopicPartition(topic.topic(), index)))
                        .distinct()
                        .toList();
    }

    private ElectLeadersResponse failure(Outcome<?> refusal, @Nullable List<TopicPartition> named, Call call) {
        if (call.version() < FIRST_VERSION_WITH_OWN_ERROR) {
            // An empty reply would mean that all is well.
            return response(named == null ? allPartitions(call.rights()) : named.stream(), name -> refusal);
        }
        return response(named == null ? Stream.empty() : named.stream(), name -> refusal)
                .errorCode(refusal.error().kafkaCode());
    }

    private Stream<TopicPartition> allPartitions(Rights rights) {
        return core.image().topics().stream()
                .filter(topic -> rights.seesTopic(topic.name()))
                .flatMap(topic -> IntStream.range(0, topic.partitionCount())
                        .mapToObj(index -> new TopicPartition(topic.name(), index)));
    }

    private static ElectLeadersResponse response(
            Stream<TopicPartition> partitions, Function<TopicPartition, Outcome<?>> outcomeOf) {
        return new ElectLeadersResponse()
                .replicaElectionResults(ByTopic.items(
                        partitions,
                        TopicPartition::topic,
                        (topic, names) -> new ReplicaElectionResult()
                                .topic(topic)
                                .partitionResult(names.stream()
                                        .map(name -> result(name, outcomeOf.apply(name)))
                                        .toList())));
    }

    private static PartitionResult result(TopicPartition name, Outcome<?> outcome) {
        return new PartitionResult()
                .partitionId(name.partition())
                .errorCode(outcome.error().kafkaCode())
                .errorMessage(Errors.message(outcome));
    }
}
