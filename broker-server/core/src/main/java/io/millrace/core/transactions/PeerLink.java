package io.millrace.core.transactions;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.proto.PeerAnswer;
import io.millrace.core.proto.PeerAnswers;
import io.millrace.core.proto.PeerCall;
import io.millrace.core.proto.PeerCalls;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;

/** One shard's stream to one broker. The calls of one turn of the loop travel as one message. */
final class PeerLink {
    private static final int MAX_UNANSWERED = 100_000;
    private static final int MAX_CALLS_PER_MESSAGE = 100;
    private static final long CHECK_INTERVAL_MS = 100;

    /** Longer than a peer takes to give up on a call by itself. */
    private static final long PATIENCE_MS = 15_000;

    private record Unanswered(long sentMs, Consumer<Outcome<CoordinatorSequence>> answer) {}

    private final Loop loop;
    private final BooleanSupplier isPeerActive;
    private final Runnable onClosed;
    private final Pipe<PeerCalls> pipe;
    private final PeerCalls.Builder next;
    private final Map<Long, Unanswered> unanswered = new LinkedHashMap<>();
    private long nextId;
    private boolean checkScheduled;
    private boolean closed;

    PeerLink(
            Loop loop,
            String clusterId,
            Function<Pipe<PeerAnswers>, Pipe<PeerCalls>> dial,
            BooleanSupplier isPeerActive,
            Runnable onClosed) {
        this.loop = loop;
        this.isPeerActive = isPeerActive;
        this.onClosed = onClosed;
        this.next = PeerCalls.newBuilder().setClusterId(clusterId);
        this.pipe = dial.apply(Pipe.into(loop, this::onAnswers, this::close));
    }

    static <T> Outcome<T> unreachable() {
        return Outcome.refused(ErrorCode.COORDINATOR_NOT_AVAILABLE, "The other broker cannot be reached.");
    }

    void call(PeerCall.Builder call, Consumer<Outcome<CoordinatorSequence>> answer) {
        if (unanswered.size() >= MAX_UNANSWERED) {
            loop.execute(() -> answer.accept(unreachable()));
            return;
        }
        unanswered.put(nextId, new Unanswered(loop.nowMs(), answer));
        next.addCalls(call.setId(nextId++));
        if (next.getCallsCount() == 1) {
            loop.execute(this::send);
        } else if (next.getCallsCount() == MAX_CALLS_PER_MESSAGE) {
            send();
        }
        scheduleCheck();
    }

    private void send() {
        if (!closed && next.getCallsCount() > 0) {
            pipe.send(next.build());
            next.clearCalls();
        }
    }

    private void onAnswers(PeerAnswers answers) {
        for (PeerAnswer answer : answers.getAnswersList()) {
            Unanswered call = unanswered.remove(answer.getId());
            if (call != null) {
                call.answer.accept(outcomeOf(answer));
            }
        }
    }

    private void scheduleCheck() {
        if (!checkScheduled && !unanswered.isEmpty()) {
            checkScheduled = true;
            loop.schedule(CHECK_INTERVAL_MS, this::check);
        }
    }

    /** A peer that hangs keeps its connection, so the calls follow its work to its successor once it is fenced. */
    private void check() {
        checkScheduled = false;
        Optional<Unanswered> oldest = unanswered.values().stream().findFirst();
        if (oldest.isPresent() && (!isPeerActive.getAsBoolean() || loop.nowMs() - oldest.get().sentMs > PATIENCE_MS)) {
            close();
        }
        scheduleCheck();
    }

    private void close() {
        if (!closed) {
            closed = true;
            pipe.close();
            onClosed.run();
            List<Unanswered> lost = List.copyOf(unanswered.values());
            unanswered.clear();
            lost.forEach(call -> call.answer.accept(unreachable()));
        }
    }

    private static Outcome<CoordinatorSequence> outcomeOf(PeerAnswer answer) {
        if (answer.getError() == ErrorCode.NONE.kafkaCode()) {
            return Outcome.ok(CoordinatorSequence.of(answer.getStamp()));
        }
        ErrorCode error = Arrays.stream(ErrorCode.values())
                .filter(each -> each.kafkaCode() == answer.getError())
                .findFirst()
                .orElse(ErrorCode.UNKNOWN_SERVER_ERROR);
        return Outcome.refused(error, answer.getMessage());
    }
}
