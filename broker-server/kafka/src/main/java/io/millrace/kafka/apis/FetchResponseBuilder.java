package io.millrace.kafka.apis;

import io.millrace.core.Fetched;
import io.millrace.core.Isolation;
import io.millrace.kafka.apis.FetchSessions.Plan;
import io.millrace.kafka.messages.FetchRequest;
import io.millrace.kafka.messages.FetchResponse;
import io.millrace.kafka.messages.FetchResponse.AbortedTransaction;
import io.millrace.kafka.messages.FetchResponse.EpochEndOffset;
import io.millrace.kafka.messages.FetchResponse.FetchableTopicResponse;
import io.millrace.kafka.messages.FetchResponse.LeaderIdAndEpoch;
import io.millrace.kafka.messages.FetchResponse.NodeEndpoint;
import io.millrace.kafka.messages.FetchResponse.PartitionData;
import io.millrace.metadata.ErrorCode;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Partition;
import io.millrace.storage.EpochEnd;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects a Fetch reply. Records stay empty and never null, which the schema allows but librdkafka does not. */
final class FetchResponseBuilder {

    private static final int FIRST_VERSION_WITH_HINTS = 16;

    private final boolean isReadCommitted;
    private final Plan plan;
    private final Call call;
    private final LeaderHints hints;
    private final List<FetchableTopicResponse> topics = new ArrayList<>();
    private @Nullable TopicRef lastTopic;

    FetchResponseBuilder(FetchRequest request, Plan plan, ClusterView cluster, Call call) {
        this.plan = plan;
        this.call = call;
        isReadCommitted = IsolationLevels.of(request.isolationLevel()) == Isolation.READ_COMMITTED;
        hints = new LeaderHints(cluster);
    }

    void add(FetchTarget target, Outcome<Fetched> outcome) {
        PartitionData result = outcome.isOk() ? success(outcome.value()) : failure(outcome.error(), target.key());
        if (!plan.mustTell(target, result)) {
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

    private PartitionData success(Fetched fetched) {
        EpochEnd divergence = fetched.divergence();
        return new PartitionData()
                .highWatermark(fetched.highWatermark())
                .lastStableOffset(fetched.lastStableOffset())
                .logStartOffset(fetched.logStartOffset())
                .divergingEpoch(
                        divergence == null
                                ? null
                                : new EpochEndOffset().epoch(divergence.epoch()).endOffset(divergence.endOffset()))
                .abortedTransactions(isReadCommitted ? aborted(fetched) : null)
                .records(fetched.records());
    }

    private static List<AbortedTransaction> aborted(Fetched fetched) {
        return fetched.abortedTransactions().stream()
                .map(each ->
                        new AbortedTransaction().producerId(each.producerId()).firstOffset(each.firstOffset()))
                .toList();
    }

    private PartitionData failure(ErrorCode error, FetchTarget.Key key) {
        Partition hint =
                call.version() >= FIRST_VERSION_WITH_HINTS ? hints.hint(error, key.topic(), key.index()) : null;
        return new PartitionData()
                .errorCode(Errors.code(error, call))
                .highWatermark(-1)
                .currentLeader(
                        hint == null
                                ? null
                                : new LeaderIdAndEpoch().leaderId(hint.leader()).leaderEpoch(hint.leaderEpoch()));
    }

    private static NodeEndpoint endpoint(ClusterView.Node node) {
        return new NodeEndpoint()
                .nodeId(node.id())
                .host(node.host())
                .port(node.port())
                .rack(node.rack());
    }
}
