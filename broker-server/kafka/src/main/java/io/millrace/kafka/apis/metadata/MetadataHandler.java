package io.millrace.kafka.apis.metadata;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.admin.TopicAdmin;
import io.millrace.core.authorized.VisibleMetadata;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.metadata.TopicRef;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.MetadataRequest;
import io.millrace.kafka.messages.MetadataRequest.MetadataRequestTopic;
import io.millrace.kafka.messages.MetadataResponse;
import io.millrace.kafka.messages.MetadataResponse.MetadataResponseBroker;
import io.millrace.kafka.messages.MetadataResponse.MetadataResponsePartition;
import io.millrace.kafka.messages.MetadataResponse.MetadataResponseTopic;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.ListenerView;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import io.millrace.runtime.Loop;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

public final class MetadataHandler implements ApiHandler<MetadataRequest> {
    private static final int FIRST_VERSION_WITH_LOOKUP_BY_ID = 12;

    /** Spares the client a retry and its back-off, without holding up its connection for long if the quorum is down. */
    private static final long MAX_WAIT_FOR_CREATION_MS = 500;

    /** The remaining topics are created when the client asks again. */
    private static final int MAX_CREATIONS_PER_REQUEST = 100;

    private static final int MAX_CHEAP_TOPICS = 10;

    private final MetadataCache metadata;
    private final TopicAdmin admin;

    public MetadataHandler(MetadataCache metadata, TopicAdmin admin) {
        this.metadata = metadata;
        this.admin = admin;
    }

    public void addTo(ApiTable table) {
        table.serveWhenShardHasTime(ApiKey.METADATA, MetadataRequest::read, this, MetadataHandler::isCheap);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(MetadataRequest request, RequestContext context) {
        List<TopicRef> wanted = wanted(request, context);
        var creations = new HashMap<String, CompletableFuture<? extends Outcome<?>>>();
        if (wanted != null && request.allowAutoTopicCreation()) {
            var visible = VisibleMetadata.of(metadata, context.permissions());
            wanted.stream()
                    .filter(ref ->
                            !ref.isById() && visible.describe(ref).error() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION)
                    .limit(MAX_CREATIONS_PER_REQUEST)
                    .forEach(ref -> creations.put(ref.name(), admin.createOnDemand(ref.name(), context.permissions())));
        }
        if (creations.isEmpty()) {
            return KafkaResponse.now(response(request, wanted, creations, context));
        }
        var waited = new CompletableFuture<Boolean>();
        Loop.Timer timer = context.loop().schedule(MAX_WAIT_FOR_CREATION_MS, () -> waited.complete(true));
        Futures.whenAll(creations.values()).whenComplete((done, fault) -> {
            timer.cancel();
            waited.complete(true);
        });
        return waited.thenApplyAsync(
                done -> KafkaResponse.of(response(request, wanted, creations, context)), context.loop());
    }

    /** Producers and consumers ask for their few topics, and must not queue behind tools that ask for all. */
    private static boolean isCheap(MetadataRequest request) {
        return request.topics() != null
                && !request.topics().isEmpty()
                && request.topics().size() <= MAX_CHEAP_TOPICS;
    }

    /** Null stands for all topics, which version 0 asks for with an empty list. */
    private static @Nullable List<TopicRef> wanted(MetadataRequest request, RequestContext context) {
        List<MetadataRequestTopic> topics = request.topics();
        if (topics == null || (topics.isEmpty() && context.version() == 0)) {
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
            RequestContext context) {
        var visible = VisibleMetadata.of(metadata, context.permissions());
        var cluster = new ListenerView(visible.image(), context.listenerName());
        List<MetadataResponseTopic> topics = wanted == null
                ? visible.topics()
                        .map(topic -> describe(topic, cluster, context))
                        .toList()
                : wanted.stream()
                        .map(ref -> lookUp(ref, creations.get(ref.name()), visible, cluster, context))
                        .toList();
        if (request.includeTopicAuthorizedOperations()) {
            topics.stream()
                    .filter(topic -> topic.errorCode() != ErrorCode.TOPIC_AUTHORIZATION_FAILED.kafkaCode())
                    .forEach(topic -> topic.topicAuthorizedOperations(
                            visible.authorizedOperations(requireNonNullElse(topic.name(), ""))));
        }
        var response = new MetadataResponse()
                .clusterId(metadata.clusterId())
                .controllerId(cluster.controllerId(metadata.nodeId()))
                .brokers(cluster.liveNodes().stream()
                        .map(MetadataHandler::broker)
                        .toList())
                .topics(topics);
        return request.includeClusterAuthorizedOperations()
                ? response.clusterAuthorizedOperations(visible.authorizedClusterOperations())
                : response;
    }

    private static MetadataResponseTopic lookUp(
            TopicRef ref,
            @Nullable CompletableFuture<? extends Outcome<?>> creation,
            VisibleMetadata visible,
            ListenerView cluster,
            RequestContext context) {
        var failure = new MetadataResponseTopic().name(ref.name()).topicId(ref.id());
        if (ref.isById() && context.version() < FIRST_VERSION_WITH_LOOKUP_BY_ID) {
            return failure.errorCode(ErrorCode.INVALID_REQUEST.kafkaCode());
        }
        Outcome<Topic> topic = visible.describe(ref);
        if (topic.isOk()) {
            return describe(topic.value(), cluster, context);
        }
        // Any other failure to create, such as too few brokers, may pass. UNKNOWN_TOPIC_OR_PARTITION makes the client
        // retry.
        ErrorCode refusal =
                creation != null && creation.isDone() ? creation.join().error() : ErrorCode.NONE;
        boolean isForbidden =
                refusal == ErrorCode.INVALID_TOPIC_EXCEPTION || refusal == ErrorCode.TOPIC_AUTHORIZATION_FAILED;
        return failure.name(ref.isById() ? null : ref.name())
                .errorCode((isForbidden ? refusal : topic.error()).kafkaCode());
    }

    private static MetadataResponseTopic describe(Topic topic, ListenerView cluster, RequestContext context) {
        var partitions = new ArrayList<MetadataResponsePartition>(topic.partitionCount());
        for (Partition partition : topic.partitions()) {
            partitions.add(new MetadataResponsePartition()
                    .errorCode(KafkaErrors.code(cluster.leaderError(partition), context))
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
                .isInternal(TopicNames.isInternal(topic.name()))
                .partitions(partitions);
    }

    private static MetadataResponseBroker broker(ListenerView.BrokerEndpoint node) {
        return new MetadataResponseBroker()
                .nodeId(node.id())
                .host(node.host())
                .port(node.port())
                .rack(node.rack());
    }
}
