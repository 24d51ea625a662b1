package io.millrace.core.survey;

import io.millrace.core.survey.proto.Answer;
import io.millrace.core.survey.proto.Question;
import io.millrace.metadata.Outcome;
import java.util.concurrent.CompletableFuture;

/** Carries a question to another broker's {@link Survey#answer}. */
public interface Courier {
    /** Completes within a few seconds, whatever becomes of that broker. */
    CompletableFuture<Outcome<Answer>> ask(int brokerId, Question question);
}
