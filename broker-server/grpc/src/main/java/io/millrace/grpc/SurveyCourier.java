package io.millrace.grpc;

import io.millrace.core.BrokerCore;
import io.millrace.core.survey.Courier;
import io.millrace.core.survey.Survey;
import io.millrace.core.survey.proto.Answer;
import io.millrace.core.survey.proto.Question;
import io.millrace.metadata.Outcome;
import io.millrace.metadata.runtime.Loop;
import java.util.concurrent.CompletableFuture;

/** Carries surveys between brokers. */
final class SurveyCourier implements Courier {
    private static final int TIMEOUT_MS = 2_000;

    private final Errands errands;
    private final Loop loop;
    private final Survey survey;
    private final Errand<Question, Answer> errand;

    SurveyCourier(BrokerCore core, Errands errands, Loop loop) {
        this.errands = errands;
        this.loop = loop;
        survey = new Survey(core, this);
        errand = errands.define(Question.getDefaultInstance(), Answer.parser(), survey::answer);
    }

    Survey survey() {
        return survey;
    }

    @Override
    public CompletableFuture<Outcome<Answer>> ask(int brokerId, Question question) {
        return CompletableFuture.supplyAsync(() -> errands.send(errand, question, brokerId, loop, TIMEOUT_MS), loop)
                .thenCompose(sent -> sent);
    }
}
