package io.millrace.core.fetch;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.limits.ConcurrencyLimit;
import io.millrace.remote.RemoteStorage;
import io.millrace.remote.RemoteTimeSearch;
import io.millrace.remote.store.ObjectStores.StoreWork;
import io.millrace.runtime.Loop;
import io.millrace.storage.read.TimedOffset;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;

/** Runs the remote halves of searches by time, so that a store which hangs holds up no other search. Thread-safe. */
final class RemoteSearches {
    private static final int MAX_RUNNING = 4;
    private static final int MAX_WAITING = 10_000;

    private final RemoteStorage storage;

    /** Leaves the store's other threads to fetches. */
    private final ConcurrencyLimit limit = new ConcurrencyLimit(MAX_RUNNING);

    RemoteSearches(RemoteStorage storage) {
        this.storage = storage;
    }

    /** Gives the result of the whole search, or a refusal once the time is up. */
    CompletableFuture<Outcome<TimedOffset>> complete(
            RemoteTimeSearch search, TimedOffset local, Loop loop, long timeoutMs) {
        TimedOffset localResult = local.equals(OffsetLookup.NOT_FOUND) ? null : local;
        if (!search.isNeeded(localResult)) {
            return completedFuture(Outcome.ok(local));
        }
        Outcome<TimedOffset> tooLate =
                Outcome.refused(ErrorCode.REQUEST_TIMED_OUT, "The object store has not been searched in time.");
        if (limit.waitingCount() >= MAX_WAITING) {
            return completedFuture(tooLate);
        }
        var result = new CompletableFuture<Outcome<TimedOffset>>();
        loop.execute(() -> {
            Loop.Timer timer = loop.schedule(timeoutMs, () -> result.complete(tooLate));
            limit.submit(() -> storage.call(
                            StoreWork.READ,
                            () -> result.isDone()
                                    ? local
                                    : Objects.requireNonNullElse(search.run(localResult), OffsetLookup.NOT_FOUND),
                            loop))
                    .thenAcceptAsync(
                            outcome -> {
                                timer.cancel();
                                result.complete(outcome);
                            },
                            loop);
        });
        return result;
    }
}
