package io.millrace.kafka.apis.records;

import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.authorized.AuthorizedRecords;
import io.millrace.core.authorized.AuthorizedRecords.TopicOffsets;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.fetch.OffsetQuery;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.ListOffsetsRequest;
import io.millrace.kafka.messages.ListOffsetsRequest.ListOffsetsPartition;
import io.millrace.kafka.messages.ListOffsetsRequest.ListOffsetsTopic;
import io.millrace.kafka.messages.ListOffsetsResponse;
import io.millrace.kafka.messages.ListOffsetsResponse.ListOffsetsPartitionResponse;
import io.millrace.kafka.messages.ListOffsetsResponse.ListOffsetsTopicResponse;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.storage.TopicPartition;
import io.millrace.storage.read.TimedOffset;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

public final class ListOffsetsHandler implements ApiHandler<ListOffsetsRequest> {
    private static final TimedOffset NO_OFFSET = new TimedOffset(-1, -1, -1);

    /** By special timestamp, the first version that has it. */
    private static final Map<Long, Integer> FIRST_VERSIONS = Map.of(-1L, 1, -2L, 1, -3L, 7, -4L, 8, -5L, 9, -6L, 11);

    private final AuthorizedRecords records;

    public ListOffsetsHandler(AuthorizedRecords records) {
        this.records = records;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.LIST_OFFSETS, ListOffsetsRequest::read, this);
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(ListOffsetsRequest request, RequestContext context) {
        Set<TopicPartition> repeated = repeatedIn(request);
        Isolation isolation = IsolationLevels.of(request.isolationLevel());
        return Futures.map(request.topics(), topic -> answer(topic, repeated, isolation, context))
                .thenApply(topics -> KafkaResponse.of(new ListOffsetsResponse().topics(topics)));
    }

    private CompletableFuture<ListOffsetsTopicResponse> answer(
            ListOffsetsTopic wanted, Set<TopicPartition> repeated, Isolation isolation, RequestContext context) {
        Outcome<TopicOffsets> topic = records.offsetsOf(context.permissions(), wanted.name());
        return Futures.map(wanted.partitions(), partition -> {
                    CompletableFuture<Outcome<TimedOffset>> found = repeated.contains(
                                    new TopicPartition(wanted.name(), partition.partitionIndex()))
                            ? KafkaErrors.refused(
                                    ErrorCode.INVALID_REQUEST, "The request names this partition more than once.")
                            : lookUp(topic, partition, isolation, context);
                    return found.thenApply(
                            outcome -> result(outcome, context).partitionIndex(partition.partitionIndex()));
                })
                .thenApply(partitions ->
                        new ListOffsetsTopicResponse().name(wanted.name()).partitions(partitions));
    }

    private CompletableFuture<Outcome<TimedOffset>> lookUp(
            Outcome<TopicOffsets> topic, ListOffsetsPartition wanted, Isolation isolation, RequestContext context) {
        if (topic.error() != ErrorCode.TOPIC_AUTHORIZATION_FAILED
                && wanted.timestamp() < 0
                && context.version() < FIRST_VERSIONS.getOrDefault(wanted.timestamp(), Integer.MAX_VALUE)) {
            return KafkaErrors.refused(ErrorCode.UNSUPPORTED_VERSION, "This version gives that timestamp no meaning.");
        }
        if (!topic.isOk()) {
            return CompletableFuture.completedFuture(topic.refusal());
        }
        OffsetQuery query = OffsetQuery.of(wanted.timestamp());
        return topic.value().lookup(wanted.partitionIndex(), wanted.currentLeaderEpoch(), query.under(isolation));
    }

    private static ListOffsetsPartitionResponse result(Outcome<TimedOffset> outcome, RequestContext context) {
        TimedOffset found = outcome.isOk() ? outcome.value() : NO_OFFSET;
        return new ListOffsetsPartitionResponse()
                .errorCode(KafkaErrors.code(outcome.error(), context))
                .offset(found.offset())
                .timestamp(found.timestamp())
                .leaderEpoch(found.leaderEpoch());
    }

    private static Set<TopicPartition> repeatedIn(ListOffsetsRequest request) {
        var seen = new HashSet<TopicPartition>();
        var repeated = new HashSet<TopicPartition>();
        for (ListOffsetsTopic topic : request.topics()) {
            for (ListOffsetsPartition partition : topic.partitions()) {
                var name = new TopicPartition(topic.name(), partition.partitionIndex());
                if (!seen.add(name)) {
                    repeated.add(name);
                }
            }
        }
        return repeated;
    }
}
