package io.millrace.core.queue;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Futures;
import io.millrace.core.call.CallContext;
import io.millrace.core.call.RefusedException;
import io.millrace.core.queue.proto.PeerListRedrivePositions;
import io.millrace.core.queue.proto.PeerSetRedrivePosition;
import io.millrace.core.security.TopicAction;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.metadata.image.PartitionId;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import io.millrace.v1.FetchResponse;
import io.millrace.v1.RedriveDeadLettersRequest;
import io.millrace.v1.RedriveDeadLettersResponse;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/**
 * Serves one RedriveDeadLetters, a chunk of the dead letter topic at a time. The group's position is stored after a chunk has
 * been sent back, so a call that fails may repeat records, and never loses one.
 */
final class DeadLetterRedrive {
    /** What is left to read of one partition of the dead letter topic. */
    private record Span(PartitionId partition, long offset, long endOffset) {}

    private final QueueContext context;
    private final CallContext call;
    private final String groupId;
    private final long maxRecords;
    private final boolean isDryRun;
    private final Deque<Span> spans = new ArrayDeque<>();
    private final RedriveDeadLettersResponse.Builder counts = RedriveDeadLettersResponse.newBuilder();
    private final CompletableFuture<RedriveDeadLettersResponse> result = new CompletableFuture<>();

    DeadLetterRedrive(QueueContext context, CallContext call, RedriveDeadLettersRequest request) {
        this.context = context;
        this.call = call;
        this.groupId = request.getGroupId();
        this.maxRecords = request.getMaxRecords() == 0 ? Long.MAX_VALUE : request.getMaxRecords();
        this.isDryRun = request.getDryRun();
    }

    /** Of the chunks that are complete. */
    RedriveDeadLettersResponse counts() {
        return counts.build();
    }

    CompletableFuture<RedriveDeadLettersResponse> run() {
        RefusedException.demand(call.permissions().toUseGroup(groupId));
        context.demandFeature();
        String name = context.configs()
                .node()
                .shareConfig(context.metadata().image().configs(ConfigResource.group(groupId)))
                .deadLetterTopic();
        if (name.isEmpty()) {
            throw new RefusedException(
                    ErrorCode.INVALID_CONFIG,
                    "The group has no dead letter topic: errors.deadletterqueue.topic.name is not set.");
        }
        counts.setDeadLetterTopic(name);
        continueAfter(context.topics().find(call, TopicAction.FETCH, name).thenCompose(this::findSpans));
        return result;
    }

    private CompletableFuture<Done> findSpans(Topic topic) {
        var request = PeerListRedrivePositions.newBuilder().setGroupId(groupId).build();
        return context.coordinator()
                .demand(call, QueueCoordinatorRpcs.REDRIVE_POSITIONS, request, groupId)
                .thenCompose(stored -> {
                    Map<PartitionId, Long> positions = QueueCoordinatorRpcs.byPartition(stored.getPositionsList());
                    return Futures.map(
                            IntStream.range(0, topic.partitionCount()).boxed().toList(), index -> {
                                var id = new PartitionId(topic.id(), index);
                                return new PlainLogReader(context, call, id)
                                        .endOffset()
                                        .thenApply(end -> new Span(id, positions.getOrDefault(id, 0L), end));
                            });
                })
                .thenApply(found -> {
                    found.forEach(this::push);
                    return Done.DONE;
                });
    }

    private void push(Span span) {
        if (span.offset() < span.endOffset()) {
            spans.add(span);
        }
    }

    private long recordsLeft() {
        return maxRecords - counts.getRequeued() - counts.getRewritten();
    }

    private void continueAfter(CompletableFuture<Done> previous) {
        call.onLoop(previous).whenComplete((done, failure) -> {
            if (failure != null) {
                result.completeExceptionally(failure);
            } else if (spans.isEmpty() || recordsLeft() == 0) {
                result.complete(counts());
            } else {
                continueAfter(call.inStep(step -> sendChunk(step, spans.remove())));
            }
        });
    }

    private CompletableFuture<Done> sendChunk(CallContext step, Span span) {
        RefusedException.demand(call.permissions().toUseGroup(groupId));
        RefusedException.demand(call.permissions().onTopic(TopicAction.FETCH, counts.getDeadLetterTopic()));
        var log = new PlainLogReader(context, step, span.partition());
        return log.startOffset()
                .thenCompose(start -> start >= span.endOffset()
                        ? completedFuture(Done.DONE)
                        : log.read(Math.max(start, span.offset()), offset -> offset < span.endOffset())
                                .thenCompose(read -> sendChunk(step, span, read)));
    }

    private CompletableFuture<Done> sendChunk(CallContext step, Span span, FetchResponse read) {
        List<StoredDeadLetter> letters = read.getRecordsList().stream()
                .filter(record -> StoredDeadLetter.belongsTo(groupId, record))
                .limit(recordsLeft())
                .map(StoredDeadLetter::of)
                .toList();
        long next = letters.size() == recordsLeft()
                ? letters.get(letters.size() - 1).stored().getOffset() + 1
                : Math.min(read.getNextOffset(), span.endOffset());
        List<SourceRedrive> sources = bySource(step, letters);
        return Futures.inTurn(sources, SourceRedrive::plan)
                .thenCompose(
                        planned -> isDryRun ? completedFuture(planned) : apply(step, sources, span.partition(), next))
                .thenApply(done -> {
                    long requeued = sources.stream()
                            .mapToLong(each -> each.requeued().size())
                            .sum();
                    long rewritten = sources.stream()
                            .mapToLong(each -> each.rewritten().size())
                            .sum();
                    counts.setRequeued(counts.getRequeued() + requeued)
                            .setRewritten(counts.getRewritten() + rewritten)
                            .setSkipped(counts.getSkipped() + letters.size() - requeued - rewritten);
                    push(new Span(span.partition(), next, span.endOffset()));
                    return done;
                });
    }

    private List<SourceRedrive> bySource(CallContext step, List<StoredDeadLetter> letters) {
        var bySource = new TreeMap<TopicPartition, List<StoredDeadLetter>>();
        for (StoredDeadLetter letter : letters) {
            if (letter.source() != null) {
                bySource.computeIfAbsent(letter.source(), first -> new ArrayList<>())
                        .add(letter);
            }
        }
        return bySource.entrySet().stream()
                .map(each -> new SourceRedrive(context, step, groupId, each.getKey(), each.getValue()))
                .toList();
    }

    private CompletableFuture<Done> apply(
            CallContext step, List<SourceRedrive> sources, PartitionId partition, long next) {
        sources.forEach(SourceRedrive::demandWrite);
        var position = PeerSetRedrivePosition.newBuilder()
                .setGroupId(groupId)
                .setPosition(QueueCoordinatorRpcs.position(partition, next))
                .build();
        return Futures.inTurn(sources, SourceRedrive::apply)
                .thenCompose(sent -> context.coordinator()
                        .demand(step, QueueCoordinatorRpcs.SET_REDRIVE_POSITION, position, groupId))
                .thenApply(stored -> Done.DONE);
    }
}
