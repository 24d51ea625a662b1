package io.millrace.core.routing;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.call.CallScope;
import io.millrace.core.call.Deadline;
import io.millrace.core.call.ErrorKind;
import io.millrace.core.routing.PartitionLeader.BatchWrite;
import io.millrace.metadata.image.PartitionId;
import io.millrace.replication.Appended;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;

/**
 * Keeps one stream's writes to one partition in order. Writes go one at a time, so that each can be retried or
 * forwarded. Once one has succeeded on this broker, the rest are pipelined for as long as that leader epoch lasts.
 */
public final class PartitionWriteQueue {
    private static final class Entry {
        final BatchWrite write;
        final Deadline deadline;
        final CompletableFuture<Outcome<Appended>> result = new CompletableFuture<>();
        boolean mayBeWritten;

        Entry(BatchWrite write, Deadline deadline) {
            this.write = write;
            this.deadline = deadline;
        }
    }

    private record Attempt(Entry entry, CompletableFuture<Outcome<Appended>> outcome) {}

    private final CallScope call;
    private final LeaderRouter leaders;
    private final PartitionId partition;
    private final Deque<Entry> waiting = new ArrayDeque<>();
    private final Deque<Attempt> pipelined = new ArrayDeque<>();
    private int provenEpoch = LeaderRouter.NOT_LED_HERE;
    private boolean isSendingAlone;

    public PartitionWriteQueue(CallScope call, LeaderRouter leaders, PartitionId partition) {
        this.call = call;
        this.leaders = leaders;
        this.partition = partition;
    }

    /** Completes on the call's loop. */
    public CompletableFuture<Outcome<Appended>> add(BatchWrite write, Deadline deadline) {
        var entry = new Entry(write, deadline);
        waiting.add(entry);
        sendWaiting();
        return entry.result;
    }

    public boolean isIdle() {
        return waiting.isEmpty() && pipelined.isEmpty() && !isSendingAlone;
    }

    private void sendWaiting() {
        while (!waiting.isEmpty() && !isSendingAlone && !call.isOver()) {
            if (provenEpoch != LeaderRouter.NOT_LED_HERE && provenEpoch == leaders.localEpoch(partition)) {
                pipeline(waiting.remove());
            } else if (pipelined.isEmpty()) {
                sendAlone(waiting.remove());
            } else {
                return;
            }
        }
    }

    private void sendAlone(Entry entry) {
        isSendingAlone = true;
        int epoch = leaders.localEpoch(partition);
        call.follow(leaders.append(call, entry.write, entry.deadline, entry.mayBeWritten), outcome -> {
            isSendingAlone = false;
            provenEpoch = outcome.isOk() ? epoch : LeaderRouter.NOT_LED_HERE;
            entry.result.complete(outcome);
            sendWaiting();
        });
    }

    private void pipeline(Entry entry) {
        // An entry that has been sent alone never comes here, so no forwarded request shares these bytes.
        var outcome = leaders.local().appendInPlace(call, entry.write, entry.deadline.remainingMs());
        pipelined.add(new Attempt(entry, outcome));
        call.follow(outcome, done -> completeInOrder());
    }

    private void completeInOrder() {
        while (!pipelined.isEmpty() && pipelined.getFirst().outcome().isDone()) {
            Attempt first = pipelined.getFirst();
            Outcome<Appended> outcome = first.outcome().join();
            if (LeaderRouter.mayRepeat(first.entry().write, outcome.error())) {
                provenEpoch = LeaderRouter.NOT_LED_HERE;
                if (pipelined.stream().allMatch(attempt -> attempt.outcome().isDone())) {
                    requeueRefused();
                }
                break;
            }
            pipelined.removeFirst().entry().result.complete(outcome);
        }
        sendWaiting();
    }

    /** Queues refused writes again, from the last to the first, unless that would put one behind a later write. */
    private void requeueRefused() {
        boolean isOvertaken = false;
        while (!pipelined.isEmpty()) {
            Attempt attempt = pipelined.removeLast();
            Outcome<Appended> outcome = attempt.outcome().join();
            if (!isOvertaken && LeaderRouter.mayRepeat(attempt.entry().write, outcome.error())) {
                attempt.entry().mayBeWritten = outcome.error() == ErrorCode.LEADERSHIP_LOST;
                waiting.addFirst(attempt.entry());
            } else {
                isOvertaken |= outcome.isOk() || ErrorKind.isUncertain(outcome.error());
                attempt.entry().result.complete(outcome);
            }
        }
    }
}
