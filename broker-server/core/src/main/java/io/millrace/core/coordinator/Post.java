package io.millrace.core.coordinator;

import io.millrace.metadata.Outcome;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import io.millrace.metadata.runtime.Loop;
import io.millrace.replication.Leader;
import io.millrace.replication.Shard;
import io.millrace.storage.TopicPartition;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One partition of an internal topic. It holds a tenure whenever this broker leads it. Shard only. */
final class Post<S extends CoordinatedState> {
    private static final long RETRY_DELAY_MS = 1000;

    private final Shard shard;
    private final TopicPartition name;
    private final int brokerId;
    private final BiFunction<Seat, Runnable, Tenure<S>> tenures;
    private @Nullable Tenure<S> tenure;
    private boolean retryScheduled;

    /** {@code tenures} is also given what to run when the tenure ends. */
    Post(Shard shard, TopicPartition name, int brokerId, BiFunction<Seat, Runnable, Tenure<S>> tenures) {
        this.shard = shard;
        this.name = name;
        this.brokerId = brokerId;
        this.tenures = tenures;
    }

    /** May be called on any thread. */
    void execute(Runnable task) {
        shard.loop().execute(task);
    }

    Loop loop() {
        return shard.loop();
    }

    /** Takes up the post if the image gives it to this broker. */
    void refresh() {
        withTenure(current -> {});
    }

    void ifLoaded(Consumer<S> task) {
        if (tenure != null) {
            tenure.ifLoaded(task);
        }
    }

    <T> void call(String owner, Action<S, T> action, CompletableFuture<Outcome<T>> result) {
        withTenure(current -> {
            if (current.isOk()) {
                current.value().call(owner, action, result);
            } else {
                result.complete(current.refusal());
            }
        });
    }

    private void withTenure(Consumer<Outcome<Tenure<S>>> task) {
        Tenure<S> current = tenure;
        if (current != null && current.isOpen()) {
            task.accept(Outcome.ok(current));
            return;
        }
        Topic topic = shard.image().topic(name.topic());
        Partition state = topic == null ? null : topic.partition(name.partition());
        if (topic == null || state == null || state.leader() != brokerId) {
            task.accept(Tenure.notCoordinator(name));
            return;
        }
        shard.withLeader(name, topic.id(), -1, leader -> {
            if (leader.isOk()) {
                task.accept(Outcome.ok(takeUp(leader.value())));
            } else {
                retrySoon();
                task.accept(Tenure.notCoordinator(name));
            }
        });
    }

    private Tenure<S> takeUp(Leader leader) {
        Tenure<S> current = tenure;
        if (current == null || !current.isOpen()) {
            current = tenures.apply(new Seat(shard, name, leader), this::vacate);
            tenure = current;
            current.load();
        }
        return current;
    }

    private void vacate() {
        tenure = null;
        retrySoon();
    }

    /** A log that failed comes back with no change of image, and its time-outs must run without any call. */
    private void retrySoon() {
        if (!retryScheduled) {
            retryScheduled = true;
            shard.loop().schedule(RETRY_DELAY_MS, () -> {
                retryScheduled = false;
                refresh();
            });
        }
    }
}
