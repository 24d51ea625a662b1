package io.millrace.kafka.apis.admin;

import static java.util.Map.entry;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.CreatedTopic;
import io.millrace.core.admin.TopicAdmin;
import io.millrace.core.admin.TopicSpec;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.TopicConfig;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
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
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

public final class CreateTopicsHandler implements ApiHandler<CreateTopicsRequest> {

    /** Each result lists every topic config, so a response is many times the size of its request. */
    private static final int MAX_TOPICS = 10_000;

    private static final int FIRST_VERSION_WITH_STRICT_QUOTA = 6;

    private final TopicAdmin admin;

    public CreateTopicsHandler(TopicAdmin admin) {
        this.admin = admin;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.CREATE_TOPICS, CreateTopicsRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(CreateTopicsRequest request, RequestContext context) {
        return new TopicChanges(admin, context, FIRST_VERSION_WITH_STRICT_QUOTA)
                .run(
                        request.topics(),
                        CreatableTopic::name,
                        (topics, topic) -> create(topics, topic, request, context.permissions()),
                        (topic, outcome) -> result(outcome, context).name(topic.name()))
                .thenApply(results -> KafkaResponse.of(new CreateTopicsResponse().topics(results)));
    }

    private static CompletableFuture<Outcome<CreatedTopic>> create(
            TopicAdmin admin, CreatableTopic topic, CreateTopicsRequest request, Permissions permissions) {
        List<CreatableReplicaAssignment> assigned = topic.assignments().stream()
                .sorted(Comparator.comparingInt(CreatableReplicaAssignment::partitionIndex))
                .toList();

        var configs = new HashMap<String, @Nullable String>();
        topic.configs().forEach(config -> configs.put(config.name(), config.value()));
        List<List<Integer>> replicas =
                assigned.stream().map(CreatableReplicaAssignment::brokerIds).toList();
        var wanted = new TopicSpec(topic.name(), topic.numPartitions(), topic.replicationFactor(), replicas, configs);
        return admin.create(permissions, wanted, check(request, assigned), request.validateOnly(), request.timeoutMs());
    }

    private static Outcome<Done> check(CreateTopicsRequest request, List<CreatableReplicaAssignment> sorted) {
        if (request.topics().size() > MAX_TOPICS) {
            return Outcome.refused(
                    ErrorCode.POLICY_VIOLATION, "A request can create at most " + MAX_TOPICS + " topics.");
        }
        return IntStream.range(0, sorted.size())
                        .allMatch(index -> sorted.get(index).partitionIndex() == index)
                ? Done.OK
                : Outcome.refused(
                        ErrorCode.INVALID_REPLICA_ASSIGNMENT,
                        "Partitions must be numbered from 0, each once and with no gap.");
    }

    private static CreatableTopicResult result(Outcome<CreatedTopic> outcome, RequestContext context) {
        var result = new CreatableTopicResult()
                .errorCode(KafkaErrors.code(outcome.error(), context))
                .errorMessage(KafkaErrors.message(outcome));
        if (!outcome.isOk()) {
            return result;
        }
        CreatedTopic created = outcome.value();
        TopicConfig config = created.config();
        if (config == null) {
            return result.topicId(created.id()).topicConfigErrorCode(ErrorCode.TOPIC_AUTHORIZATION_FAILED.kafkaCode());
        }
        return result.topicId(created.id())
                .numPartitions(created.partitions())
                .replicationFactor((short) created.replicationFactor())
                .configs(config.entries().stream()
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
