package io.millrace.core.queue;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.RefusedException;
import io.millrace.core.peer.PeerMessages;
import io.millrace.core.queue.proto.PeerRequeue;
import io.millrace.core.security.TopicAction;
import io.millrace.metadata.image.PartitionId;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.StoredRecord;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;

/** Sends some dead letters back to the one partition that they came from. {@link #plan} changes nothing. */
final class SourceRedrive {
    private final QueueContext context;
    private final CallContext call;
    private final String groupId;
    private final TopicPartition source;
    private final List<StoredDeadLetter> letters;
    private final Outcome<PartitionId> partition;

    /** The offsets, in the dead letter topic, of the letters whose record is still in the source's log. */
    private final Set<Long> inLog = new HashSet<>();

    SourceRedrive(
            QueueContext context,
            CallContext call,
            String groupId,
            TopicPartition source,
            List<StoredDeadLetter> letters) {
        this.context = context;
        this.call = call;
        this.groupId = groupId;
        this.source = source;
        this.letters = letters;
        this.partition = context.topics().partition(source.topic(), source.partition());
    }

    /** Finds out which of the records the partition still has. */
    CompletableFuture<Done> plan() {
        RefusedException.demand(call.permissions().onTopic(TopicAction.FETCH, source.topic()));
        if (!partition.isOk()) {
            return completedFuture(Done.DONE);
        }
        var byOffset = new TreeMap<Long, List<StoredDeadLetter>>();
        letters.forEach(letter -> byOffset.computeIfAbsent(letter.sourceOffset(), first -> new ArrayList<>())
                .add(letter));
        var log = new PlainLogReader(context, call, partition.value());
        return log.startOffset()
                .thenCombine(log.endOffset(), (start, end) -> byOffset.subMap(start, true, Math.max(start, end), false))
                .thenCompose(this::compare);
    }

    List<Long> requeued() {
        return letters.stream()
                .filter(this::isInLog)
                .map(StoredDeadLetter::sourceOffset)
                .toList();
    }

    List<NewRecord> rewritten() {
        return context.metadata().image().topic(source.topic()) == null
                ? List.of()
                : letters.stream()
                        .filter(letter -> !isInLog(letter) && letter.hasPayload())
                        .map(StoredDeadLetter::payload)
                        .toList();
    }

    void demandWrite() {
        if (!rewritten().isEmpty()) {
            RefusedException.demand(call.permissions().onTopic(TopicAction.PRODUCE, source.topic()));
        }
    }

    CompletableFuture<Done> apply() {
        return requeue().thenCompose(done -> write(rewritten()));
    }

    private boolean isInLog(StoredDeadLetter letter) {
        return inLog.contains(letter.stored().getOffset());
    }

    private CompletableFuture<Done> compare(NavigableMap<Long, List<StoredDeadLetter>> byOffset) {
        if (byOffset.isEmpty()) {
            return completedFuture(Done.DONE);
        }
        return call.inStep(step -> new PlainLogReader(context, step, partition.value())
                        .read(byOffset.firstKey(), byOffset::containsKey)
                        .thenApply(read -> {
                            for (StoredRecord record : read.getRecordsList()) {
                                requireNonNull(byOffset.get(record.getOffset())).stream()
                                        .filter(letter -> letter.isFor(record))
                                        .forEach(letter ->
                                                inLog.add(letter.stored().getOffset()));
                            }
                            return read.getNextOffset();
                        }))
                .thenCompose(next -> compare(
                        next > byOffset.lastKey() ? Collections.emptyNavigableMap() : byOffset.tailMap(next, true)));
    }

    private CompletableFuture<Done> requeue() {
        List<Long> offsets = requeued().stream().distinct().sorted().toList();
        if (offsets.isEmpty()) {
            return completedFuture(Done.DONE);
        }
        var request = PeerRequeue.newBuilder()
                .setGroupId(groupId)
                .setPartition(PeerMessages.encode(partition.value()))
                .addAllOffsets(offsets)
                .build();
        return context.router()
                .call(
                        call,
                        QueueLeaderRpcs.REQUEUE,
                        request,
                        () -> completedFuture(context.leaders().leaderOf(partition.value())),
                        call.deadline())
                .thenApply(RefusedException::valueOrThrow)
                .thenApply(done -> Done.DONE);
    }

    /** Halves a batch that is too large for the topic. */
    private CompletableFuture<Done> write(List<NewRecord> records) {
        if (records.isEmpty()) {
            return completedFuture(Done.DONE);
        }
        var request = ProduceRequest.newBuilder().setTopic(source.topic()).addAllRecords(records);
        if (partition.isOk()) {
            request.setPartition(source.partition());
        }
        int half = records.size() / 2;
        return call.inStep(step -> context.records().produce(step, request.build()))
                .thenApply(written -> Done.DONE)
                .exceptionallyCompose(failure -> half > 0
                                && failure.getCause() instanceof RefusedException refusal
                                && refusal.error() == ErrorCode.MESSAGE_TOO_LARGE
                        ? write(records.subList(0, half))
                                .thenCompose(done -> write(records.subList(half, records.size())))
                        : CompletableFuture.failedFuture(failure));
    }
}
