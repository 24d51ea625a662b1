package io.millrace.core.backup;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.backup.proto.CutManifest;
import io.millrace.core.backup.proto.CutPartRef;
import io.millrace.core.backup.proto.CutStep;
import io.millrace.core.backup.proto.CutStepResult;
import io.millrace.core.coordinator.InternalTopic;
import io.millrace.core.metadata.TopicNames;
import io.millrace.core.peer.BackgroundWork;
import io.millrace.metadata.image.BackupState;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.MetadataCodec;
import io.millrace.metadata.image.MetadataProtos;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * One attempt at a cut of the whole cluster. While no transaction commits, it marks the groups' offsets, and after them
 * every other partition. So the cut splits no transaction, and no group is ahead of its data. The records are uploaded
 * afterwards, while clients go on. It runs on one loop.
 */
final class CutAttempt {
    static final int STEP_TIMEOUT_MS = 5000;
    private static final long FIRST_POLL_MS = 20;
    private static final long MAX_POLL_MS = 1000;

    private final BackupContext context;
    private final long id;
    private final Map<Integer, Integer> markedByBroker = new TreeMap<>();

    CutAttempt(BackupContext context, long id) {
        this.context = context;
        this.id = id;
    }

    /** The metadata must show this cut as begun. Completes once it can be restored. */
    CompletableFuture<Outcome<Done>> run() {
        return context.then(
                mark(),
                marked -> context.then(
                        BackgroundWork.all(markedByBroker.keySet().stream()
                                .map(brokerId -> collect(brokerId, FIRST_POLL_MS))
                                .toList()),
                        parts ->
                                context.then(context.controller().provenImage(0), now -> publish(marked, now, parts))));
    }

    /** Gives the image whose partitions were marked. */
    private CompletableFuture<Outcome<ClusterImage>> mark() {
        ClusterImage before = context.image();
        Predicate<Topic> isTransactions = topic -> topic.name().equals(InternalTopic.TRANSACTIONS);
        Predicate<Topic> isOffsets = topic -> topic.name().equals(InternalTopic.GROUPS);
        // A transaction that commits just before the hold may have written to a new topic, so the image is taken after
        // it.
        CompletableFuture<Outcome<ClusterImage>> marked = context.then(
                context.then(
                        send(CutStep.Kind.HOLD_COMMITS, before, isTransactions),
                        held -> context.controller().provenImage(STEP_TIMEOUT_MS)),
                image -> context.then(
                        send(CutStep.Kind.MARK, image, isOffsets),
                        offsets -> send(
                                        CutStep.Kind.MARK,
                                        image,
                                        isOffsets.negate().and(topic -> isCut(topic, image)))
                                .thenApply(data -> data.map(done -> image))));
        return marked.thenComposeAsync(
                outcome -> context.then(
                        send(CutStep.Kind.RELEASE_COMMITS, before, isTransactions)
                                .thenApply(released -> outcome.and(released).and(outcome)),
                        image -> context.controller()
                                .provenImage(0)
                                .thenApply(after -> after.flatMap(now -> checkSameLeaders(before, image, now)))),
                context.loop());
    }

    private static boolean isCut(Topic topic, ClusterImage image) {
        return !topic.name().equals(InternalTopic.TRANSACTIONS)
                && !image.remote().restore().isRestoring(topic.id());
    }

    /** A broker that had been replaced as leader or coordinator, without knowing it, would have answered from the past. */
    private static Outcome<ClusterImage> checkSameLeaders(
            ClusterImage before, ClusterImage marked, ClusterImage after) {
        for (Topic now : after.topics()) {
            boolean isTransactions = now.name().equals(InternalTopic.TRANSACTIONS);
            Topic then = (isTransactions ? before : marked).topic(now.id());
            boolean isSame = then == null
                    ? !isTransactions
                    : IntStream.range(0, then.partitionCount())
                            .allMatch(index -> then.partitions().get(index).leaderEpoch()
                                    == now.partitions().get(index).leaderEpoch());
            if (!isSame) {
                return Outcome.refused(
                        ErrorCode.NOT_LEADER_OR_FOLLOWER, "A partition of '" + now.name() + "' has changed leader.");
            }
        }
        return Outcome.ok(marked);
    }

