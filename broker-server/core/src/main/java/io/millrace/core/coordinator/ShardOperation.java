package io.millrace.core.coordinator;

import io.millrace.common.Outcome;
import java.util.function.Consumer;

/**
 * An operation that runs on a partition's shard. It calls {@code answer} once, at once or later, after making its
 * writes.
 */
public interface ShardOperation<S, T> {
    void run(S state, Consumer<Outcome<T>> answer);
}
