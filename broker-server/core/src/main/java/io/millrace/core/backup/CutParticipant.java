package io.millrace.core.backup;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.backup.proto.CutPart;
import io.millrace.core.backup.proto.CutPartRef;
import io.millrace.core.backup.proto.CutStep;
import io.millrace.core.backup.proto.CutStepResult;
import io.millrace.core.coordinator.LeaderHandle;
import io.millrace.core.metadata.Refusals;
import io.millrace.core.peer.BackgroundWork;
import io.millrace.core.peer.PeerRpc;
import io.millrace.core.transactions.TransactionCoordinator;
import io.millrace.metadata.image.BackupState;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.RemoteCodec;
import io.millrace.metadata.image.RemoteSegment;
import io.millrace.metadata.image.StoreClaim;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.tiering.PartitionCut;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Carries out the steps of a {@link CutAttempt} on this broker's coordinators and partitions. It runs on one loop. */
public final class CutParticipant {
    static final PeerRpc<CutStep, CutStepResult> STEP =
            new PeerRpc<>(CutStep.getDefaultInstance(), CutStepResult.getDefaultInstance());

    private static final Outcome<CutStepResult> NO_PART = Outcome.ok(CutStepResult.getDefaultInstance());

    private final BackupContext context;
    private final TransactionCoordinator transactions;
    private final Map<PartitionId, CompletableFuture<Outcome<PartitionCut>>> marked = new LinkedHashMap<>();
    private @Nullable CompletableFuture<Outcome<CutPartRef>> part;
    private long cutId;

    public CutParticipant(BackupContext context, TransactionCoordinator transactions) {
        this.context = context;
        this.transactions = transactions;
        context.peers().register(STEP, (scope, step) -> context.then(completedFuture(Done.OK), done -> serve(step)));
    }

    /** Gives a cut up when the metadata has, since it holds compaction back. Call it on any thread. */
    public void onImage(ClusterImage image) {
        BackupState backups = image.remote().backups();
        context.loop().execute(() -> {
            if (backups.lastBegunId() >= cutId && !backups.isCutting(cutId)) {
                forget();
            }
        });
    }

    private CompletableFuture<Outcome<CutStepResult>> serve(CutStep step) {
        return switch (step.getKind()) {
            case HOLD_COMMITS -> onCoordinators(step, transactions::holdCommits);
            case RELEASE_COMMITS -> onCoordinators(step, transactions::releaseCommits);
            case MARK -> mark(step);
            case COLLECT -> completedFuture(collect(step));
            case UNRECOGNIZED ->
                completedFuture(Outcome.refused(ErrorCode.UNSUPPORTED_VERSION, "Unknown step of a cut."));
        };
    }

    private CompletableFuture<Outcome<CutStepResult>> onCoordinators(
            CutStep step, BiFunction<Integer, Long, CompletableFuture<Outcome<Done>>> action) {
        return withoutPart(step.getTopicsList().stream()
                .flatMap(topic -> topic.getPartitionsList().stream())
                .map(partition -> action.apply(partition, step.getCutId()))
                .toList());
    }

    private CompletableFuture<Outcome<CutStepResult>> mark(CutStep step) {
        // The driver's image may be ahead of this broker's.
        CompletableFuture<Outcome<ClusterImage>> known = hasAll(step, context.image())
                ? completedFuture(Outcome.ok(context.image()))
                : context.controller().currentImage(CutAttempt.STEP_TIMEOUT_MS);
        return context.then(known, image -> {
            if (!hasAll(step, image) || !context.backups().isCutting(step.getCutId())) {
                return completedFuture(overtaken());
            }
            if (step.getCutId() != cutId) {
                forget();
                cutId = step.getCutId();
            }
            var marks = new ArrayList<CompletableFuture<Outcome<Done>>>();
            for (CutStep.Led led : step.getTopicsList()) {
                Topic topic = requireNonNull(image.topic(MetadataProtos.uuid(led.getTopicId())));
                for (int row = 0; row < led.getPartitionsCount(); row++) {
                    marks.add(mark(topic, led.getPartitions(row), led.getLeaderEpochs(row)));
                }
            }
            return withoutPart(marks);
        });
    }

