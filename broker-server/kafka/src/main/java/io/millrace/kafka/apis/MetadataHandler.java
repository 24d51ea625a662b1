package io.millrace.kafka.apis;

import static io.millrace.metadata.access.Operation.DESCRIBE;
import static java.util.Objects.requireNonNullElse;

import io.millrace.core.BrokerCore;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.kafka.messages.MetadataRequest;
import io.millrace.kafka.messages.MetadataRequest.MetadataRequestTopic;
import io.millrace.kafka.messages.MetadataResponse;
import io.millrace.kafka.messages.MetadataResponse.MetadataResponseBroker;
import io.millrace.kafka.messages.MetadataResponse.MetadataResponsePartition;
import io.millrace.kafka.messages.MetadataResponse.MetadataResponseTopic;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.Uuids;
import io.millrace.metadata.access.ResourceType;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.runtime.Loop;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

final class MetadataHandler implements Handler<MetadataRequest> {
    private static final int FIRST_VERSION_WITH_LOOKUP_BY_ID = 12;

    /** Spares the client a retry and its back-off, without holding up its connection for long if the quorum is down. */
    private static final long MAX_WAIT_FOR_CREATION_MS = 500;

    /** The others are created when the client asks again. */
    private static final int MAX_CREATIONS_PER_REQUEST = 100;

    private static final int MAX_BRIEF_TOPICS = 10;

    private final BrokerCore core;

    MetadataHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(MetadataRequest request, Call call) {
        List<TopicRef> wanted = wanted(request, call);
        var creations = new HashMap<String, CompletableFuture<? extends Outcome<?>>>();
        if (wanted != null && request.allowAutoTopicCreation()) {
            wanted.stream()
                    .filter(ref -> !ref.isById()
                            && ref.describe(core.image(), DESCRIBE, call).error()
                                    == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
                    .limit(MAX_CREATIONS_PER_REQUEST)
                    .forEach(ref -> creations.put(ref.name(), core.topics().createOnDemand(ref.name(), call.rights())));
        }
        if (creations.isEmpty()) {
            return Reply.now(response(request, wanted, creations, call));
        }
        var waited = new CompletableFuture<Boolean>();
        Loop.Timer timer = call.loop().schedule(MAX_WAIT_FOR_CREATION_MS, () -> waited.complete(true));
        CompletableFuture.allOf(creations.values().toArray(CompletableFuture<?>[]::new))
                .whenComplete((done, fault) -> {
                    timer.cancel();
                    waited.complete(true);
                });
        return waited.thenApplyAsync(done -> Reply.of(response(request, wanted, creations, call)), call.loop());
    }

    /** Producers and consumers ask for their few topics, and must not wait behind those who ask for all. */
    static boolean isBrief(MetadataRequest request) {
        return request.topics() != null
                && !request.topics().isEmpty()
                && request.topics().size() <= MAX_BRIEF_TOPICS;
    }

    /** Null stands for all topics, which version 0 asks for with an empty list. */
    private static @Nullable List<TopicRef> wanted(MetadataRequest request, Call call) {
        List<MetadataRequestTopic> topics = request.topics();
        if (topics == null || (topics.isEmpty() && call.version() == 0)) {
            return null;
        }
        return topics.stream()
                .map(topic -> new TopicRef(
                        requireNonNullElse(topic.name(), ""),
                        topic.topicId(),
                        topic.name() == null || !topic.topicId().equals(Uuids.ZERO)))
                .distinct()
                .toList();
    }

    private MetadataResponse response(
            MetadataRequest request,
            @Nullable List<TopicRef> wanted,
            Map<String, CompletableFuture<? extends Outcome<?>>> creations,
            Call call) {
        var cluster = new ClusterView(core.image(), call.listenerName());
        List<MetadataResponseTopic> topics = wanted == null
                ? cluster.image().topics().stream()
                        .filter(topic -> call.rights().seesTopic(topic.name()))
                        .map(topic -> describe(topic, cluster, call))
                        .toList()
                : wanted.stream()
                        .map(ref -> lookUp(ref, creations.get(ref.name()), cluster, call))
                        .toList();
        if (request.includeTopicAuthorizedOperations()) {
            topics.stream()
                    .filter(topic -> topic.errorCode() != ErrorCode.TOPIC_AUTHORIZATION_FAILED.kafkaCode())
                    .forEach(topic -> topic.topicAuthorizedOperations(
                            call.rights().operationsOn(ResourceType.TOPIC, requireNonNullElse(topic.name(), ""))));
        }
        var response = new MetadataResponse()
                .clusterId(core.clusterId())
                .controllerId(cluster.controllerId(core.nodeId()))
                .brokers(cluster.liveNodes().stream()
                        .map(MetadataHandler::broker)
                        .toList())
                .topics(topics);
        return request.includeClusterAuthorizedOperations()
                ? response.clusterAuthorizedOperations(call.rights().operationsOnCluster())
                : response;
    }

    private static MetadataResponseTopic lookUp(
            TopicRef ref, @Nullable CompletableFuture<? extends Outcome<?>> creation, ClusterView cluster, Call call) {
        var failure = new MetadataResponseTopic().name(ref.name()).topicId(ref.id());
        if (ref.isById() && call.version() < FIRST_VERSION_WITH_LOOKUP_BY_ID) {
            return failure.errorCode(ErrorCode.INVALID_REQUEST.kafkaCode());
        }
        Outcome<Topic> topic = ref.describe(cluster.image(), DESCRIBE, call);
        if (topic.isOk()) {
            return describe(topic.value(), cluster, call);
        }
        // Any other failure to create, such as too few brokers, may pass; "unknown" makes the client ask again.
        ErrorCode refusal =
                creation != null && creation.isDone() ? creation.join().error() : ErrorCode.NONE;
        boolean isForbidden =
                refusal == ErrorCode.INVALID_TOPIC_EXCEPTION || refusal == ErrorCode.TOPIC_AUTHORIZATION_FAILED;
        return failure.name(ref.isById() ? null : ref.name())
                .errorCode((isForbidden ? refusal : topic.error()).kafkaCode());
    }

    private static MetadataResponseTopic describe(Topic topic, ClusterView cluster, Call call) {
        var partitions = new ArrayList<MetadataResponsePartition>(topic.partitionCount());
        for (Partition partition : topic.partitions()) {
            partitions.add(new MetadataResponsePartition()
                    .errorCode(Errors.code(cluster.leaderError(partition), call))
                    .partitionIndex(partitions.size())
                    .leaderId(cluster.leaderId(partition))
                    .leaderEpoch(partition.leaderEpoch())
                    .replicaNodes(partition.replicas())
                    .isrNodes(partition.isr())
                    .offlineReplicas(cluster.offlineReplicas(partition)));
        }
        return new MetadataResponseTopic()
                .name(topic.name())
                .topicId(topic.id())
                .isInternal(InternalTopic.isInternal(topic.name()))
                .partitions(partitions);
    }

    private static MetadataResponseBroker broker(ClusterView.Node node) {
        return new MetadataResponseBroker()
                .nodeId(node.id())
                .host(node.host())
                .port(node.port())
                .rack(node.rack());
    }
}
