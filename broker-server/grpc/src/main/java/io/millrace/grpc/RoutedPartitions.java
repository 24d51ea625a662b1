package io.millrace.grpc;

import static io.millrace.metadata.access.AclOperation.DELETE;
import static io.millrace.metadata.access.AclOperation.READ;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.Message;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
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
final class RoutedPartitions {
    private final BrokerServer core;
    private final RequestRouter router;
    private final TopicResolver topics;
    private final LeaderRouter leaders;
    private final PeerRpc<DeleteRecordsRequest, DeleteRecordsResponse> deleteRecords;
    private final PeerRpc<DescribeProducersRequest, DescribeProducersResponse> describeProducers;
    private final PeerRpc<AbortInPartitionRequest, AbortInPartitionResponse> abort;

    RoutedPartitions(BrokerServer core, RequestRouter router, TopicResolver topics, LeaderRouter leaders) {
        this.core = core;
        this.router = router;
        this.topics = topics;
        this.leaders = leaders;
        deleteRecords = router.define(
                DeleteRecordsRequest.getDefaultInstance(), DeleteRecordsResponse.parser(), this::deleteHere);
        describeProducers = router.define(
                DescribeProducersRequest.getDefaultInstance(), DescribeProducersResponse.parser(), this::describeHere);
        abort = router.define(
                AbortInPartitionRequest.getDefaultInstance(), AbortInPartitionResponse.parser(), this::abortHere);
    }

    CompletableFuture<DeleteRecordsResponse> deleteRecords(CallContext call, DeleteRecordsRequest request) {
        Statuses.demand(call.permissions().onTopic(DELETE, request.getTopic()));
        return atLeader(call, deleteRecords, request, request.getTopic(), request.getPartition());
    }

    CompletableFuture<DescribeProducersResponse> describeProducers(CallContext call, DescribeProducersRequest request) {
        Statuses.demand(call.permissions().onTopic(READ, request.getTopic()));
        if (!request.hasBrokerId()) {
            return atLeader(call, describeProducers, request, request.getTopic(), request.getPartition());
        }
        return topics.findUnchecked(call, request.getTopic(), request.getPartition())
                .thenCompose(partition -> router.run(
                        call,
                        describeProducers,
                        request,
                        () -> completedFuture(liveReplica(partition, request.getBrokerId()))))
                .thenApply(Statuses::valueOrThrow);
    }

    CompletableFuture<AbortInPartitionResponse> abort(CallContext call, AbortInPartitionRequest request) {
        Statuses.demand(call.permissions().toAbortInPartition());
        return atLeader(call, abort, request, request.getTopic(), request.getPartition());
    }

    private Outcome<Integer> liveReplica(PartitionId id, int brokerId) {
        ClusterImage image = core.image();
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
                .thenCompose(
                        partition -> router.run(call, rpc, request, () -> completedFuture(leaders.leaderOf(partition))))
                .thenApply(Statuses::valueOrThrow);
    }

    private CompletableFuture<Outcome<DeleteRecordsResponse>> deleteHere(DeleteRecordsRequest request) {
        return withTopic(
                        request.getTopic(),
                        request.getPartition(),
                        topic -> core.recordDeleter()
                                .deleteBefore(
                                        topic,
                                        request.getPartition(),
                                        request.getBeforeOffset(),
                                        CallContext.DEFAULT_TIMEOUT_MS))
                .thenApply(outcome -> outcome.map(start -> DeleteRecordsResponse.newBuilder()
                        .setLogStartOffset(start)
                        .build()));
    }

    private CompletableFuture<Outcome<DescribeProducersResponse>> describeHere(DescribeProducersRequest request) {
        return withTopic(
                        request.getTopic(),
                        request.getPartition(),
                        topic -> core.transactions()
                                .participant()
                                .producers(new PartitionId(topic.id(), request.getPartition())))
                .thenApply(outcome -> outcome.map(TransactionMessages::producers));
    }

    private CompletableFuture<Outcome<AbortInPartitionResponse>> abortHere(AbortInPartitionRequest request) {
        return withTopic(
                        request.getTopic(),
                        request.getPartition(),
                        topic -> core.transactions()
                                .participant()
                                .abortFrom(
                                        new PartitionId(topic.id(), request.getPartition()), request.getStartOffset()))
                .thenApply(outcome -> outcome.map(done -> AbortInPartitionResponse.getDefaultInstance()));
    }

    private <T> CompletableFuture<Outcome<T>> withTopic(
            String name, int index, Function<Topic, CompletableFuture<Outcome<T>>> work) {
        Topic topic = core.image().topic(name);
        return topic == null || topic.partition(index) == null
                ? completedFuture(leaders.local().notHere())
                : work.apply(topic);
    }
}