    private static boolean hasAll(CutStep step, ClusterImage image) {
        return image.remote().backups().isCutting(step.getCutId())
                && step.getTopicsList().stream()
                        .allMatch(led -> image.topic(MetadataProtos.uuid(led.getTopicId())) != null);
    }

    private CompletableFuture<Outcome<Done>> mark(Topic topic, int partition, int leaderEpoch) {
        var uploaded = new CompletableFuture<Outcome<PartitionCut>>();
        if (marked.putIfAbsent(new PartitionId(topic.id(), partition), uploaded) != null) {
            return completedFuture(overtaken());
        }
        return LeaderHandle.call(context.replicas(), topic, partition, leaderEpoch, (handle, answer) -> {
            if (!handle.leader().hasCurrentWatermark()) {
                answer.accept(Refusals.watermarkUnknown(handle.name()));
                return;
            }
            if (!uploaded.isDone()) {
                CompletableFuture<Outcome<PartitionCut>> cut = handle.leader().cut();
                cut.thenAccept(uploaded::complete);
                uploaded.whenComplete((outcome, cancellation) -> cut.cancel(false));
            }
            answer.accept(Done.OK);
        });
    }

    private Outcome<CutStepResult> collect(CutStep step) {
        // A broker that has restarted has forgotten its marks.
        if (step.getCutId() != cutId || step.getMarked() != marked.size()) {
            return overtaken();
        }
        if (part == null) {
            var entries = new LinkedHashMap<PartitionId, PartitionCut>();
            boolean isComplete = true;
            for (var each : marked.entrySet()) {
                Outcome<PartitionCut> outcome = each.getValue().getNow(null);
                if (outcome == null) {
                    isComplete = false;
                } else if (outcome.isOk()) {
                    entries.put(each.getKey(), outcome.value());
                } else if (context.image().partition(each.getKey()) != null) {
                    return outcome.refusal();
                }
            }
            if (!isComplete) {
                return NO_PART;
            }
            part = write(entries);
        }
        return part.isDone()
                ? part.join()
                        .map(written ->
                                CutStepResult.newBuilder().setPart(written).build())
                : NO_PART;
    }

    private CompletableFuture<Outcome<CutPartRef>> write(Map<PartitionId, PartitionCut> entries) {
        StoreClaim claim = context.image().remote().claim();
        String key = context.storage()
                .keys()
                .partOf(cutId, context.metadata().nodeId(), context.storage().newNonce());
        return context.onStore(() -> {
            var stored = CutPart.newBuilder();
            entries.forEach((id, cut) -> stored.addEntries(CutPart.Entry.newBuilder()
                    .setTopicId(MetadataProtos.of(id.topicId()))
                    .setPartition(id.index())
                    .setStartOffset(cut.startOffset())
                    .setEndOffset(cut.endOffset())
                    .addAllSegments(
                            cut.segments().stream().map(RemoteCodec::store).toList())));
            LongSummaryStatistics sizes = entries.values().stream()
                    .flatMap(cut -> cut.segments().stream())
                    .mapToLong(RemoteSegment::dataBytes)
                    .summaryStatistics();
            context.storage().checkClaimed(claim);
            return CutPartRef.newBuilder()
                    .setKey(key)
                    .setObjectBytes(context.cutObjects().write(key, stored.build()))
                    .setSegments(sizes.getCount())
                    .setSegmentBytes(sizes.getSum())
                    .build();
        });
    }

    private void forget() {
        marked.values().forEach(cut -> cut.cancel(false));
        marked.clear();
        part = null;
    }

    private static CompletableFuture<Outcome<CutStepResult>> withoutPart(List<CompletableFuture<Outcome<Done>>> steps) {
        return BackgroundWork.all(steps).thenApply(outcome -> outcome.and(NO_PART));
    }

    private <T> Outcome<T> overtaken() {
        return Outcome.refused(
                ErrorCode.NOT_LEADER_OR_FOLLOWER,
                "Broker " + context.metadata().nodeId() + " has restarted, or the metadata has changed meanwhile.");
    }
}
