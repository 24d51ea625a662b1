package io.millrace.kafka.apis.groups;

import static java.util.Objects.requireNonNullElse;

import io.millrace.common.ErrorCode;
import io.millrace.core.authorized.AuthorizedOffsets;
import io.millrace.core.authorized.AuthorizedOffsets.PartitionCommit;
import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.metadata.TopicRef;
import io.millrace.core.transactions.ProducerIdentity;
import io.millrace.core.transactions.TransactionalWriter;
import io.millrace.kafka.apis.ApiTable;
import io.millrace.kafka.messages.ApiKey;
import io.millrace.kafka.messages.OffsetCommitRequest;
import io.millrace.kafka.messages.OffsetCommitRequest.OffsetCommitRequestTopic;
import io.millrace.kafka.messages.OffsetCommitResponse;
import io.millrace.kafka.messages.OffsetCommitResponse.OffsetCommitResponsePartition;
import io.millrace.kafka.messages.OffsetCommitResponse.OffsetCommitResponseTopic;
import io.millrace.kafka.messages.TxnOffsetCommitRequest;
import io.millrace.kafka.messages.TxnOffsetCommitRequest.TxnOffsetCommitRequestTopic;
import io.millrace.kafka.messages.TxnOffsetCommitResponse;
import io.millrace.kafka.messages.TxnOffsetCommitResponse.TxnOffsetCommitResponsePartition;
import io.millrace.kafka.messages.TxnOffsetCommitResponse.TxnOffsetCommitResponseTopic;
import io.millrace.kafka.request.KafkaErrors;
import io.millrace.kafka.request.KafkaResponse;
import io.millrace.kafka.request.RequestContext;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** OffsetCommit and TxnOffsetCommit. Core gives one error code for each partition, in the order of the request. */
public final class OffsetCommitHandlers {
    private static final int FIRST_COMMIT_WITH_TOPIC_IDS = 10;
    private static final int FIRST_TXN_COMMIT_THAT_ADDS_PARTITION = 5;
    private static final int FIRST_TXN_COMMIT_WITH_TOPIC_IDS = 6;

    private final AuthorizedOffsets offsets;

    public OffsetCommitHandlers(AuthorizedOffsets offsets) {
        this.offsets = offsets;
    }

    public void addTo(ApiTable table) {
        table.serve(ApiKey.OFFSET_COMMIT, OffsetCommitRequest::read, this::commit);
        table.serve(ApiKey.TXN_OFFSET_COMMIT, TxnOffsetCommitRequest::read, this::commitInTransaction);
    }

    private CompletableFuture<KafkaResponse> commit(OffsetCommitRequest request, RequestContext context) {
        var commits = new ArrayList<PartitionCommit>();
        for (OffsetCommitRequestTopic topic : request.topics()) {
            var ref = new TopicRef(topic.name(), topic.topicId(), context.version() >= FIRST_COMMIT_WITH_TOPIC_IDS);
            for (var each : topic.partitions()) {
                commits.add(new PartitionCommit(
                        ref,
                        each.partitionIndex(),
                        offset(
                                each.committedOffset(),
                                each.committedLeaderEpoch(),
                                each.committedMetadata(),
                                request.retentionTimeMs())));
            }
        }
        var committer =
                new MemberIdentity(request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch());
        return offsets.commit(context.permissions(), request.groupId(), committer, null, commits)
                .thenApply(errors -> KafkaResponse.of(response(request, errors.iterator(), context)));
    }

    private static OffsetCommitResponse response(
            OffsetCommitRequest request, Iterator<ErrorCode> errors, RequestContext context) {
        var topics = new ArrayList<OffsetCommitResponseTopic>();
        for (OffsetCommitRequestTopic topic : request.topics()) {
            var partitions = new ArrayList<OffsetCommitResponsePartition>();
            topic.partitions()
                    .forEach(each -> partitions.add(new OffsetCommitResponsePartition()
                            .partitionIndex(each.partitionIndex())
                            .errorCode(KafkaErrors.code(errors.next(), context))));
            topics.add(new OffsetCommitResponseTopic()
                    .name(topic.name())
                    .topicId(topic.topicId())
                    .partitions(partitions));
        }
        return new OffsetCommitResponse().topics(topics);
    }

    private CompletableFuture<KafkaResponse> commitInTransaction(
            TxnOffsetCommitRequest request, RequestContext context) {
        var commits = new ArrayList<PartitionCommit>();
        for (TxnOffsetCommitRequestTopic topic : request.topics()) {
            var ref = new TopicRef(topic.name(), topic.topicId(), context.version() >= FIRST_TXN_COMMIT_WITH_TOPIC_IDS);
            for (var each : topic.partitions()) {
                commits.add(new PartitionCommit(
                        ref,
                        each.partitionIndex(),
                        offset(
                                each.committedOffset(),
                                each.committedLeaderEpoch(),
                                each.committedMetadata(),
                                OffsetCommit.DEFAULT_RETENTION)));
            }
        }
        var committer =
                new MemberIdentity(request.memberId(), request.groupInstanceId(), request.generationIdOrMemberEpoch());
        var writer = new TransactionalWriter(
                request.transactionalId(),
                new ProducerIdentity(request.producerId(), request.producerEpoch()),
                context.version() >= FIRST_TXN_COMMIT_THAT_ADDS_PARTITION);
        return offsets.commit(context.permissions(), request.groupId(), committer, writer, commits)
                .thenApply(errors -> KafkaResponse.of(response(request, errors.iterator(), context)));
    }

    private static TxnOffsetCommitResponse response(
            TxnOffsetCommitRequest request, Iterator<ErrorCode> errors, RequestContext context) {
        var topics = new ArrayList<TxnOffsetCommitResponseTopic>();
        for (TxnOffsetCommitRequestTopic topic : request.topics()) {
            var partitions = new ArrayList<TxnOffsetCommitResponsePartition>();
            topic.partitions()
                    .forEach(each -> partitions.add(new TxnOffsetCommitResponsePartition()
                            .partitionIndex(each.partitionIndex())
                            .errorCode(KafkaErrors.code(errors.next(), context))));
            topics.add(new TxnOffsetCommitResponseTopic()
                    .name(topic.name())
                    .topicId(topic.topicId())
                    .partitions(partitions));
        }
        return new TxnOffsetCommitResponse().topics(topics);
    }

    private static OffsetCommit offset(long offset, int leaderEpoch, @Nullable String metadata, long retentionMs) {
        return new OffsetCommit(offset, leaderEpoch, requireNonNullElse(metadata, ""), retentionMs);
    }
}
