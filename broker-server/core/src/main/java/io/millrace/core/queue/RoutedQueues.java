package io.millrace.core.queue;

import static io.millrace.core.call.RefusedException.demand;
import static io.millrace.core.call.RefusedException.require;

import io.millrace.common.Futures;
import io.millrace.common.Uuids;
import io.millrace.core.audit.AuditEvent;
import io.millrace.core.audit.DataAudit;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.ResponseStream;
import io.millrace.core.queue.proto.PeerDeleteQueueOffsets;
import io.millrace.core.queue.proto.PeerResetQueue;
import io.millrace.core.routing.v1.AuditedCalls;
import io.millrace.core.routing.v1.RequestFields;
import io.millrace.core.security.TopicAction;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.DeleteQueueOffsetsRequest;
import io.millrace.v1.DeleteQueueOffsetsResponse;
import io.millrace.v1.DescribeQueueRequest;
import io.millrace.v1.DescribeQueueResponse;
import io.millrace.v1.PartitionOffset;
import io.millrace.v1.ReceiveResponse;
import io.millrace.v1.RedriveDeadLettersRequest;
import io.millrace.v1.RedriveDeadLettersResponse;
import io.millrace.v1.ResetQueueOffsetsRequest;
import io.millrace.v1.ResetQueueOffsetsResponse;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Checks a client's calls on share groups, and runs them at the coordinator and the leaders. Refusals are RefusedExceptions. */
public final class RoutedQueues {
    private final QueueContext context;

    public RoutedQueues(QueueContext context) {
        this.context = context;
    }

    public ReceiveSession receive(CallContext call, ResponseStream<ReceiveResponse> responses) {
        var session = new ReceiveSession(context, call, responses);
        responses.onReady(session::onReady);
        return session;
    }

    /** Leaves out the topics that the caller may not describe. */
    public CompletableFuture<DescribeQueueResponse> describe(CallContext call, DescribeQueueRequest request) {
        RequestFields.groupId(request.getGroupId());
        demand(call.permissions().toDescribeGroup(request.getGroupId()));
        context.demandFeature();
        return new QueueDescriber(context, call, request.getGroupId()).describe();
    }

    public CompletableFuture<ResetQueueOffsetsResponse> resetOffsets(
            CallContext call, ResetQueueOffsetsRequest request) {
        String groupId = request.getGroupId();
        List<PartitionOffset> offsets = request.getOffsetsList();
        RequestFields.groupId(groupId);
        require(!offsets.isEmpty(), "Name at least one partition");
        var named = new LinkedHashMap<TopicPartition, Long>();
        for (PartitionOffset each : offsets) {
            require(each.getOffset() >= 0, "An offset cannot be negative");
            require(
                    named.put(new TopicPartition(each.getTopic(), each.getPartition()), each.getOffset()) == null,
                    "A partition is named twice");
        }
        AuditEvent event = DataAudit.alterShareOffsets(call.permissions().source(), groupId, named);
        return audited(event, () -> {
            demand(call.permissions()
                    .toCommit(
                            groupId,
                            offsets.stream().map(PartitionOffset::getTopic).toList()));
            context.demandFeature();
            return Futures.map(
                            offsets,
                            each -> context.topics()
                                    .findUnchecked(call, each.getTopic(), each.getPartition())
                                    .thenApply(id -> QueueCoordinatorRpcs.position(id, each.getOffset())))
                    .thenCompose(positions -> context.coordinator()
                            .demand(
                                    call,
                                    QueueCoordinatorRpcs.RESET,
                                    PeerResetQueue.newBuilder()
                                            .setGroupId(groupId)
                                            .addAllOffsets(positions)
                                            .build(),
                                    groupId))
                    .thenApply(done -> ResetQueueOffsetsResponse.getDefaultInstance());
        });
    }

    public CompletableFuture<DeleteQueueOffsetsResponse> deleteOffsets(
            CallContext call, DeleteQueueOffsetsRequest request) {
        String groupId = request.getGroupId();
        List<String> topics = request.getTopicsList();
        RequestFields.groupId(groupId);
        require(!topics.isEmpty(), "Name at least one topic");
        AuditEvent event = DataAudit.deleteShareOffsets(call.permissions().source(), groupId, topics);
        return audited(event, () -> {
            demand(call.permissions().toDeleteGroup(groupId));
            context.demandFeature();
            return Futures.map(
                            topics,
                            name -> context.topics()
                                    .find(call, TopicAction.CHANGE_OFFSETS, name)
                                    .thenApply(topic -> Uuids.format(topic.id())))
                    .thenCompose(ids -> context.coordinator()
                            .demand(
                                    call,
                                    QueueCoordinatorRpcs.DELETE,
                                    PeerDeleteQueueOffsets.newBuilder()
                                            .setGroupId(groupId)
                                            .addAllTopicIds(ids)
                                            .build(),
                                    groupId))
                    .thenApply(done -> DeleteQueueOffsetsResponse.getDefaultInstance());
        });
    }

    public CompletableFuture<RedriveDeadLettersResponse> redrive(CallContext call, RedriveDeadLettersRequest request) {
        RequestFields.groupId(request.getGroupId());
        require(request.getMaxRecords() >= 0, "max_records cannot be negative");
        var redrive = new DeadLetterRedrive(context, call, request);
        AuditEvent event = call.permissions()
                .audit("RedriveDeadLetters", "group", request.getGroupId())
                .unless(request.getDryRun())
                .with(line -> {
                    RedriveDeadLettersResponse counts = redrive.counts();
                    line.add("topic", counts.getDeadLetterTopic())
                            .add("requeued", counts.getRequeued())
                            .add("rewritten", counts.getRewritten())
                            .add("skipped", counts.getSkipped());
                });
        return audited(event, redrive::run);
    }

    private static <R> CompletableFuture<R> audited(AuditEvent event, Supplier<CompletableFuture<R>> work) {
        return AuditedCalls.record(event, Futures.guarded(work));
    }
}