    private CompletableFuture<Outcome<Done>> send(CutStep.Kind kind, ClusterImage image, Predicate<Topic> isWanted) {
        var steps = new TreeMap<Integer, CutStep.Builder>();
        for (Topic topic : image.topics().stream().filter(isWanted).toList()) {
            var byLeader = new TreeMap<Integer, CutStep.Led.Builder>();
            for (int index = 0; index < topic.partitionCount(); index++) {
                Partition partition = topic.partitions().get(index);
                if (!partition.hasLeader()) {
                    return completedFuture(Outcome.refused(
                            ErrorCode.LEADER_NOT_AVAILABLE,
                            new TopicPartition(topic.name(), index) + " has no leader."));
                }
                byLeader.computeIfAbsent(
                                partition.leader(),
                                leader -> CutStep.Led.newBuilder().setTopicId(MetadataProtos.of(topic.id())))
                        .addPartitions(index)
                        .addLeaderEpochs(partition.leaderEpoch());
                if (kind == CutStep.Kind.MARK) {
                    markedByBroker.merge(partition.leader(), 1, Integer::sum);
                }
            }
            byLeader.forEach((leader, led) ->
                    steps.computeIfAbsent(leader, first -> step(kind)).addTopics(led));
        }
        return BackgroundWork.all(steps.entrySet().stream()
                        .map(step -> ask(step.getKey(), step.getValue()))
                        .toList())
                .thenApply(outcome -> outcome.and(Done.OK));
    }

    private CompletableFuture<Outcome<CutPartRef>> collect(int brokerId, long pollMs) {
        var collected = new CompletableFuture<Outcome<CutPartRef>>();
        poll(brokerId, pollMs, collected);
        return collected;
    }

    /** The first cut of a large cluster takes hours, so the polls do not form a chain of futures. */
    private void poll(int brokerId, long pollMs, CompletableFuture<Outcome<CutPartRef>> collected) {
        var step = step(CutStep.Kind.COLLECT).setMarked(requireNonNull(markedByBroker.get(brokerId)));
        context.follow(ask(brokerId, step), outcome -> {
            if (!outcome.isOk() || outcome.value().hasPart()) {
                collected.complete(outcome.map(CutStepResult::getPart));
            } else {
                long nextMs = Math.min(MAX_POLL_MS, pollMs + pollMs / 4);
                context.loop().schedule(pollMs, () -> poll(brokerId, nextMs, collected));
            }
        });
    }

    /** The metadata lists the cut before its manifest exists, so a cut that a restore can find has all its objects. */
    private CompletableFuture<Outcome<Done>> publish(ClusterImage marked, ClusterImage now, List<CutPartRef> parts) {
        // Brokers leave out the partitions of a topic that has been deleted since.
        Predicate<UUID> hasTopic =
                topicId -> now.topic(topicId) != null && isCut(requireNonNull(marked.topic(topicId)), marked);
        int topics = (int) marked.topics().stream()
                .filter(topic -> hasTopic.test(topic.id()) && !TopicNames.isInternal(topic.name()))
                .count();
        long segments = parts.stream().mapToLong(CutPartRef::getSegments).sum();
        long bytes = parts.stream().mapToLong(CutPartRef::getSegmentBytes).sum();
        CompletableFuture<Outcome<Long>> written = context.then(
                list(new BackupState.Cut(id, topics, segments, bytes, false)),
                listed -> context.onStore(() -> {
                    context.storage().checkClaimed(now.remote().claim());
                    return context.cutObjects()
                            .write(
                                    context.storage().keys().manifestOf(id),
                                    CutManifest.newBuilder()
                                            .setMetadata(MetadataCodec.encodeSnapshot(marked.forBackup(hasTopic)))
                                            .addAllParts(parts)
                                            .build());
                }));
        return context.then(written, size -> list(new BackupState.Cut(id, topics, segments, bytes, true)));
    }

    private CompletableFuture<Outcome<Done>> list(BackupState.Cut cut) {
        return context.updateBackups(backups -> backups.isCutting(id)
                        ? Outcome.ok(backups.with(cut))
                        : Outcome.refused(ErrorCode.NOT_COORDINATOR, "Another broker has taken the backups over."))
                .thenApply(outcome -> outcome.and(Done.OK));
    }

    private CutStep.Builder step(CutStep.Kind kind) {
        return CutStep.newBuilder().setCutId(id).setKind(kind);
    }

    private CompletableFuture<Outcome<CutStepResult>> ask(int brokerId, CutStep.Builder step) {
        return context.ask(brokerId, CutParticipant.STEP.request(step.build(), STEP_TIMEOUT_MS));
    }
}
