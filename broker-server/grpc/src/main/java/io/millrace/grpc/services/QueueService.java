package io.millrace.grpc.services;

import io.grpc.stub.StreamObserver;
import io.millrace.core.queue.RoutedQueues;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.v1.DeleteQueueOffsetsRequest;
import io.millrace.v1.DeleteQueueOffsetsResponse;
import io.millrace.v1.DescribeQueueRequest;
import io.millrace.v1.DescribeQueueResponse;
import io.millrace.v1.QueueServiceGrpc;
import io.millrace.v1.ReceiveRequest;
import io.millrace.v1.ReceiveResponse;
import io.millrace.v1.RedriveDeadLettersRequest;
import io.millrace.v1.RedriveDeadLettersResponse;
import io.millrace.v1.ResetQueueOffsetsRequest;
import io.millrace.v1.ResetQueueOffsetsResponse;

/** millrace.v1.QueueService. */
public final class QueueService extends QueueServiceGrpc.QueueServiceImplBase {
    private final GrpcCalls calls;
    private final RoutedQueues queues;

    public QueueService(GrpcCalls calls, RoutedQueues queues) {
        this.calls = calls;
        this.queues = queues;
    }

    @Override
    public StreamObserver<ReceiveRequest> receive(StreamObserver<ReceiveResponse> responses) {
        return new MemberRequests<>(queues.receive(calls.begin(responses), GrpcCalls.streamOf(responses)), responses);
    }

    @Override
    public void describeQueue(DescribeQueueRequest request, StreamObserver<DescribeQueueResponse> responses) {
        calls.answer(responses, call -> queues.describe(call, request));
    }

    @Override
    public void resetQueueOffsets(
            ResetQueueOffsetsRequest request, StreamObserver<ResetQueueOffsetsResponse> responses) {
        calls.answer(responses, call -> queues.resetOffsets(call, request));
    }

    @Override
    public void deleteQueueOffsets(
            DeleteQueueOffsetsRequest request, StreamObserver<DeleteQueueOffsetsResponse> responses) {
        calls.answer(responses, call -> queues.deleteOffsets(call, request));
    }

    @Override
    public void redriveDeadLetters(
            RedriveDeadLettersRequest request, StreamObserver<RedriveDeadLettersResponse> responses) {
        calls.answer(responses, call -> queues.redrive(call, request));
    }
}
