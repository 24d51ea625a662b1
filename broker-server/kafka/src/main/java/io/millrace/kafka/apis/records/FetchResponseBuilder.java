package io.millrace.kafka.apis.records;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.metadata.TopicRef;
import io.millrace.kafka.apis.records.FetchSessions.Plan;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FetchResponse;
import io.millrace.kafka.messages.FetchResponse.AbortedTransaction;
import io.millrace.kafka.messages.FetchResponse.EpochEndOffset;
import io.millrace.kafka.messages.FetchResponse.FetchableTopicResponse;
import io.millrace.kafka.messages.FetchResponse.LeaderIdAndEpoch;
import io.millrace.kafka.messages.FetchResponse.NodeEndpoint;
import io.millrace.kafka.messages.FetchResponse.PartitionData;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.ListenerView;
import io.millrace.kafka.request.RequestContext;
import io.millrace.metadata.image.Partition;
import io.millrace.storage.segment.EpochEnd;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds a Fetch response. Records are empty rather than null: the schema allows null, but librdkafka does not. */
final class FetchResponseBuilder {

    private static final int FIRST_VERSION_WITH_HINTS = 16;

    private final boolean isReadCommitted;
    private final Plan plan;
    private final RequestContext context;
    private final LeaderHints hints;
    private final List<FetchableTopicResponse> topics = new ArrayList<>();
    private @Nullable TopicRef lastTopic;

    FetchResponseBuilder(FetchRequest request, Plan plan, ListenerView cluster, RequestContext context) {
        this.plan = plan;
        this.context = context;
        isReadCommitted = IsolationLevels.of(request.isolationLevel()) == Isolation.READ_COMMITTED;
        hints = new LeaderHints(cluster);
    }

    void add(FetchTarget target, Outcome<FetchedRecords> outcome) {
        PartitionData result = outcome.isOk() ? success(outcome.value()) : failure(outcome.error(), target.key());
        if (!plan.mustInclude(target, result)) {
            return;
        }
        TopicRef topic = target.key().topic();
        if (!topic.equals(lastTopic)) {
            topics.add(new FetchableTopicResponse()
                    .topic(topic.name())
                    .topicId(topic.id())
                    .partitions(new ArrayList<>()));
            lastTopic = topic;
        }
        topics.get(topics.size() - 1)
                .partitions()
                .add(result.partitionIndex(target.key().index()));
    }

    FetchResponse build() {
        return new FetchResponse()
                .sessionId(plan.sessionId())
                .responses(topics)
                .nodeEndpoints(hints.nodes().stream()
                        .map(FetchResponseBuilder::endpoint)
                        .toList());
    }

    private PartitionData success(FetchedRecords fetched) {
        EpochEnd divergence = fetched.divergence();
        return new PartitionData()
                .highWatermark(fetched.highWatermark())
                .lastStableOffset(fetched.lastStableOffset())
                .logStartOffset(fetched.logStartOffset())
                .divergingEpoch(
                        divergence == null
                                ? null
                                : new EpochEndOffset().epoch(divergence.epoch()).endOffset(divergence.endOffset()))
                .preferredReadReplica(fetched.preferredReadReplica())
                .abortedTransactions(isReadCommitted ? aborted(fetched) : null)
                .records(fetched.records());
    }

    private static List<AbortedTransaction> aborted(FetchedRecords fetched) {
        return fetched.abortedTransactions().stream()
                .map(each ->
                        new AbortedTransaction().producerId(each.producerId()).firstOffset(each.firstOffset()))
                .toList();
    }

    private PartitionData failure(ErrorCode error, FetchTarget.Key key) {
        Partition hint =
                context.version() >= FIRST_VERSION_WITH_HINTS ? hints.hint(error, key.topic(), key.index()) : null;
        return new PartitionData()
                .errorCode(KafkaErrors.code(error, context))
                .highWatermark(-1)
                .currentLeader(
                        hint == null
                                ? null
                                : new LeaderIdAndEpoch().leaderId(hint.leader()).leaderEpoch(hint.leaderEpoch()));
    }

    private static NodeEndpoint endpoint(ListenerView.BrokerEndpoint node) {
        return new NodeEndpoint()
                .nodeId(node.id())
                .host(node.host())
                .port(node.port())
                .rack(node.rack());
    }
}
