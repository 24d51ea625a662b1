package io.millrace.core.query;

import io.millrace.common.Outcome;
import io.millrace.core.survey.proto.Answer;
import io.millrace.core.survey.proto.Question;
import java.util.concurrent.CompletableFuture;

/** Carries a question to another broker's {@link ClusterQueries#answer}. */
public interface PeerQueryClient {
    /** Completes within a few seconds, whatever becomes of that broker. */
    CompletableFuture<Outcome<Answer>> ask(int brokerId, Question question);
}
