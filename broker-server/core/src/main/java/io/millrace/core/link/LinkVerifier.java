package io.millrace.core.link;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.Deadline;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.fetch.FetchLimits;
import io.millrace.core.fetch.FetchPosition;
import io.millrace.core.fetch.FetchService;
import io.millrace.core.fetch.FetchedRecords;
import io.millrace.core.fetch.Isolation;
import io.millrace.core.fetch.ReadSource;
import io.millrace.core.limits.ConcurrencyLimit;
import io.millrace.core.link.copy.CopiedBatches;
import io.millrace.core.link.proto.CompareLogs;
import io.millrace.core.link.proto.LogComparison;
import io.millrace.core.link.source.LinkContext;
import io.millrace.core.link.source.SourceClient;
import io.millrace.core.link.source.SourceFetch;
import io.millrace.core.link.source.SourcePartition;
import io.millrace.core.metadata.ConfigCache;
import io.millrace.core.peer.PeerRpc;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.ClusterLink;
import io.millrace.metadata.image.LinkedTopic;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Topic;
import io.millrace.records.InvalidBatchException;
import io.millrace.replication.ReplicaManager;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;

/** On a partition's leader, reads the copy and the source side by side, for a second at a time. It runs on one loop. */
final class LinkVerifier {
    static final PeerRpc<CompareLogs, LogComparison> RPC =
            new PeerRpc<>(CompareLogs.getDefaultInstance(), LogComparison.getDefaultInstance());

    private static final long STEP_MS = 1000;
    private static final int CHUNK_BYTES = 2 << 20;
    private static final int MAX_WAIT_MS = 5000;

    private final LinkContext context;
    private final ReplicaManager replicas;
    private final FetchService fetches;
    private final ConfigCache configs;
    private final Executor io;

    /** Bounds the chunks that are held. */
    private final ConcurrencyLimit steps = new ConcurrencyLimit(4);

    LinkVerifier(LinkContext context, ReplicaManager replicas, FetchService fetches, ConfigCache configs, Executor io) {
        this.context = context;
        this.replicas = replicas;
        this.fetches = fetches;
        this.configs = configs;
        this.io = io;
    }

    /** Serves {@link #RPC}. Any thread may call it. */
    CompletableFuture<Outcome<LogComparison>> compare(CompareLogs request) {
        ClusterImage image = context.image();
        Topic topic = image.topic(MetadataProtos.uuid(request.getTopicId()));
        LinkedTopic linked = topic == null ? null : image.links().topic(topic.id());
        ClusterLink link = linked == null ? null : image.links().byId().get(linked.linkId());
        if (topic == null || linked == null || link == null) {
            return completedFuture(
                    Outcome.refused(ErrorCode.NOT_LEADER_OR_FOLLOWER, "This broker knows of no such linked topic."));
        }
        return steps.submit(() -> context.then(
                LeaderHandle.<LogComparison.Builder>call(
                        replicas,
                        topic,
                        request.getPartition(),
                        -1,
                        (handle, answer) -> answer.accept(Outcome.ok(LogComparison.newBuilder()
                                .setNextOffset(Math.max(
                                        request.getFromOffset(),
                                        handle.leader().log().startOffset()))
                                .setCopiedOffset(handle.leader().copy().copiedOffset())))),
                result -> new Step(
                                topic, request.getPartition(), context.sources().of(link), result)
                        .run(linked)));
    }

    private final class Step {
        private final Topic topic;
        private final TopicPartition name;
        private final SourceClient source;
        private final LogComparison.Builder result;
        private final Deadline deadline = Deadline.after(context.loop(), STEP_MS);

        Step(Topic topic, int partition, SourceClient source, LogComparison.Builder result) {
            this.topic = topic;
            this.name = new TopicPartition(topic.name(), partition);
            this.source = source;
            this.result = result;
        }

        CompletableFuture<Outcome<LogComparison>> run(LinkedTopic linked) {
            CompletableFuture<Outcome<SourcePartition>> found = source.metadata(List.of(topic.name()))
                    .thenApply(outcome -> outcome.flatMap(
                            metadata -> metadata.checkPartitionCount(topic.name(), topic.partitionCount())
                                    .and(metadata.route(name, linked.sourceTopicId()))));
            return context.then(
                            found,
                            route -> context.then(
                                    source.endOffset(route),
                                    end -> context.then(source.startOffset(route), start -> {
                                        result.setSourceEndOffset(end)
                                                .setNextOffset(Math.max(result.getNextOffset(), start));
                                        if (end < result.getCopiedOffset()
                                                || (end > result.getCopiedOffset() && !linked.isCopy())) {
                                            result.setProblem("The source ends at offset " + end
                                                    + ", and what was copied at " + result.getCopiedOffset() + ".");
                                        }
                                        return proceed(route);
                                    })))
                    .thenApply(outcome -> {
                        // Retention has passed the offset, and the next step starts after it.
                        if (!outcome.isOk() && outcome.error() != ErrorCode.OFFSET_OUT_OF_RANGE) {
                            result.setProblem(outcome.message());
                        }
                        return Outcome.ok(result.build());
                    });
        }

        private CompletableFuture<Outcome<Done>> proceed(SourcePartition route) {
            long offset = result.getNextOffset();
            if (offset >= result.getCopiedOffset() || !result.getProblem().isEmpty()) {
                return completedFuture(Done.OK);
            }
            CompletableFuture<Outcome<Done>> compared = context.then(
                    source.fetch(List.of(new SourceFetch.Wanted(route, offset, -1)), MAX_WAIT_MS, CHUNK_BYTES),
                    there -> readOwn(offset)
                            .thenApplyAsync(
                                    here -> compare(here, there.results().get(0)), io)
                            .whenCompleteAsync((outcome, failure) -> there.close(), context.loop()));
            return context.then(compared, done -> deadline.isExpired() ? completedFuture(Done.OK) : proceed(route));
        }

        private CompletableFuture<Outcome<FetchedRecords>> readOwn(long offset) {
            return fetches.fetch(
                            List.of(new FetchPosition(topic, name.partition(), -1, offset, -1, CHUNK_BYTES)),
                            new FetchLimits(MAX_WAIT_MS, 1, CHUNK_BYTES, Isolation.READ_UNCOMMITTED, ReadSource.LEADER),
                            context.loop())
                    .thenApply(results -> results.get(0));
        }

        private Outcome<Done> compare(Outcome<FetchedRecords> here, Outcome<SourceFetch.Fetched> there) {
            try {
                return here.flatMap(own -> there.flatMap(fetched -> CopiedBatches.whole(fetched.batches()))
                        .flatMap(whole -> {
                            if (own.sizeInBytes() == 0 || !whole.hasRemaining()) {
                                return Outcome.refused(
                                        ErrorCode.REQUEST_TIMED_OUT,
                                        "Offset " + result.getNextOffset() + " could not be read "
                                                + (whole.hasRemaining() ? "here." : "at the source."));
                            }
                            new BatchComparison(
                                            configs.effectiveFor(topic)
                                                    .cleanupPolicy()
                                                    .compacts(),
                                            result)
                                    .compare(own.records(), whole);
                            return Done.OK;
                        }));
            } catch (InvalidBatchException e) {
                return Outcome.refused(ErrorCode.CORRUPT_MESSAGE, e.getMessage() + ".");
            } finally {
                FetchedRecords.close(List.of(here));
            }
        }
    }
}
