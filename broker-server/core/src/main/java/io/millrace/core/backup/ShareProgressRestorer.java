package io.millrace.core.backup;

import com.google.common.collect.Sets;
import io.millrace.common.Outcome;
import io.millrace.core.backup.proto.RestoredOffsetsResult;
import io.millrace.core.backup.proto.RestoredShareProgress;
import io.millrace.core.call.CallScope;
import io.millrace.core.groups.ShareGroupCoordinator;
import io.millrace.core.groups.share.ShareProgressReplay;
import io.millrace.core.groups.share.ShareProgressReplay.GroupPartition;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.proto.StoredSharePartition;
import io.millrace.core.routing.RequestRouter;
import io.millrace.core.share.ShareStateRows;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RestoreState;
import io.millrace.metadata.image.Topic;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Gives the coordinators the share groups' progress of a cut, under the ids that the topics have here. */
final class ShareProgressRestorer {
    private static final PeerRpc<RestoredShareProgress, RestoredOffsetsResult> STORE =
            new PeerRpc<>(RestoredShareProgress.getDefaultInstance(), RestoredOffsetsResult.getDefaultInstance());

    private final BackupContext context;
    private final ShareGroupCoordinator groups;
    private final RequestRouter router;

    ShareProgressRestorer(BackupContext context, ShareGroupCoordinator groups, RequestRouter router) {
        this.context = context;
        this.groups = groups;
        this.router = router;
        router.register(STORE, this::storeHere);
    }

    /** One request for each partition, since a state can be large. None reaches past the cut's end offset. */
    static List<RestoredShareProgress> requestsFor(
            RestoreState restore, RestoreSource source, Map<String, UUID> topicIds, ShareProgressReplay replay)
            throws IOException {
        Map<GroupPartition, List<StoredSharePartition>> states = replay.states();
        var requests = new ArrayList<RestoredShareProgress>();
        for (GroupPartition each :
                Sets.union(states.keySet(), replay.redrivePositions().keySet())) {
            Topic then = source.image().topic(each.partition().topicId());
            UUID topicId = then == null ? null : topicIds.get(then.name());
            CutReader data = then == null || topicId == null
                    ? null
                    : source.readerOf(then.name(), each.partition().index());
            if (topicId == null || data == null) {
                continue;
            }
            var request = RestoredShareProgress.newBuilder()
                    .setRestoreId(restore.id())
                    .setGroupId(each.groupId())
                    .setTopicId(MetadataProtos.of(topicId))
                    .setPartition(each.partition().index());
            List<StoredSharePartition> parts = states.get(each);
            if (parts != null) {
                request.setState(ShareStateRows.merged(parts, validEndOffset(parts.get(parts.size() - 1), data)));
            }
            Long redrivePosition = replay.redrivePositions().get(each);
            if (redrivePosition != null) {
                request.setRedrivePosition(Math.min(redrivePosition, data.cut().endOffset()));
            }
            requests.add(request.build());
        }
        return requests;
    }

    CompletableFuture<Outcome<RestoredOffsetsResult>> send(RestoredShareProgress request) {
        CallScope scope = context.peers().backgroundScope(context.loop());
        return router.call(scope, STORE, request, () -> groups.findCoordinator(request.getGroupId()), scope.deadline());
    }

    /**
     * After an unclean election, offsets that the group has finished may hold other records. A leader finds that out from the
     * epochs when it loads the state, but the restored batches lose theirs.
     */
    private static long validEndOffset(StoredSharePartition latest, CutReader data) throws IOException {
        long endOffset = Math.min(latest.getEndOffset(), data.cut().endOffset());
        return latest.getLastEpoch() < 0 ? endOffset : data.endOfEpoch(latest.getLastEpoch(), endOffset);
    }

    private CompletableFuture<Outcome<RestoredOffsetsResult>> storeHere(RestoredShareProgress request) {
        return groups.restore(
                        request.getGroupId(),
                        new PartitionId(MetadataProtos.uuid(request.getTopicId()), request.getPartition()),
                        request.hasState() ? request.getState() : null,
                        request.hasRedrivePosition() ? request.getRedrivePosition() : null,
                        OffsetRestorer.isRunning(request.getRestoreId()))
                .thenApply(outcome -> outcome.map(done -> RestoredOffsetsResult.getDefaultInstance()));
    }
}
