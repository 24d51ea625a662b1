package io.millrace.core.share;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.share.RecordRange.State;
import io.millrace.core.share.ShareCounts.Event;
import io.millrace.metadata.image.Topic;
import io.millrace.records.InvalidBatchException;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes one share-partition's dead letters, a batch at a time, and finishes their records once they have committed. It never
 * gives one up. After a failover, or a write without an answer, a dead letter may be written twice. Shard only.
 */
final class DeadLetterWriter {
    private static final Logger LOG = LoggerFactory.getLogger(DeadLetterWriter.class);
    private static final int RETRY_MS = 1000;
    private static final int LOAD_WAIT_MS = 20;

    /** For a record that the topic refuses, while the others go on. */
    private static final int REFUSED_RETRY_MS = 10_000;

    private final ShareContext context;
    private final LedPartition partition;
    private final ShareState state;
    private final Runnable onChanged;
    private final BatchReader reader;
    private boolean isWriting;
    private long pausedUntilMs = Long.MIN_VALUE;

    /** After a batch is refused, so many records are written one by one, to find the cause. */
    private int singlesLeft;

    private String problem = "";

    DeadLetterWriter(ShareContext context, LedPartition partition, ShareState state, Runnable onChanged) {
        this.context = context;
        this.partition = partition;
        this.state = state;
        this.onChanged = onChanged;
        this.reader = new BatchReader(partition, () -> {});
    }

    String problem() {
        return state.ranges().recordsIn(State.DEAD_LETTER) == 0 ? "" : problem;
    }

    /** When {@link #run} has something to do, on the loop's clock. */
    long nextDeadlineMs() {
        RecordRange first = state.ranges().firstIn(State.DEAD_LETTER);
        return first == null || isWriting
                ? Long.MAX_VALUE
                : Math.max(partition.nowMs(), Math.max(pausedUntilMs, first.deadlineMs));
    }

    void run() {
        if (nextDeadlineMs() > partition.nowMs()) {
            return;
        }
        String name = state.config().deadLetterTopic();
        if (name.isEmpty()) {
            context.counts().add(Event.DISCARDED, state.ranges().recordsIn(State.DEAD_LETTER));
            List.copyOf(state.ranges().in(State.DEAD_LETTER)).forEach(state::finish);
            return;
        }
        isWriting = true;
        DeadLetterTopics topics = context.deadLetterTopics();
        topics.find(name, partition.image())
                .thenComposeAsync(topic -> topic.then(() -> writeOnceStored(topic.value())), partition.loop())
                .exceptionally(failure -> Outcome.refused(ErrorCode.UNKNOWN_SERVER_ERROR, String.valueOf(failure)))
                .thenAccept(outcome -> partition.loop().execute(() -> onDone(name, outcome)));
    }

    /** A deposed leader, whose locks expire, cannot store that. So it writes no dead letters of records that others accept. */
    private CompletableFuture<Outcome<Done>> writeOnceStored(Topic topic) {
        var stored = new CompletableFuture<Outcome<Done>>();
        state.writer().afterNextWrite(stored::complete);
        return stored.thenCompose(outcome ->
                outcome.then(() -> context.deadLetterTopics().inTurn(partition.loop(), () -> write(topic))));
    }

    private CompletableFuture<Outcome<Done>> write(Topic topic) {
        if (state.isClosed() || !partition.handle().isCurrent()) {
            return completedFuture(Done.OK);
        }
        var batch = new DeadLetterBatch(
                partition,
                state,
                singlesLeft > 0 ? 1 : Integer.MAX_VALUE,
                context.clock().millis());
        try {
            batch.fill(reader);
        } catch (IOException | InvalidBatchException e) {
            return completedFuture(
                    Outcome.refused(ErrorCode.KAFKA_STORAGE_ERROR, "A record cannot be read: " + e.getMessage()));
        } finally {
            reader.release();
        }
        if (batch.covered().isEmpty()) {
            pausedUntilMs = partition.nowMs() + LOAD_WAIT_MS;
            return completedFuture(Done.OK);
        }
        singlesLeft = Math.max(0, singlesLeft - 1);
        return context.deadLetterTopics()
                .append(partition, topic, batch.build())
                .thenApplyAsync(
                        appended -> state.isClosed() ? Done.OK : onAppended(topic, batch, appended), partition.loop());
    }

    private Outcome<Done> onAppended(Topic topic, DeadLetterBatch batch, Outcome<Done> appended) {
        if (appended.isOk()) {
            context.counts().add(Event.DEAD_LETTER_WRITTEN, batch.recordCount());
            batch.covered().forEach(state::finish);
            problem = state.ranges().recordsIn(State.DEAD_LETTER) == 0 ? "" : problem;
        } else if (ErrorKind.of(appended.error()) != ErrorKind.INVALID) {
            return appended;
        } else if (batch.recordCount() > 1) {
            singlesLeft = batch.recordCount();
        } else {
            RecordRange refused = batch.covered().get(0);
            state.ranges().move(refused, State.DEAD_LETTER, partition.nowMs() + REFUSED_RETRY_MS);
            report(topic.name(), "It refuses the dead letter of offset " + refused.first + ": " + appended.message());
        }
        return Done.OK;
    }

    private void onDone(String topicName, Outcome<Done> outcome) {
        isWriting = false;
        if (!outcome.isOk() && !state.isClosed()) {
            pausedUntilMs = partition.nowMs() + RETRY_MS;
            report(topicName, outcome.message());
        }
        onChanged.run();
    }

    private void report(String topicName, String reason) {
        String text = "Dead letters cannot be written to " + topicName + ". " + reason;
        if (problem.isEmpty()) {
            LOG.warn("Records of {} stay unfinished. {}", partition, Text.printable(text));
        }
        problem = text;
    }
}
