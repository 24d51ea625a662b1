package io.millrace.grpc;

import io.millrace.common.Outcome;
import io.millrace.core.BrokerServer;
import io.millrace.core.query.ClusterQueries;
import io.millrace.core.query.PeerQueryClient;
import io.millrace.core.survey.proto.Answer;
import io.millrace.core.survey.proto.Question;
import io.millrace.runtime.Loop;
import java.util.concurrent.CompletableFuture;

/** Carries surveys between brokers. */
final class SurveyCourier implements PeerQueryClient {
    private static final int TIMEOUT_MS = 2_000;

    private final RequestRouter router;
    private final Loop loop;
    private final ClusterQueries queries;
    private final PeerRpc<Question, Answer> rpc;

    SurveyCourier(BrokerServer core, RequestRouter router, Loop loop) {
        this.router = router;
        this.loop = loop;
        queries = new ClusterQueries(core, this);
        rpc = router.define(Question.getDefaultInstance(), Answer.parser(), queries::answer);
    }

    ClusterQueries queries() {
        return queries;
    }

    @Override
    public CompletableFuture<Outcome<Answer>> ask(int brokerId, Question question) {
        return CompletableFuture.supplyAsync(() -> router.send(rpc, question, brokerId, loop, TIMEOUT_MS), loop)
                .thenCompose(sent -> sent);
    }
}
