package io.millrace.core.routing.v1;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.Message;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.admin.RecordDeleter;
import io.millrace.core.audit.DataAudit;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.RefusedException;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.routing.LeaderRouter;
import io.millrace.core.routing.RequestRouter;
import io.millrace.core.routing.TopicResolver;
import io.millrace.core.security.TopicAction;
import io.millrace.core.transactions.TransactionParticipant;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.v1.AbortInPartitionRequest;
import io.millrace.v1.AbortInPartitionResponse;
import io.millrace.v1.DeleteRecordsRequest;
import io.millrace.v1.DeleteRecordsResponse;
import io.millrace.v1.DescribeProducersRequest;
import io.millrace.v1.DescribeProducersResponse;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The calls, other than reads and writes, that a partition's leader, or one of its replicas, answers. */
public final class RoutedPartitions {
    private static final PeerRpc<DeleteRecordsRequest, DeleteRecordsResponse> DELETE_RECORDS =
            new PeerRpc<>(DeleteRecordsRequest.getDefaultInstance(), DeleteRecordsResponse.getDefaultInstance());
    private static final PeerRpc<DescribeProducersRequest, DescribeProducersResponse> DESCRIBE_PRODUCERS =
            new PeerRpc<>(
                    DescribeProducersRequest.getDefaultInstance(), DescribeProducersResponse.getDefaultInstance());
    private static final PeerRpc<AbortInPartitionRequest, AbortInPartitionResponse> ABORT =
            new PeerRpc<>(AbortInPartitionRequest.getDefaultInstance(), AbortInPartitionResponse.getDefaultInstance());

    private final MetadataCache metadata;
    private final RequestRouter router;
    private final TopicResolver topics;
    private final LeaderRouter leaders;
    private final RecordDeleter recordDeleter;
    private final TransactionParticipant participant;

    public RoutedPartitions(
            MetadataCache metadata,
            RequestRouter router,
            TopicResolver topics,
            LeaderRouter leaders,
            RecordDeleter recordDeleter,
            TransactionParticipant participant) {
        this.metadata = metadata;
        this.router = router;
        this.topics = topics;
        this.leaders = leaders;
        this.recordDeleter = recordDeleter;
        this.participant = participant;
        router.register(DELETE_RECORDS, this::deleteHere);
        router.register(DESCRIBE_PRODUCERS, this::describeHere);
        router.register(ABORT, this::abortHere);
    }

    /** Waits briefly for a topic that another broker has just created. */
    public CompletableFuture<Topic> describeTopic(CallContext call, String name, boolean autoCreate) {
        return autoCreate
                ? topics.findOrCreate(call, TopicAction.DESCRIBE, name)
                : topics.find(call, TopicAction.DESCRIBE, name);
    }

    public CompletableFuture<DeleteRecordsResponse> deleteRecords(CallContext call, DeleteRecordsRequest request) {
        RefusedException.demand(call.permissions().onTopic(TopicAction.DELETE_RECORDS, request.getTopic()));
        return AuditedCalls.record(
                DataAudit.deleteRecords(
                        call.permissions().source(),
                        request.getTopic(),
                        request.getPartition(),
                        request.getBeforeOffset()),
                atLeader(call, DELETE_RECORDS, request, request.getTopic(), request.getPartition()));
    }

    public CompletableFuture<DescribeProducersResponse> describeProducers(
            CallContext call, DescribeProducersRequest request) {
        RefusedException.demand(call.permissions().onTopic(TopicAction.DESCRIBE_PRODUCERS, request.getTopic()));
        if (!request.hasBrokerId()) {
            return atLeader(call, DESCRIBE_PRODUCERS, request, request.getTopic(), request.getPartition());
        }
        return topics.findUnchecked(call, request.getTopic(), request.getPartition())
                .thenCompose(partition -> router.call(
                        call,
                        DESCRIBE_PRODUCERS,
                        request,
                        () -> completedFuture(liveReplica(partition, request.getBrokerId())),
                        call.deadline()))
                .thenApply(RefusedException::valueOrThrow);
    }

    public CompletableFuture<AbortInPartitionResponse> abort(CallContext call, AbortInPartitionRequest request) {
        RefusedException.require(request.hasStartOffset(), "Set start_offset");
        RefusedException.demand(call.permissions().toAbortInPartition());
        return AuditedCalls.record(
                DataAudit.abortTransaction(call.permissions().source(), request.getTopic(), request.getPartition())
                        .with(line -> line.add("start_offset", request.getStartOffset())),
                atLeader(call, ABORT, request, request.getTopic(), request.getPartition()));
    }

    private Outcome<Integer> liveReplica(PartitionId id, int brokerId) {
        ClusterImage image = metadata.image();
        Partition partition = image.partition(id);
        if (partition == null || !partition.replicas().contains(brokerId)) {
            return Outcome.refused(
                    ErrorCode.INVALID_REQUEST, "Broker " + brokerId + " has no replica of that partition.");
        }
        return image.isActive(brokerId)
                ? Outcome.ok(brokerId)
                : Outcome.refused(ErrorCode.INVALID_REQUEST, "Broker " + brokerId + " is down; ask another replica.");
    }

    private <Q extends Message, R extends Message> CompletableFuture<R> atLeader(
            CallContext call, PeerRpc<Q, R> rpc, Q request, String topic, int index) {
        return topics.findUnchecked(call, topic, index)
                .thenCompose(partition -> router.call(
                        call, rpc, request, () -> completedFuture(leaders.leaderOf(partition)), call.deadline()))
                .thenApply(RefusedException::valueOrThrow);
    }

    private CompletableFuture<Outcome<DeleteRecordsResponse>> deleteHere(DeleteRecordsRequest request) {
        return withTopic(
                        request.getTopic(),
                        request.getPartition(),
                        topic -> recordDeleter.deleteBefore(
                                topic, request.getPartition(), request.getBeforeOffset(), CallScope.DEFAULT_TIMEOUT_MS))
                .thenApply(outcome -> outcome.map(start -> DeleteRecordsResponse.newBuilder()
                        .setLogStartOffset(start)
                        .build()));
    }

    private CompletableFuture<Outcome<DescribeProducersResponse>> describeHere(DescribeProducersRequest request) {
        return withTopic(
                        request.getTopic(),
                        request.getPartition(),
                        topic -> participant.producers(new PartitionId(topic.id(), request.getPartition())))
                .thenApply(outcome -> outcome.map(TransactionMessages::producers));
    }

    private CompletableFuture<Outcome<AbortInPartitionResponse>> abortHere(AbortInPartitionRequest request) {
        return withTopic(
                        request.getTopic(),
                        request.getPartition(),
                        topic -> participant.abortFrom(
                                new PartitionId(topic.id(), request.getPartition()), request.getStartOffset()))
                .thenApply(outcome -> outcome.map(done -> AbortInPartitionResponse.getDefaultInstance()));
    }

    private <T> CompletableFuture<Outcome<T>> withTopic(
            String name, int index, Function<Topic, CompletableFuture<Outcome<T>>> work) {
        Topic topic = metadata.image().topic(name);
        return topic == null || topic.partition(index) == null
                ? completedFuture(leaders.local().notHere())
                : work.apply(topic);
    }
}
