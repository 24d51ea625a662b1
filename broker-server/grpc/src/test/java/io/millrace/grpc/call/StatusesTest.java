package io.millrace.grpc.call;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.millrace.common.ErrorCode;
import io.millrace.core.call.RefusedException;
import io.millrace.v1.Trailers;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatusesTest {
    @ParameterizedTest
    @CsvSource({
        "UNKNOWN_TOPIC_OR_PARTITION, NOT_FOUND, UNKNOWN_TOPIC_OR_PARTITION",
        "NOT_COORDINATOR, UNAVAILABLE, NOT_COORDINATOR",
        "NOT_ENOUGH_REPLICAS, UNAVAILABLE, NOT_ENOUGH_REPLICAS",
        "REQUEST_TIMED_OUT, DEADLINE_EXCEEDED, REQUEST_TIMED_OUT",
        "TOPIC_AUTHORIZATION_FAILED, PERMISSION_DENIED, TOPIC_AUTHORIZATION_FAILED",
        "MESSAGE_TOO_LARGE, INVALID_ARGUMENT, MESSAGE_TOO_LARGE",
        "LEADERSHIP_LOST, UNKNOWN, NOT_LEADER_OR_FOLLOWER"
    })
    void aRefusalGetsAStatusAndKafkasNameForIt(ErrorCode error, Status.Code code, String name) {
        StatusRuntimeException status = Statuses.of(new CompletionException(new RefusedException(error, "why")));

        assertThat(status.getStatus().getCode()).isEqualTo(code);
        assertThat(status.getStatus().getDescription()).isEqualTo("why");
        assertThat(status.getTrailers().get(Trailers.ERROR)).isEqualTo(name);
    }

    /** Proxies repeat a call that was UNAVAILABLE. */
    @Test
    void aWriteThatMayHaveTakenEffectIsNeverUnavailable() {
        var partial = new RefusedException(ErrorCode.NOT_ENOUGH_REPLICAS, "", RefusedException.Effect.PARTIAL);

        assertThat(Statuses.of(partial).getStatus().getCode()).isEqualTo(Status.Code.UNKNOWN);
        assertThat(List.of(ErrorCode.LEADERSHIP_LOST, ErrorCode.UNKNOWN_SERVER_ERROR, ErrorCode.KAFKA_STORAGE_ERROR))
                .allMatch(error -> Statuses.status(error, "").getStatus().getCode() == Status.Code.UNKNOWN);
    }

    @Test
    void aMessageThatQuotesTheCallerFitsAHeader() {
        assertThat(Statuses.status(ErrorCode.INVALID_REQUEST, "x".repeat(100_000))
                        .getStatus()
                        .getDescription())
                .hasSize(603)
                .endsWith("x...");
    }

    @Test
    void aBugTellsTheCallerNothingOfItself() {
        Status status =
                Statuses.of(new IllegalStateException("internal detail")).getStatus();

        assertThat(status.getCode()).isEqualTo(Status.Code.UNKNOWN);
        assertThat(status.getDescription()).isEqualTo("The broker failed; its log says why");
    }
}
