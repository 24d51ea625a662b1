package io.millrace.kafka.apis.share;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedShareFetch;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.share.ShareFetchResult;
import io.millrace.core.share.ShareSessions;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ShareAcknowledgeRequest;
import io.millrace.kafka.messages.ShareAcknowledgeResponse;
import io.millrace.kafka.messages.ShareAcknowledgeResponse.LeaderIdAndEpoch;
import io.millrace.kafka.messages.ShareAcknowledgeResponse.NodeEndpoint;
import io.millrace.kafka.messages.ShareAcknowledgeResponse.PartitionData;
import io.millrace.kafka.messages.ShareAcknowledgeResponse.ShareAcknowledgeTopicResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.LeaderHints;
import io.millrace.kafka.request.ListenerView;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

public final class ShareAcknowledgeHandler implements ApiHandler<ShareAcknowledgeRequest> {
    private final AuthorizedShareFetch shares;
    private final MetadataCache metadata;

    public ShareAcknowledgeHandler(AuthorizedShareFetch shares, MetadataCache metadata) {
        this.shares = shares;
        this.metadata = metadata;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.SHARE_ACKNOWLEDGE, ShareAcknowledgeRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(ShareAcknowledgeRequest request, RequestContext context) {
        var batches = new AcknowledgementBatches(request.isRenewAck());
        request.topics()
                .forEach(topic -> topic.partitions()
                        .forEach(partition -> partition
                                .acknowledgementBatches()
                                .forEach(batch -> batches.add(
                                        new PartitionId(topic.topicId(), partition.partitionIndex()),
                                        batch.firstOffset(),
                                        batch.lastOffset(),
                                        batch.acknowledgeTypes()))));
        var key = new ShareSessions.Key(
                requireNonNullElse(request.groupId(), ""), requireNonNullElse(request.memberId(), ""));
        return shares.acknowledge(
                        context.permissions(),
                        context.fetchState().shareSessions(shares::newConnection),
                        key,
                        request.shareSessionEpoch(),
                        batches.byPartition(),
                        context.loop())
                .thenApply(outcome -> KafkaResponse.of(response(outcome, context)));
    }

    private ShareAcknowledgeResponse response(Outcome<ShareFetchResult> outcome, RequestContext context) {
        var response = new ShareAcknowledgeResponse()
                .errorCode(outcome.error().kafkaCode())
                .errorMessage(KafkaErrors.message(outcome));
        if (!outcome.isOk()) {
            return response;
        }
        var hints = new LeaderHints(new ListenerView(metadata.image(), context.listenerName()));
        Map<PartitionId, Outcome<Done>> acknowledged = outcome.value().acknowledged();
        return response.acquisitionLockTimeoutMs(outcome.value().lockDurationMs())
                .responses(ByTopic.ids(
                        acknowledged.keySet(),
                        (topicId, indexes) -> new ShareAcknowledgeTopicResponse()
                                .topicId(topicId)
                                .partitions(indexes.stream()
                                        .map(index -> new PartitionId(topicId, index))
                                        .map(id -> partition(id, requireNonNull(acknowledged.get(id)), hints))
                                        .toList())))
                .nodeEndpoints(hints.nodes().stream()
                        .map(node -> new NodeEndpoint()
                                .nodeId(node.id())
                                .host(node.host())
                                .port(node.port())
                                .rack(node.rack()))
                        .toList());
    }

    private static PartitionData partition(PartitionId id, Outcome<Done> outcome, LeaderHints hints) {
        Partition hint = hints.hint(outcome.error(), TopicRef.withId(id.topicId()), id.index());
        return new PartitionData()
                .partitionIndex(id.index())
                .errorCode(outcome.error().kafkaCode())
                .errorMessage(KafkaErrors.message(outcome))
                .currentLeader(new LeaderIdAndEpoch()
                        .leaderId(hint == null ? -1 : hint.leader())
                        .leaderEpoch(hint == null ? -1 : hint.leaderEpoch()));
    }
}
