package io.millrace.core.peer;

import com.google.protobuf.Message;
import io.millrace.common.Done;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.runtime.Loop;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;

/** The steps of work that a broker does on its own behalf, on one loop and with the help of other brokers. */
public interface BackgroundWork {
    MetadataCache metadata();

    PeerNetwork peers();

    Loop loop();

    default ClusterImage image() {
        return metadata().image();
    }

    /** Whether this broker does the work that one does for all: it is the active broker with the lowest id. */
    default boolean isInCharge(ClusterImage image) {
        return image.brokers().stream()
                .filter(RegisteredBroker::isActive)
                .findFirst()
                .filter(first -> first.id() == metadata().nodeId())
                .isPresent();
    }

    /** Runs the next step on the loop, unless the first is refused. */
    default <T, R> CompletableFuture<Outcome<R>> then(
            CompletableFuture<Outcome<T>> first, Function<T, CompletableFuture<Outcome<R>>> next) {
        return first.thenComposeAsync(outcome -> outcome.then(() -> next.apply(outcome.value())), loop());
    }

    /** Completes when all have, with the first refusal if there is one. */
    static <T> CompletableFuture<Outcome<List<T>>> all(List<CompletableFuture<Outcome<T>>> futures) {
        return Futures.all(futures)
                .thenApply(outcomes -> outcomes.stream()
                        .filter(outcome -> !outcome.isOk())
                        .findFirst()
                        .map(Outcome::<List<T>>refusal)
                        .orElseGet(() ->
                                Outcome.ok(outcomes.stream().map(Outcome::value).toList())));
    }

    /** Runs the steps one after another, until one is refused. */
    default <T> CompletableFuture<Outcome<Done>> inTurn(
            Iterator<T> items, Function<T, CompletableFuture<Outcome<Done>>> step) {
        var result = new CompletableFuture<Outcome<Done>>();
        new Consumer<Outcome<Done>>() {
            @Override
            public void accept(Outcome<Done> last) {
                if (last.isOk() && items.hasNext()) {
                    step.apply(items.next())
                            .whenCompleteAsync(
                                    (outcome, failure) -> {
                                        if (failure == null) {
                                            accept(outcome);
                                        } else {
                                            result.completeExceptionally(failure);
                                        }
                                    },
                                    loop());
                } else {
                    result.complete(last);
                }
            }
        }.accept(Done.OK);
        return result;
    }

    /** Acts on the result on the loop. A failure is a bug, and stops the node. */
    default <T> void follow(CompletableFuture<T> future, Consumer<T> action) {
        future.whenComplete((value, failure) -> loop().execute(() -> {
            if (failure != null) {
                throw new IllegalStateException("Work in the background has failed", failure);
            }
            action.accept(value);
        }));
    }

    default CompletableFuture<Outcome<Done>> after(long delayMs) {
        var passed = new CompletableFuture<Outcome<Done>>();
        loop().schedule(delayMs, () -> passed.complete(Done.OK));
        return passed;
    }

    /** Makes one attempt. Call it on the loop. */
    default <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> ask(
            int brokerId, PeerRequest<Q, R> request) {
        return peers().call(peers().backgroundScope(loop()), brokerId, request, () -> image().isActive(brokerId));
    }
}
