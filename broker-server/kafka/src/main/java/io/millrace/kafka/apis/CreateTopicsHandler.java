package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.DESCRIBE_CONFIGS;
import static java.util.Map.entry;

import io.millrace.core.BrokerCore;
import io.millrace.core.CreatedTopic;
import io.millrace.core.NewTopic;
import io.millrace.core.settings.ConfigEntry;
import io.millrace.kafka.messages.CreateTopicsRequest;
import io.millrace.kafka.messages.CreateTopicsRequest.CreatableReplicaAssignment;
import io.millrace.kafka.messages.CreateTopicsRequest.CreatableTopic;
import io.millrace.kafka.messages.CreateTopicsResponse;
import io.millrace.kafka.messages.CreateTopicsResponse.CreatableTopicConfigs;
import io.millrace.kafka.messages.CreateTopicsResponse.CreatableTopicResult;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.access.ResourceType;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

final class CreateTopicsHandler implements Handler<CreateTopicsRequest> {

    /** Each result lists every topic setting, so a reply is many times the size of its request. */
    private static final int MAX_TOPICS = 10_000;

    private final BrokerCore core;

    CreateTopicsHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(CreateTopicsRequest request, Call call) {
        return TopicChanges.run(
                        request.topics(),
                        CreatableTopic::name,
                        topic -> call.rights().toCreateTopic(topic.name()).then(() -> create(topic, request)),
                        (topic, outcome) -> result(topic.name(), outcome, call).name(topic.name()))
                .thenApply(results -> Reply.of(new CreateTopicsResponse().topics(results)));
    }

    private CompletableFuture<Outcome<CreatedTopic>> create(CreatableTopic topic, CreateTopicsRequest request) {
        if (request.topics().size() > MAX_TOPICS) {
            return Errors.refused(
                    ErrorCode.POLICY_VIOLATION, "A request can create at most " + MAX_TOPICS + " topics.");
        }
        List<CreatableReplicaAssignment> assigned = topic.assignments().stream()
                .sorted(Comparator.comparingInt(CreatableReplicaAssignment::partitionIndex))
                .toList();
        if (IntStream.range(0, assigned.size())
                .anyMatch(index -> assigned.get(index).partitionIndex() != index)) {
            return Errors.refused(
                    ErrorCode.INVALID_REPLICA_ASSIGNMENT,
                    "Partitions must be numbered from 0, each once and with no gap.");
        }
        var configs = new HashMap<String, @Nullable String>();
        topic.configs().forEach(config -> configs.put(config.name(), config.value()));
        List<List<Integer>> replicas =
                assigned.stream().map(CreatableReplicaAssignment::brokerIds).toList();
        var wanted = new NewTopic(topic.name(), topic.numPartitions(), topic.replicationFactor(), replicas, configs);
        return core.topics().create(wanted, request.validateOnly(), request.timeoutMs());
    }

    private CreatableTopicResult result(String name, Outcome<CreatedTopic> outcome, Call call) {
        var result = new CreatableTopicResult()
                .errorCode(Errors.code(outcome.error(), call))
                .errorMessage(Errors.message(outcome));
        if (!outcome.isOk()) {
            return result;
        }
        CreatedTopic created = outcome.value();
        if (!call.rights().may(DESCRIBE_CONFIGS, ResourceType.TOPIC, name)) {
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
