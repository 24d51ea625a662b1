package io.millrace.kafka.apis.admin;

import static io.millrace.metadata.access.AclOperation.DESCRIBE_CONFIGS;
import static java.util.Map.entry;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.CreatedTopic;
import io.millrace.core.admin.TopicSpec;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.kafka.messages.CreateTopicsRequest;
import io.millrace.kafka.messages.CreateTopicsRequest.CreatableReplicaAssignment;
import io.millrace.kafka.messages.CreateTopicsRequest.CreatableTopic;
import io.millrace.kafka.messages.CreateTopicsResponse;
import io.millrace.kafka.messages.CreateTopicsResponse.CreatableTopicConfigs;
import io.millrace.kafka.messages.CreateTopicsResponse.CreatableTopicResult;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.access.ResourceType;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

public final class CreateTopicsHandler implements ApiHandler<CreateTopicsRequest> {

    /** Each result lists every topic setting, so a reply is many times the size of its request. */
    private static final int MAX_TOPICS = 10_000;

    private final BrokerServer core;

    public CreateTopicsHandler(BrokerServer core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(CreateTopicsRequest request, RequestContext context) {
        return TopicChanges.run(
                        request.topics(),
                        CreatableTopic::name,
                        topic -> context.permissions()
                                .toCreateTopic(topic.name())
                                .then(() -> create(topic, request)),
                        (topic, outcome) ->
                                result(topic.name(), outcome, context).name(topic.name()))
                .thenApply(results -> KafkaResponse.of(new CreateTopicsResponse().topics(results)));
    }

    private CompletableFuture<Outcome<CreatedTopic>> create(CreatableTopic topic, CreateTopicsRequest request) {
        if (request.topics().size() > MAX_TOPICS) {
            return KafkaErrors.refused(
                    ErrorCode.POLICY_VIOLATION, "A request can create at most " + MAX_TOPICS + " topics.");
        }
        List<CreatableReplicaAssignment> assigned = topic.assignments().stream()
                .sorted(Comparator.comparingInt(CreatableReplicaAssignment::partitionIndex))
                .toList();
        if (IntStream.range(0, assigned.size())
                .anyMatch(index -> assigned.get(index).partitionIndex() != index)) {
            return KafkaErrors.refused(
                    ErrorCode.INVALID_REPLICA_ASSIGNMENT,
                    "Partitions must be numbered from 0, each once and with no gap.");
        }
        var configs = new HashMap<String, @Nullable String>();
        topic.configs().forEach(config -> configs.put(config.name(), config.value()));
        List<List<Integer>> replicas =
                assigned.stream().map(CreatableReplicaAssignment::brokerIds).toList();
        var wanted = new TopicSpec(topic.name(), topic.numPartitions(), topic.replicationFactor(), replicas, configs);
        return core.topics().create(wanted, request.validateOnly(), request.timeoutMs());
    }

    private CreatableTopicResult result(String name, Outcome<CreatedTopic> outcome, RequestContext context) {
        var result = new CreatableTopicResult()
                .errorCode(KafkaErrors.code(outcome.error(), context))
                .errorMessage(KafkaErrors.message(outcome));
        if (!outcome.isOk()) {
            return result;
        }
        CreatedTopic created = outcome.value();
        if (!context.permissions().may(DESCRIBE_CONFIGS, ResourceType.TOPIC, name)) {
            return result.topicId(created.id()).topicConfigErrorCode(ErrorCode.TOPIC_AUTHORIZATION_FAILED.kafkaCode());
        }
        return result.topicId(created.id())
                .numPartitions(created.partitions())
                .replicationFactor((short) created.replicationFactor())
                .configs(created.config().entries().stream()
                        .map(CreateTopicsHandler::config)
                        .toList());
    }

    private static CreatableTopicConfigs config(ConfigEntry entry) {
        return new CreatableTopicConfigs()
                .name(entry.name())
                .value(entry.value())
                .configSource(ConfigCodes.of(entry.source()));
    }
}
