package io.millrace.core.coordinator;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import java.util.function.Consumer;

/** Catches the response to one request, which may come later, and must come only once. */
public final class Response<T> implements Consumer<Outcome<T>> {
    private Outcome<T> outcome;

    public static <T> Response<T> to(Consumer<Response<T>> request) {
        var response = new Response<T>();
        request.accept(response);
        return response;
    }

    @Override
    public void accept(Outcome<T> given) {
        assertThat(outcome).as("an earlier response to the same request").isNull();
        outcome = given;
    }

    public boolean isPending() {
        return outcome == null;
    }

    public T value() {
        return requireNonNull(outcome, "no response yet").value();
    }

    public ErrorCode error() {
        return requireNonNull(outcome, "no response yet").error();
    }
}
