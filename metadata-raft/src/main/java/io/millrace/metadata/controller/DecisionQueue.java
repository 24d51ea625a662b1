package io.millrace.metadata.controller;

import io.millrace.common.Invariants;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.runtime.Loop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Makes decisions in order and commits them, with one log entry in flight. Waiting decisions share the next. */
final class DecisionQueue {
    private static final int MAX_WAITING_CALLS = 20_000;
    private static final int MAX_DECISIONS_PER_ENTRY = 100;
    private static final int ENOUGH_RECORDS_PER_ENTRY = 10_000;

    /** Refused and validate-only calls take time without adding records, and heartbeats wait meanwhile. */
    private static final int ENOUGH_MS_PER_ENTRY = 50;

    /** May run again on a newer image, so it must change nothing but the draft. */
    interface Decision {
        /** Returns what to do once the draft has committed. */
        Runnable decide(MetadataDraft draft);
    }

    private final Loop loop;
    private final MetadataLog log;
    private final Supplier<ClusterImage> committed;
    private final Consumer<Throwable> onFailure;
    private final Deque<Decision> urgent = new ArrayDeque<>();
    private final Deque<Decision> calls = new ArrayDeque<>();
    private boolean committing;
    private boolean closed;

    DecisionQueue(Loop loop, MetadataLog log, Supplier<ClusterImage> committed, Consumer<Throwable> onFailure) {
        this.loop = loop;
        this.log = log;
        this.committed = committed;
        this.onFailure = onFailure;
    }

    /** For failover, which must not wait behind admin calls. Unbounded: callers limit what they queue for a broker. */
    void submitUrgent(Decision decision) {
        urgent.add(decision);
        advance();
    }

    /** Returns false if too many calls are waiting. */
    boolean offer(Decision decision) {
        if (calls.size() >= MAX_WAITING_CALLS) {
            return false;
        }
        calls.add(decision);
        advance();
        return true;
    }

    void close() {
        closed = true;
    }

    private void advance() {
        Invariants.check(loop.inLoop(), "a decision was submitted outside the controller's loop");
        if (committing || closed || (urgent.isEmpty() && calls.isEmpty())) {
            return;
        }
        committing = true;
        var draft = new MetadataDraft(committed.get());
        var taken = new ArrayList<Decision>();
        var afterCommit = new ArrayList<Runnable>();
        long endMs = loop.nowMs() + ENOUGH_MS_PER_ENTRY;
        while (taken.size() < MAX_DECISIONS_PER_ENTRY
                && (taken.isEmpty() || loop.nowMs() < endMs)
                && draft.weight() < ENOUGH_RECORDS_PER_ENTRY) {
            Decision decision = urgent.isEmpty() ? calls.poll() : urgent.poll();
            if (decision == null) {
                break;
            }
            taken.add(decision);
            afterCommit.add(decision.decide(draft));
        }
        var commit = draft.size() == 0 ? CompletableFuture.completedFuture(true) : log.append(draft.toChange());
        commit.whenComplete((applied, failure) -> loop.execute(() -> {
            if (closed) {
                return;
            }
            if (failure != null) {
                onFailure.accept(failure);
                return;
            }
            if (applied) {
                afterCommit.forEach(Runnable::run);
            } else {
                Collections.reverse(taken);
                taken.forEach(urgent::addFirst);
            }
            committing = false;
            advance();
        }));
    }
}
