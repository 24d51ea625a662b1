package io.millrace.kafka.apis.records;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedFetch.PartitionRef;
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
import io.millrace.kafka.request.LeaderHints;
import io.millrace.kafka.request.ListenerView;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.wire.Message;
import io.millrace.metadata.image.Partition;
import io.millrace.storage.io.FileStart;
import io.millrace.storage.segment.EpochEnd;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Builds a Fetch response. Records are empty rather than null: the schema allows null, but librdkafka does not. */
final class FetchResponseBuilder {

    private static final int FIRST_VERSION_WITH_HINTS = 16;

    /** Below this, a system call of its own costs more than the kernel's copy from the mapping. */
    private static final int MIN_SENDFILE_BYTES = 64 << 10;

    private final boolean isReadCommitted;
    private final Plan plan;
    private final RequestContext context;
    private final LeaderHints hints;
    private final List<FetchableTopicResponse> topics = new ArrayList<>();
    private final IdentityHashMap<ByteBuffer, FileStart> files = new IdentityHashMap<>(2);
    private @Nullable TopicRef lastTopic;

    FetchResponseBuilder(FetchRequest request, Plan plan, ListenerView cluster, RequestContext context) {
        this.plan = plan;
        this.context = context;
        isReadCommitted = IsolationLevels.of(request.isolationLevel()) == Isolation.READ_COMMITTED;
        hints = new LeaderHints(cluster);
    }

    void add(PartitionRef key, Outcome<FetchedRecords> outcome) {
        PartitionData result = outcome.isOk() ? success(outcome.value()) : failure(outcome.error(), key);
        if (!plan.mustInclude(key, result)) {
            return;
        }
        TopicRef topic = key.topic();
        if (!topic.equals(lastTopic)) {
            topics.add(new FetchableTopicResponse()
                    .topic(topic.name())
                    .topicId(topic.id())
                    .partitions(new ArrayList<>()));
            lastTopic = topic;
        }
        topics.get(topics.size() - 1).partitions().add(result.partitionIndex(key.index()));
    }

    /** Where records of the response start in their file, if they are worth sending from there. */
    @Nullable
    FileStart fileOf(ByteBuffer records) {
        return files.get(records);
    }

    FetchResponse build() {
        return new FetchResponse()
                .sessionId(plan.sessionId())
                .responses(topics)
                .nodeEndpoints(
                        hints.nodes().isEmpty()
                                ? List.of()
                                : hints.nodes().stream()
                                        .map(FetchResponseBuilder::endpoint)
                                        .toList());
    }

    private PartitionData success(FetchedRecords fetched) {
        EpochEnd divergence = fetched.divergence();
        ByteBuffer records = fetched.sizeInBytes() == 0 ? Message.NO_RECORDS : fetched.records();
        FileStart file = fetched.fileStart();
        if (file != null && fetched.sizeInBytes() >= MIN_SENDFILE_BYTES) {
            files.put(records, file);
        }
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
                .records(records);
    }

    private static List<AbortedTransaction> aborted(FetchedRecords fetched) {
        return fetched.abortedTransactions().stream()
                .map(each ->
                        new AbortedTransaction().producerId(each.producerId()).firstOffset(each.firstOffset()))
                .toList();
    }

    private PartitionData failure(ErrorCode error, PartitionRef key) {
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
