package io.millrace.grpc;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.Message;
import io.millrace.core.BrokerCore;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.v1.DeleteRecordsRequest;
import io.millrace.v1.DeleteRecordsResponse;
import io.millrace.v1.DescribeProducersRequest;
import io.millrace.v1.DescribeProducersResponse;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** The calls, other than reads and writes, that a partition's leader answers. */
final class PartitionErrands {
    private final BrokerCore core;
    private final Errands errands;
    private final TopicFinder topics;
    private final Leaders leaders;
    private final Errand<DeleteRecordsRequest, DeleteRecordsResponse> deleteRecords;
    private final Errand<DescribeProducersRequest, DescribeProducersResponse> describeProducers;

    PartitionErrands(BrokerCore core, Errands errands, TopicFinder topics, Leaders leaders) {
        this.core = core;
        this.errands = errands;
        this.topics = topics;
        this.leaders = leaders;
        deleteRecords = errands.define(
                DeleteRecordsRequest.getDefaultInstance(), DeleteRecordsResponse.parser(), this::deleteHere);
        describeProducers = errands.define(
                DescribeProducersRequest.getDefaultInstance(), DescribeProducersResponse.parser(), this::describeHere);
    }

    CompletableFuture<DeleteRecordsResponse> deleteRecords(Call call, DeleteRecordsRequest request) {
        return atLeader(call, deleteRecords, request, request.getTopic(), request.getPartition());
    }

    CompletableFuture<DescribeProducersResponse> describeProducers(Call call, DescribeProducersRequest request) {
        return atLeader(call, describeProducers, request, request.getTopic(), request.getPartition());
    }

    private <Q extends Message, R extends Message> CompletableFuture<R> atLeader(
            Call call, Errand<Q, R> errand, Q request, String topic, int index) {
        return topics.find(call, topic, index)
                .thenCompose(partition ->
                        errands.run(call, errand, request, () -> completedFuture(leaders.leaderOf(partition))))
                .thenApply(Statuses::valueOrThrow);
    }

    private CompletableFuture<Outcome<DeleteRecordsResponse>> deleteHere(DeleteRecordsRequest request) {
        return withTopic(
                        request.getTopic(),
                        request.getPartition(),
                        topic -> core.recordDeletions()
                                .deleteBefore(
                                        topic,
                                        request.getPartition(),
                                        request.getBeforeOffset(),
                                        Call.DEFAULT_TIMEOUT_MS))
                .thenApply(outcome -> outcome.map(start -> DeleteRecordsResponse.newBuilder()
                        .setLogStartOffset(start)
                        .build()));
    }

    private CompletableFuture<Outcome<DescribeProducersResponse>> describeHere(DescribeProducersRequest request) {
        return withTopic(
                        request.getTopic(),
                        request.getPartition(),
                        topic -> core.transactions()
                                .participants()
                                .producers(new PartitionId(topic.id(), request.getPartition())))
                .thenApply(outcome -> outcome.map(TransactionMessages::producers));
    }

    private <T> CompletableFuture<Outcome<T>> withTopic(
            String name, int index, Function<Topic, CompletableFuture<Outcome<T>>> work) {
        Topic topic = core.image().topic(name);
        return topic == null || topic.partition(index) == null
                ? completedFuture(leaders.local().notHere())
                : work.apply(topic);
    }
}
