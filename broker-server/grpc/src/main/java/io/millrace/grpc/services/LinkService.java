package io.millrace.grpc.services;

import io.grpc.stub.StreamObserver;
import io.millrace.core.link.LinkAdmin;
import io.millrace.core.link.LinkQueries;
import io.millrace.grpc.call.GrpcCalls;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.AlterLinkRequest;
import io.millrace.v1.AlterLinkResponse;
import io.millrace.v1.CreateLinkRequest;
import io.millrace.v1.CreateLinkResponse;
import io.millrace.v1.DeleteLinkRequest;
import io.millrace.v1.DeleteLinkResponse;
import io.millrace.v1.DescribeLinksRequest;
import io.millrace.v1.DescribeLinksResponse;
import io.millrace.v1.LinkServiceGrpc;
import io.millrace.v1.PromoteLinkRequest;
import io.millrace.v1.PromoteLinkResponse;
import io.millrace.v1.VerifyLinkRequest;
import io.millrace.v1.VerifyLinkResponse;

/** millrace.v1.LinkService: links to other clusters. */
public final class LinkService extends LinkServiceGrpc.LinkServiceImplBase {
    private final GrpcCalls calls;
    private final LinkAdmin admin;
    private final LinkQueries queries;

    public LinkService(GrpcCalls calls, LinkAdmin admin, LinkQueries queries) {
        this.calls = calls;
        this.admin = admin;
        this.queries = queries;
    }

    @Override
    public void createLink(CreateLinkRequest request, StreamObserver<CreateLinkResponse> responses) {
        calls.answer(
                responses,
                call -> admin.create(
                        call.permissions(),
                        request.getName(),
                        LinkMessages.specOf(request.getOptions()),
                        request.getReversedList().stream()
                                .map(LinkMessages::reversed)
                                .toList(),
                        request.getDryRun()),
                LinkMessages::previewed);
    }

    @Override
    public void describeLinks(DescribeLinksRequest request, StreamObserver<DescribeLinksResponse> responses) {
        calls.answer(
                responses,
                call -> queries.describe(call.permissions(), request.getName()),
                links -> DescribeLinksResponse.newBuilder()
                        .addAllLinks(links.stream()
                                .map(link -> LinkMessages.described(link, request.getWithPartitions()))
                                .toList())
                        .build());
    }

    @Override
    public void alterLink(AlterLinkRequest request, StreamObserver<AlterLinkResponse> responses) {
        calls.answer(
                responses,
                call -> admin.alter(call.permissions(), request.getName(), LinkMessages.specOf(request.getOptions())),
                done -> AlterLinkResponse.getDefaultInstance());
    }

    @Override
    public void verifyLink(VerifyLinkRequest request, StreamObserver<VerifyLinkResponse> responses) {
        calls.answer(
                responses,
                call -> queries.verify(
                        call,
                        request.getName(),
                        new TopicPartition(request.getTopic(), request.getPartition()),
                        request.getFromOffset()),
                compared -> VerifyLinkResponse.newBuilder()
                        .setNextOffset(compared.getNextOffset())
                        .setCopiedOffset(compared.getCopiedOffset())
                        .setSourceEndOffset(compared.getSourceEndOffset())
                        .setEqualRecords(compared.getEqualRecords())
                        .setCompactedRecords(compared.getCompactedRecords())
                        .setProblem(compared.getProblem())
                        .build());
    }

    @Override
    public void promoteLink(PromoteLinkRequest request, StreamObserver<PromoteLinkResponse> responses) {
        var wanted = new LinkAdmin.PromotionSpec(
                request.getTopicsList(),
                request.getForce(),
                request.hasQuietMs() ? request.getQuietMs() : LinkAdmin.DEFAULT_QUIET_MS,
                request.hasTimeoutMs() ? request.getTimeoutMs() : LinkAdmin.DEFAULT_PROMOTION_TIMEOUT_MS);
        calls.answer(
                responses,
                call -> admin.promote(call.permissions(), request.getName(), wanted),
                result -> PromoteLinkResponse.newBuilder()
                        .setPromoted(result.obstacles().isEmpty())
                        .addAllTopics(result.topics())
                        .addAllObstacles(result.obstacles())
                        .build());
    }

    @Override
    public void deleteLink(DeleteLinkRequest request, StreamObserver<DeleteLinkResponse> responses) {
        calls.answer(
                responses,
                call -> admin.delete(call.permissions(), request.getName()),
                topics -> DeleteLinkResponse.newBuilder()
                        .addAllUnpromotedTopics(topics)
                        .build());
    }
}
