package io.millrace.kafka.apis.admin;

import static java.util.Objects.requireNonNull;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.ElectionType;
import io.millrace.core.admin.ReplicaAdmin;
import io.millrace.core.authorized.VisibleMetadata;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.security.Permissions;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ElectLeadersRequest;
import io.millrace.kafka.messages.ElectLeadersResponse;
import io.millrace.kafka.messages.ElectLeadersResponse.PartitionResult;
import io.millrace.kafka.messages.ElectLeadersResponse.ReplicaElectionResult;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

public final class ElectLeadersHandler implements ApiHandler<ElectLeadersRequest> {
    private static final int PREFERRED = 0;
    private static final int UNCLEAN = 1;
    private static final int FIRST_VERSION_WITH_OWN_ERROR = 1;

    private final ReplicaAdmin admin;
    private final MetadataCache metadata;

    public ElectLeadersHandler(ReplicaAdmin admin, MetadataCache metadata) {
        this.admin = admin;
        this.metadata = metadata;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.ELECT_LEADERS, ElectLeadersRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(ElectLeadersRequest request, RequestContext context) {
        List<TopicPartition> named = named(request);
        Outcome<ElectionType> type = switch (request.electionType()) {
            case PREFERRED -> Outcome.ok(ElectionType.PREFERRED);
            case UNCLEAN -> Outcome.ok(ElectionType.UNCLEAN);
            default ->
                Outcome.refused(ErrorCode.INVALID_REQUEST, "There is no election type " + request.electionType() + ".");
        };
        return admin.elect(context.permissions(), type, named, request.timeoutMs())
                .thenApplyAsync(
                        outcome -> KafkaResponse.of(
                                outcome.isOk()
                                        ? response(
                                                outcome.value().keySet().stream(),
                                                name -> requireNonNull(
                                                        outcome.value().get(name)))
                                        : failure(outcome, named, context)),
                        context.loop());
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

    private ElectLeadersResponse failure(
            Outcome<?> refusal, @Nullable List<TopicPartition> named, RequestContext context) {
        if (context.version() < FIRST_VERSION_WITH_OWN_ERROR) {
            // Version 0 has no top-level error, and an empty response would mean success.
            return response(named == null ? allPartitions(context.permissions()) : named.stream(), name -> refusal);
        }
        return response(named == null ? Stream.empty() : named.stream(), name -> refusal)
                .errorCode(refusal.error().kafkaCode());
    }

    private Stream<TopicPartition> allPartitions(Permissions permissions) {
        return VisibleMetadata.of(metadata, permissions)
                .topics()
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
                .errorMessage(KafkaErrors.message(outcome));
    }
}
