package io.millrace.grpc.peer;

import io.millrace.common.Outcome;
import io.millrace.core.proto.PeerAnswer;
import io.millrace.core.proto.PeerAnswers;
import io.millrace.core.proto.PeerCall;
import io.millrace.core.proto.PeerCalls;
import io.millrace.core.proto.PeerStamp;
import io.millrace.runtime.CoalescedTask;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Serves another broker's {@link TransactionStreamClient}. The answers of one turn of the loop travel as one message. */
final class TransactionStreamServer {
    private final Loop loop;
    private final String clusterId;
    private final Function<PeerCall, CompletableFuture<Outcome<PeerStamp>>> handler;
    private final Pipe<PeerAnswers> out;
    private final PeerAnswers.Builder next = PeerAnswers.newBuilder();
    private final CoalescedTask flush;

    TransactionStreamServer(
            Loop loop,
            String clusterId,
            Function<PeerCall, CompletableFuture<Outcome<PeerStamp>>> handler,
            Pipe<PeerAnswers> out) {
        this.loop = loop;
        this.clusterId = clusterId;
        this.handler = handler;
        this.out = out;
        this.flush = new CoalescedTask(loop, this::flush);
    }

    Pipe<PeerCalls> calls() {
        return Pipe.into(loop, this::onCalls, out::close);
    }

    private void onCalls(PeerCalls calls) {
        if (!calls.getClusterId().equals(clusterId)) {
            out.close();
            return;
        }
        for (PeerCall call : calls.getCallsList()) {
            handler.apply(call).thenAcceptAsync(outcome -> answer(call.getId(), outcome), loop);
        }
    }

    private void answer(long id, Outcome<PeerStamp> outcome) {
        var answer = PeerAnswer.newBuilder()
                .setId(id)
                .setError(outcome.error().kafkaCode())
                .setMessage(outcome.message());
        next.addAnswers(outcome.isOk() ? answer.setStamp(outcome.value()) : answer);
        flush.request();
    }

    private void flush() {
        out.send(next.build());
        next.clear();
    }
}
