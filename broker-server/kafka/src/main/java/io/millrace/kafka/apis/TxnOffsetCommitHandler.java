package io.millrace.kafka.apis;

import io.millrace.core.BrokerCore;
import io.millrace.core.groups.Membership;
import io.millrace.core.transactions.Producer;
import io.millrace.core.transactions.Writer;
import io.millrace.kafka.messages.TxnOffsetCommitRequest;
import io.millrace.kafka.messages.TxnOffsetCommitRequest.TxnOffsetCommitRequestTopic;
import io.millrace.kafka.messages.TxnOffsetCommitResponse;
import io.millrace.kafka.messages.TxnOffsetCommitResponse.TxnOffsetCommitResponsePartition;
import io.millrace.kafka.messages.TxnOffsetCommitResponse.TxnOffsetCommitResponseTopic;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;

final class TxnOffsetCommitHandler implements Handler<TxnOffsetCommitRequest> {
    private static final int FIRST_VERSION_THAT_ADDS_PARTITION = 5;
    private static final int FIRST_VERSION_WITH_TOPIC_IDS = 6;

    private final BrokerCore core;

    TxnOffsetCommitHandler(BrokerCore core) {
        this.core = core;
    }

    @Override
    public CompletableFuture<Reply> handle(TxnOffsetCommitRequest request, Call call) {
        var changes = new OffsetChanges(core.image(), call);
        for (TxnOffsetCommitRequestTopic topic : request.topics()) {
            topic.partitions()
                    .forEach(each -> changes.add(
                            ref(topic, call),
                            each.partitionIndex(),
                            each.committedOffset(),
                            each.committedLeaderEpoch(),
                            each.committedMetadata()));
        }
        var writer = new Writer(
                request.transactionalId(),
                new Producer(request.producerId(), request.producerEpoch()),
                call.version() >= FIRST_VERSION_THAT_ADDS_PARTITION);
        var committer =
                new Membership(request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch());
        return call.rights()
                .toCommitInTransaction(request.transactionalId(), request.groupId())
                .then(() -> core.groups().commitInTransaction(request.groupId(), committer, writer, changes.commits()))
                .thenApply(outcome -> Reply.of(new TxnOffsetCommitResponse()
                        .topics(request.topics().stream()
                                .map(topic ->
                                        result(topic, index -> changes.errorCode(ref(topic, call), index, outcome)))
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

    private static TopicRef ref(TxnOffsetCommitRequestTopic topic, Call call) {
        return new TopicRef(topic.name(), topic.topicId(), call.version() >= FIRST_VERSION_WITH_TOPIC_IDS);
    }
}
