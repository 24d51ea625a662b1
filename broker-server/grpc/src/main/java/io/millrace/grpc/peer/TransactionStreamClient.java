package io.millrace.grpc.peer;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.peer.PeerMessages;
import io.millrace.core.peer.PeerTransport;
import io.millrace.core.proto.PeerAnswer;
import io.millrace.core.proto.PeerAnswers;
import io.millrace.core.proto.PeerCall;
import io.millrace.core.proto.PeerCalls;
import io.millrace.core.proto.PeerStamp;
import io.millrace.runtime.CoalescedTask;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** One shard's stream of {@code PeerRpc.TRANSACTION} requests to one broker. Those of one turn of the loop travel as one message. */
final class TransactionStreamClient {
    private static final int MAX_UNANSWERED = 100_000;
    private static final int MAX_CALLS_PER_MESSAGE = 100;

    private final int brokerId;
    private final Runnable onClosed;
    private final Pipe<PeerCalls> pipe;
    private final PeerCalls.Builder next;
    private final CoalescedTask flush;
    private final Map<Long, CompletableFuture<Outcome<PeerStamp>>> unanswered = new LinkedHashMap<>();
    private long nextId;
    private boolean isClosed;

    TransactionStreamClient(
            Loop loop,
            String clusterId,
            int brokerId,
            Function<Pipe<PeerAnswers>, Pipe<PeerCalls>> dial,
            Runnable onClosed) {
        this.brokerId = brokerId;
        this.onClosed = onClosed;
        this.next = PeerCalls.newBuilder().setClusterId(clusterId);
        this.flush = new CoalescedTask(loop, this::flush);
        this.pipe = dial.apply(Pipe.into(loop, this::onAnswers, this::close));
    }

    /** Abandoning a request closes the stream, since the broker hangs or the network has cut the connection in silence. */
    CompletableFuture<Outcome<PeerStamp>> send(PeerCall call) {
        if (unanswered.size() >= MAX_UNANSWERED) {
            return CompletableFuture.completedFuture(
                    PeerTransport.notSent(brokerId, "too many requests are unanswered"));
        }
        long id = nextId++;
        var result = new CompletableFuture<Outcome<PeerStamp>>();
        unanswered.put(id, result);
        result.whenComplete((outcome, cancellation) -> {
            if (unanswered.containsKey(id)) {
                close();
            }
        });
        next.addCalls(call.toBuilder().setId(id));
        if (next.getCallsCount() == MAX_CALLS_PER_MESSAGE) {
            flush();
        } else {
            flush.request();
        }
        return result;
    }

    private void flush() {
        if (!isClosed && next.getCallsCount() > 0) {
            pipe.send(next.build());
            next.clearCalls();
        }
    }

    private void onAnswers(PeerAnswers answers) {
        for (PeerAnswer answer : answers.getAnswersList()) {
            CompletableFuture<Outcome<PeerStamp>> result = unanswered.remove(answer.getId());
            if (result != null) {
                result.complete(outcomeOf(answer));
            }
        }
    }

    private void close() {
        if (!isClosed) {
            isClosed = true;
            pipe.close();
            onClosed.run();
            var lost = List.copyOf(unanswered.values());
            unanswered.clear();
            lost.forEach(result -> result.complete(PeerTransport.noAnswer(brokerId, "the stream has ended")));
        }
    }

    private static Outcome<PeerStamp> outcomeOf(PeerAnswer answer) {
        return answer.getError() == ErrorCode.NONE.kafkaCode()
                ? Outcome.ok(answer.getStamp())
                : PeerMessages.refusal(error -> error.kafkaCode() == answer.getError(), answer.getMessage());
    }
}
