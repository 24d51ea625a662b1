package io.millrace.kafka.apis.share;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedShareFetch;
import io.millrace.core.authorized.AuthorizedShareFetch.SessionRequest;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.security.ClientQuotas;
import io.millrace.core.security.QuotaMeter;
import io.millrace.core.share.AcquireLimits;
import io.millrace.core.share.AcquiredBatches;
import io.millrace.core.share.ShareFetchResult;
import io.millrace.core.share.ShareSessions;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ShareFetchRequest;
import io.millrace.kafka.messages.ShareFetchResponse;
import io.millrace.kafka.messages.ShareFetchResponse.AcquiredRecords;
import io.millrace.kafka.messages.ShareFetchResponse.LeaderIdAndEpoch;
import io.millrace.kafka.messages.ShareFetchResponse.NodeEndpoint;
import io.millrace.kafka.messages.ShareFetchResponse.PartitionData;
import io.millrace.kafka.messages.ShareFetchResponse.ShareFetchableTopicResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.ByTopic;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.LeaderHints;
import io.millrace.kafka.request.ListenerView;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.wire.Message;
import io.millrace.metadata.access.QuotaKind;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

public final class ShareFetchHandler implements ApiHandler<ShareFetchRequest> {
    private static final byte RECORD_LIMIT_MODE = 1;

    private final AuthorizedShareFetch shares;
    private final MetadataCache metadata;
    private final ClientQuotas quotas;

    public ShareFetchHandler(AuthorizedShareFetch shares, MetadataCache metadata, ClientQuotas quotas) {
        this.shares = shares;
        this.metadata = metadata;
        this.quotas = quotas;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.SHARE_FETCH, ShareFetchRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(ShareFetchRequest request, RequestContext context) {
        if (request.isRenewAck()
                && (request.maxWaitMs() | request.minBytes() | request.maxBytes() | request.maxRecords()) != 0) {
            return refuse(Outcome.refused(
                    ErrorCode.INVALID_REQUEST, "A ShareFetch that renews locks cannot ask for records."));
        }
        QuotaMeter meter = context.meter(QuotaKind.FETCH, quotas);
        SessionRequest wanted = translate(
                request, meter == null ? request.maxBytes() : Math.min(request.maxBytes(), meter.burstBytes()));
        CompletableFuture<Outcome<ShareFetchResult>> fetched = shares.fetch(
                context.permissions(),
                context.fetchState().shareSessions(shares::newConnection),
                wanted,
                context.loop());
        context.cancelIfAbandoned(fetched);
        context.allowWait(request.maxWaitMs());
        return fetched.thenCompose(outcome -> {
            if (!outcome.isOk()) {
                return refuse(outcome);
            }
            ShareFetchResult result = outcome.value();
            long bytes = shares.countAsSent(context.clientName(), result);
            // The records are locked already, so they are sent even over the quota, and the next request waits.
            context.throttle(
                    meter == null ? 0 : meter.record(bytes, context.loop().nowMs()));
            return completedFuture(
                    new KafkaResponse(response(wanted, result, context), records -> null, result::close, false));
        });
    }

    private static CompletableFuture<KafkaResponse> refuse(Outcome<?> refusal) {
        return KafkaResponse.now(new ShareFetchResponse()
                .errorCode(refusal.error().kafkaCode())
                .errorMessage(KafkaErrors.message(refusal)));
    }

    private static SessionRequest translate(ShareFetchRequest request, int maxBytes) {
        var named = new LinkedHashSet<PartitionId>();
        var batches = new AcknowledgementBatches(request.isRenewAck());
        request.topics()
                .forEach(topic -> topic.partitions().forEach(partition -> {
                    var id = new PartitionId(topic.topicId(), partition.partitionIndex());
                    named.add(id);
                    partition
                            .acknowledgementBatches()
                            .forEach(batch ->
                                    batches.add(id, batch.firstOffset(), batch.lastOffset(), batch.acknowledgeTypes()));
                }));
        var forgotten = new HashSet<PartitionId>();
        request.forgottenTopicsData()
                .forEach(topic ->
                        topic.partitions().forEach(index -> forgotten.add(new PartitionId(topic.topicId(), index))));
        return new SessionRequest(
                new ShareSessions.Key(
                        requireNonNullElse(request.groupId(), ""), requireNonNullElse(request.memberId(), "")),
                request.shareSessionEpoch(),
                named,
                forgotten,
                batches.byPartition(),
                new AcquireLimits(
                        request.maxWaitMs(),
                        request.maxRecords(),
                        maxBytes,
                        request.shareAcquireMode() == RECORD_LIMIT_MODE));
    }

    /** As in Kafka, a session's first response lists all its partitions, and later ones only those with something to say. */
    private ShareFetchResponse response(SessionRequest request, ShareFetchResult result, RequestContext context) {
        var listed = new LinkedHashSet<>(request.epoch() == ShareSessions.OPENING_EPOCH ? request.named() : Set.of());
        listed.addAll(result.acknowledged().keySet());
        listed.addAll(result.acquired().keySet());
        var hints = new LeaderHints(new ListenerView(metadata.image(), context.listenerName()));
        return new ShareFetchResponse()
                .acquisitionLockTimeoutMs(result.lockDurationMs())
                .responses(ByTopic.ids(
                        listed,
                        (topicId, indexes) -> new ShareFetchableTopicResponse()
                                .topicId(topicId)
                                .partitions(indexes.stream()
                                        .map(index -> partition(new PartitionId(topicId, index), result, hints))
                                        .toList())))
                .nodeEndpoints(hints.nodes().stream()
                        .map(node -> new NodeEndpoint()
                                .nodeId(node.id())
                                .host(node.host())
                                .port(node.port())
                                .rack(node.rack()))
                        .toList());
    }

    private static PartitionData partition(PartitionId id, ShareFetchResult result, LeaderHints hints) {
        Outcome<Done> acknowledged = result.acknowledged().getOrDefault(id, Done.OK);
        Outcome<AcquiredBatches> acquired = result.acquired().get(id);
        Outcome<?> fetched = acquired == null ? Done.OK : acquired;
        Partition hint = hints.hint(fetched.error(), TopicRef.withId(id.topicId()), id.index());
        var data = new PartitionData()
                .partitionIndex(id.index())
                .errorCode(fetched.error().kafkaCode())
                .errorMessage(KafkaErrors.message(fetched))
                .acknowledgeErrorCode(acknowledged.error().kafkaCode())
                .acknowledgeErrorMessage(KafkaErrors.message(acknowledged))
                .currentLeader(new LeaderIdAndEpoch()
                        .leaderId(hint == null ? -1 : hint.leader())
                        .leaderEpoch(hint == null ? -1 : hint.leaderEpoch()));
        if (acquired == null || !acquired.isOk()) {
            return data.records(Message.NO_RECORDS);
        }
        return data.records(acquired.value().lease().bytes())
                .acquiredRecords(acquired.value().ranges().stream()
                        .map(range -> new AcquiredRecords()
                                .firstOffset(range.firstOffset())
                                .lastOffset(range.lastOffset())
                                .deliveryCount((short) range.deliveryCount()))
                        .toList());
    }
}
