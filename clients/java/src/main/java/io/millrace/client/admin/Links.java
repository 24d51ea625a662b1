package io.millrace.client.admin;

import static io.millrace.client.internal.ClientFutures.offLoop;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.client.TopicPartition;
import io.millrace.client.internal.ClusterClient;
import io.millrace.v1.AlterLinkRequest;
import io.millrace.v1.CreateLinkRequest;
import io.millrace.v1.CreateLinkResponse;
import io.millrace.v1.DeleteLinkRequest;
import io.millrace.v1.DescribeLinksRequest;
import io.millrace.v1.DescribeLinksResponse;
import io.millrace.v1.LinkDescription;
import io.millrace.v1.LinkOptions;
import io.millrace.v1.LinkServiceGrpc;
import io.millrace.v1.LinkTopic;
import io.millrace.v1.PromoteLinkRequest;
import io.millrace.v1.PromoteLinkResponse;
import io.millrace.v1.VerifyLinkRequest;
import io.millrace.v1.VerifyLinkResponse;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Creates, watches and promotes links, which copy topics from another cluster with their offsets. */
public final class Links {
    /** A promotion may wait 30 s by default. It syncs the link before and after, and may hold writes at the very end. */
    private static final long PROMOTION_MS = 30_000;

    private static final long PROMOTION_SLACK_MS = 40_000;

    private final ClusterClient cluster;

    Links(ClusterClient cluster) {
        this.cluster = cluster;
    }

    /** Succeeds also if the source cannot be read. The response then has the problem. */
    public CompletableFuture<CreateLinkResponse> create(String name, LinkOptions options) {
        return create(CreateLinkRequest.newBuilder().setName(name).setOptions(options));
    }

    /** What {@link #create} would copy, and what would not carry over. */
    public CompletableFuture<CreateLinkResponse> dryRun(String name, LinkOptions options) {
        return create(
                CreateLinkRequest.newBuilder().setName(name).setOptions(options).setDryRun(true));
    }

    /**
     * Makes this cluster the copy of one that has copied and promoted its topics, and then deletes that cluster's link.
     *
     * @param name of the link on the other cluster, and of the new one here
     * @param options of the new link, whose source is the other cluster. The topic pattern defaults to the old link's
     */
    public CompletableFuture<CreateLinkResponse> reverse(String name, LinkOptions options, Links other) {
        return other.describe(name)
                .thenCompose(old -> create(CreateLinkRequest.newBuilder()
                        .setName(name)
                        .setOptions(LinkOptions.newBuilder()
                                .setTopicPattern(old.getTopicPattern())
                                .mergeFrom(options))
                        .addAllReversed(old.getTopicsList().stream()
                                .filter(topic -> topic.getState() != LinkTopic.State.STATE_NOT_COPIED)
                                .map(topic ->
                                        topic.toBuilder().clearPartitions().build())
                                .toList())))
                .thenCompose(created -> other.delete(name).thenApply(unpromoted -> created));
    }

    /** All links, with their topics but not their partitions. */
    public CompletableFuture<List<LinkDescription>> list() {
        return offLoop(cluster.call(LinkServiceGrpc.getDescribeLinksMethod(), DescribeLinksRequest.getDefaultInstance())
                .thenApply(DescribeLinksResponse::getLinksList));
    }

    public CompletableFuture<LinkDescription> describe(String name) {
        if (name.isEmpty()) {
            throw new IllegalArgumentException("A link's name cannot be empty");
        }
        var request = DescribeLinksRequest.newBuilder()
                .setName(name)
                .setWithPartitions(true)
                .build();
        return offLoop(cluster.call(LinkServiceGrpc.getDescribeLinksMethod(), request)
                .thenApply(response -> response.getLinks(0)));
    }

    /** Changes the options that are present. */
    public CompletableFuture<Void> alter(String name, LinkOptions options) {
        var request =
                AlterLinkRequest.newBuilder().setName(name).setOptions(options).build();
        return offLoop(
                cluster.call(LinkServiceGrpc.getAlterLinkMethod(), request).thenAccept(response -> {}));
    }

    public CompletableFuture<Void> pause(String name) {
        return alter(name, LinkOptions.newBuilder().setPaused(true).build());
    }

    public CompletableFuture<Void> resume(String name) {
        return alter(name, LinkOptions.newBuilder().setPaused(false).build());
    }

    /** Compares all that one partition has copied by now with the source. Its time-out applies to each part of the log. */
    public CompletableFuture<VerifyLinkResponse> verify(String name, TopicPartition partition) {
        var request = VerifyLinkRequest.newBuilder()
                .setName(name)
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .build();
        return offLoop(cluster.call(LinkServiceGrpc.getVerifyLinkMethod(), request)
                .thenCompose(first -> verifyRest(request, first)));
    }

    /** Not being promoted is no failure: the response then says what was in the way. */
    public CompletableFuture<PromoteLinkResponse> promote(PromoteLinkRequest request) {
        long timeoutMs =
                (request.hasTimeoutMs() ? Math.max(0, request.getTimeoutMs()) : PROMOTION_MS) + PROMOTION_SLACK_MS;
        return offLoop(cluster.callAtMostOnce(LinkServiceGrpc.getPromoteLinkMethod(), request, timeoutMs));
    }

    /** The link's topics stay, as after a forced promotion. Gives those that had not been promoted. */
    public CompletableFuture<List<String>> delete(String name) {
        return offLoop(cluster.callAtMostOnce(
                        LinkServiceGrpc.getDeleteLinkMethod(),
                        DeleteLinkRequest.newBuilder().setName(name).build())
                .thenApply(response -> List.copyOf(response.getUnpromotedTopicsList())));
    }

    private CompletableFuture<CreateLinkResponse> create(CreateLinkRequest.Builder request) {
        return offLoop(cluster.call(LinkServiceGrpc.getCreateLinkMethod(), request.build()));
    }

    /** Stops at the end that the first response gave, since the copy may grow as fast as it is compared. */
    private CompletableFuture<VerifyLinkResponse> verifyRest(VerifyLinkRequest request, VerifyLinkResponse sum) {
        if (!sum.getProblem().isEmpty() || sum.getNextOffset() >= sum.getCopiedOffset()) {
            return completedFuture(sum);
        }
        return cluster.call(
                        LinkServiceGrpc.getVerifyLinkMethod(),
                        request.toBuilder().setFromOffset(sum.getNextOffset()).build())
                .thenCompose(part -> verifyRest(
                        request,
                        sum.toBuilder()
                                .setNextOffset(part.getNextOffset())
                                .setProblem(part.getProblem())
                                .setEqualRecords(sum.getEqualRecords() + part.getEqualRecords())
                                .setCompactedRecords(sum.getCompactedRecords() + part.getCompactedRecords())
                                .build()));
    }
}
