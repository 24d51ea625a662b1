package io.millrace.core.coordinator;

import io.millrace.common.Outcome;
import java.util.function.Consumer;

/** A call on a state. It runs on the shard, and answers once, now or later, after making its writes. */
public interface ShardOperation<S, T> {
    void run(S state, Consumer<Outcome<T>> answer);
}
