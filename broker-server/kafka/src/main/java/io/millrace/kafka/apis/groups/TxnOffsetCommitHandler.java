package io.millrace.kafka.apis.groups;

import io.millrace.core.BrokerServer;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.kafka.messages.TxnOffsetCommitRequest;
import io.millrace.kafka.messages.TxnOffsetCommitRequest.TxnOffsetCommitRequestTopic;
import io.millrace.kafka.messages.TxnOffsetCommitResponse;
import io.millrace.kafka.messages.TxnOffsetCommitResponse.TxnOffsetCommitResponsePartition;
import io.millrace.kafka.messages.TxnOffsetCommitResponse.TxnOffsetCommitResponseTopic;
import io.millrace.kafka.request.ApiHandler;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import io.millrace.kafka.request.TopicRef;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;

public final class TxnOffsetCommitHandler implements ApiHandler<TxnOffsetCommitRequest> {
    private static final int FIRST_VERSION_THAT_ADDS_PARTITION = 5;
    private static final int FIRST_VERSION_WITH_TOPIC_IDS = 6;

    private final BrokerServer core;

    public TxnOffsetCommitHandler(BrokerServer core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<KafkaResponse> handle(TxnOffsetCommitRequest request, RequestContext context) {
        var changes = new OffsetChanges(core.image(), context);
        for (TxnOffsetCommitRequestTopic topic : request.topics()) {
            topic.partitions()
                    .forEach(each -> changes.add(
                            ref(topic, context),
                            each.partitionIndex(),
                            each.committedOffset(),
                            each.committedLeaderEpoch(),
                            each.committedMetadata()));
        }
        var writer = new TransactionalWriter(
                request.transactionalId(),
                new ProducerIdentity(request.producerId(), request.producerEpoch()),
                context.version() >= FIRST_VERSION_THAT_ADDS_PARTITION);
        var committer =
                new MemberIdentity(request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch());
        return context.permissions()
                .toCommitInTransaction(request.transactionalId(), request.groupId())
                .then(() -> core.groups().commitInTransaction(request.groupId(), committer, writer, changes.commits()))
                .thenApply(outcome -> KafkaResponse.of(new TxnOffsetCommitResponse()
                        .topics(request.topics().stream()
                                .map(topic ->
                                        result(topic, index -> changes.errorCode(ref(topic, context), index, outcome)))
                                .toList())));
    }

    private static TxnOffsetCommitResponseTopic result(
            TxnOffsetCommitRequestTopic topic, IntFunction<Short> errorCodes) {
        return new TxnOffsetCommitResponseTopic()
                .name(topic.name())
                .topicId(topic.topicId())
                .partitions(topic.partitions().stream()
                        .map(each -> new TxnOffsetCommitResponsePartition()
                                .partitionIndex(each.partitionIndex())
                                .errorCode(errorCodes.apply(each.partitionIndex())))
                        .toList());
    }

    private static TopicRef ref(TxnOffsetCommitRequestTopic topic, RequestContext context) {
        return new TopicRef(topic.name(), topic.topicId(), context.version() >= FIRST_VERSION_WITH_TOPIC_IDS);
    }
}
