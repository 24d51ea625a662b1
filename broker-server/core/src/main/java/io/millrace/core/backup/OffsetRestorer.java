package io.millrace.core.backup;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.backup.proto.RestoredOffsets;
import io.millrace.core.backup.proto.RestoredOffsetsResult;
import io.millrace.core.backup.proto.RestoredShareProgress;
import io.millrace.core.call.CallScope;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.groups.GroupCoordinator;
import io.millrace.core.groups.ShareGroupCoordinator;
import io.millrace.core.groups.offsets.CommittedOffset;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.core.groups.offsets.OffsetReplay;
import io.millrace.core.groups.share.ShareProgressReplay;
import io.millrace.core.peer.BackgroundWork;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.routing.RequestRouter;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RestoreState;
import io.millrace.metadata.image.Topic;
import io.millrace.records.RecordBatch;
import io.millrace.records.RecordBatches;
import io.millrace.replication.tiering.PartitionCut;
import io.millrace.storage.TopicPartition;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Commits the groups' offsets of a cut, and has share groups' progress restored. The two clusters may spread groups over different numbers of partitions, so the
 * cut's {@code __consumer_offsets} is read and not copied.
 */
final class OffsetRestorer {
    private static final PeerRpc<RestoredOffsets, RestoredOffsetsResult> COMMIT =
            new PeerRpc<>(RestoredOffsets.getDefaultInstance(), RestoredOffsetsResult.getDefaultInstance());
    private static final int OFFSETS_PER_COMMIT = 500;
    private static final int COMMITS_AT_ONCE = 64;

    private final BackupContext context;
    private final GroupCoordinator groups;
    private final RequestRouter router;
    private final ShareProgressRestorer shares;

    /** What one partition of the cut gives. */
    private record Requests(List<RestoredOffsets> commits, List<RestoredShareProgress> shares) {}

    OffsetRestorer(BackupContext context, GroupCoordinator groups) {
        this.context = context;
        this.groups = groups;
        this.router = new RequestRouter(context.metadata(), context.peers());
        this.shares = new ShareProgressRestorer(context, new ShareGroupCoordinator(groups), router);
        router.register(COMMIT, this::commitHere);
    }

    /**
     * Holds the offsets of one partition at a time.
     *
     * @param topics the restored topics, with the ids that they have here
     */
    CompletableFuture<Outcome<Done>> restore(RestoreState restore, RestoreSource source, Map<String, UUID> topics) {
        Topic offsetsTopic = source.image().topic(InternalTopic.GROUPS);
        return context.inTurn(
                IntStream.range(0, offsetsTopic == null ? 0 : offsetsTopic.partitionCount())
                        .iterator(),
                partition -> context.then(
                        context.onStore(() -> read(restore, source, topics, partition)),
                        requests -> context.then(
                                sendAll(requests.commits(), this::send),
                                done -> sendAll(requests.shares(), shares::send))));
    }

    static Predicate<ClusterImage> isRunning(long restoreId) {
        return image ->
                image.remote().restore().isRunning() && image.remote().restore().id() == restoreId;
    }

    private <T> CompletableFuture<Outcome<Done>> sendAll(
            List<T> requests, Function<T, CompletableFuture<Outcome<RestoredOffsetsResult>>> send) {
        return context.inTurn(
                Lists.partition(requests, COMMITS_AT_ONCE).iterator(),
                some -> BackgroundWork.all(some.stream().map(send).toList())
                        .thenApply(outcome -> outcome.and(Done.OK)));
    }

    private static Requests read(RestoreState restore, RestoreSource source, Map<String, UUID> topics, int partition)
            throws IOException {
        CutReader reader = requireNonNull(source.readerOf(InternalTopic.GROUPS, partition));
        var replay = new OffsetReplay(source.image());
        var shareReplay = new ShareProgressReplay();
        for (long offset = 0; offset < reader.cut().endOffset(); ) {
            for (RecordBatch batch : RecordBatches.in(reader.read(offset))) {
                replay.add(batch);
                shareReplay.add(batch);
                offset = batch.nextOffset();
            }
        }
        var commits = new ArrayList<RestoredOffsets>();
        replay.offsets().forEach((groupId, offsets) -> {
            var entries = new ArrayList<RestoredOffsets.Entry>();
            for (CommittedOffset offset : offsets) {
                PartitionCut data = source.partitions().get(new PartitionId(offset.topicId(), offset.partition()));
                if (data != null && topics.containsKey(offset.topic())) {
                    entries.add(RestoredOffsets.Entry.newBuilder()
                            .setTopic(offset.topic())
                            .setPartition(offset.partition())
                            // A client may have committed any number.
                            .setOffset(Math.min(offset.offset(), data.endOffset()))
                            .setMetadata(offset.metadata())
                            .build());
                }
            }
            Lists.partition(entries, OFFSETS_PER_COMMIT)
                    .forEach(some -> commits.add(RestoredOffsets.newBuilder()
                            .setRestoreId(restore.id())
                            .setGroupId(groupId)
                            .addAllEntries(some)
                            .build()));
        });
        return new Requests(commits, ShareProgressRestorer.requestsFor(restore, source, topics, shareReplay));
    }

    private CompletableFuture<Outcome<RestoredOffsetsResult>> send(RestoredOffsets commit) {
        CallScope scope = context.peers().backgroundScope(context.loop());
        return router.call(scope, COMMIT, commit, () -> groups.findCoordinator(commit.getGroupId()), scope.deadline());
    }

    /** The offsets get no leader epoch, since the restored batches have this cluster's. */
    private CompletableFuture<Outcome<RestoredOffsetsResult>> commitHere(RestoredOffsets commit) {
        var offsets = new LinkedHashMap<TopicPartition, OffsetCommit>();
        commit.getEntriesList()
                .forEach(entry -> offsets.put(
                        new TopicPartition(entry.getTopic(), entry.getPartition()),
                        new OffsetCommit(entry.getOffset(), -1, entry.getMetadata())));

        return groups.restore(commit.getGroupId(), offsets, isRunning(commit.getRestoreId()))
                .thenApply(outcome -> outcome.flatMap(refused -> refused.entrySet().stream()
                        .findFirst()
                        .map(first -> Outcome.<RestoredOffsetsResult>refused(
                                first.getValue(),
                                "The offset of group " + Text.quote(commit.getGroupId()) + " in " + first.getKey()
                                        + " is refused with " + first.getValue() + "."))
                        .orElse(Outcome.ok(RestoredOffsetsResult.getDefaultInstance()))));
    }
}
