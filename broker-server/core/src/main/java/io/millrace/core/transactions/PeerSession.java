package io.millrace.core.transactions;

import io.millrace.common.Outcome;
import io.millrace.core.proto.PeerAnswer;
import io.millrace.core.proto.PeerAnswers;
import io.millrace.core.proto.PeerCall;
import io.millrace.core.proto.PeerCalls;
import io.millrace.runtime.Loop;
import io.millrace.runtime.Pipe;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Serves another broker's {@link PeerLink}. The answers of one turn of the loop travel as one message. */
final class PeerSession {
    private final Loop loop;
    private final String clusterId;
    private final Function<PeerCall, CompletableFuture<Outcome<CoordinatorSequence>>> service;
    private final Pipe<PeerAnswers> out;
    private final PeerAnswers.Builder next = PeerAnswers.newBuilder();

    PeerSession(
            Loop loop,
            String clusterId,
            Function<PeerCall, CompletableFuture<Outcome<CoordinatorSequence>>> service,
            Pipe<PeerAnswers> out) {
        this.loop = loop;
        this.clusterId = clusterId;
        this.service = service;
        this.out = out;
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
            service.apply(call).thenAcceptAsync(outcome -> answer(call.getId(), outcome), loop);
        }
    }

    private void answer(long id, Outcome<CoordinatorSequence> outcome) {
        var answer = PeerAnswer.newBuilder()
                .setId(id)
                .setError(outcome.error().kafkaCode())
                .setMessage(outcome.message());
        next.addAnswers(outcome.isOk() ? answer.setStamp(outcome.value().toProto()) : answer);
        if (next.getAnswersCount() == 1) {
            loop.execute(() -> {
                out.send(next.build());
                next.clear();
            });
        }
    }
}
