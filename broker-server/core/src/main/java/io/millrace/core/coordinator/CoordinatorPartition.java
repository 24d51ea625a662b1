package io.millrace.core.coordinator;

import io.millrace.common.Outcome;
import io.millrace.metadata.image.Partition;
import io.millrace.metadata.image.Topic;
import io.millrace.replication.Leader;
import io.millrace.replication.Shard;
import io.millrace.runtime.CoalescedTask;
import io.millrace.runtime.Loop;
import io.millrace.storage.TopicPartition;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One partition of an internal topic. It has a {@link LoadedCoordinator} while this broker leads it. Shard only. */
final class CoordinatorPartition<S extends CoordinatorState> {
    private static final long RETRY_DELAY_MS = 1000;

    private final Shard shard;
    private final TopicPartition name;
    private final int brokerId;
    private final BiFunction<LeaderHandle, Runnable, LoadedCoordinator<S>> factory;
    private final CoalescedTask retry;
    private @Nullable LoadedCoordinator<S> coordinator;

    /** {@code factory} is also given the task to run when the coordinator unloads. */
    CoordinatorPartition(
            Shard shard,
            TopicPartition name,
            int brokerId,
            BiFunction<LeaderHandle, Runnable, LoadedCoordinator<S>> factory) {
        this.shard = shard;
        this.name = name;
        this.brokerId = brokerId;
        this.factory = factory;
        this.retry = new CoalescedTask(shard.loop(), this::refresh);
    }

    /** May be called on any thread. */
    void execute(Runnable task) {
        shard.loop().execute(task);
    }

    boolean isOn(Shard owner) {
        return shard.equals(owner);
    }

    Loop loop() {
        return shard.loop();
    }

    /** Starts loading if the image names this broker as the leader. */
    void refresh() {
        withCoordinator(current -> {});
    }

    void ifLoaded(Consumer<S> task) {
        if (coordinator != null) {
            coordinator.ifLoaded(task);
        }
    }

    <T> void call(String owner, ShardOperation<S, T> operation, CompletableFuture<Outcome<T>> result) {
        withCoordinator(current -> {
            if (current.isOk()) {
                current.value().call(owner, operation, result);
            } else {
                result.complete(current.refusal());
            }
        });
    }

    private void withCoordinator(Consumer<Outcome<LoadedCoordinator<S>>> task) {
        LoadedCoordinator<S> current = coordinator;
        if (current != null && current.isOpen()) {
            task.accept(Outcome.ok(current));
            return;
        }
        Topic topic = shard.image().topic(name.topic());
        Partition state = topic == null ? null : topic.partition(name.partition());
        if (topic == null || state == null || state.leader() != brokerId) {
            task.accept(LoadedCoordinator.notCoordinator(name));
            return;
        }
        shard.withLeader(name, topic.id(), -1, leader -> {
            if (leader.isOk()) {
                task.accept(Outcome.ok(load(leader.value())));
            } else {
                scheduleRetry();
                task.accept(LoadedCoordinator.notCoordinator(name));
            }
        });
    }

    private LoadedCoordinator<S> load(Leader leader) {
        LoadedCoordinator<S> current = coordinator;
        if (current == null || !current.isOpen()) {
            current = factory.apply(new LeaderHandle(shard, name, leader), this::onUnloaded);
            coordinator = current;
            current.load();
        }
        return current;
    }

    private void onUnloaded() {
        coordinator = null;
        scheduleRetry();
    }

    /**
     * A failed log can recover with no new image, and session and transaction timeouts must run without any request.
     */
    private void scheduleRetry() {
        retry.requestAfter(RETRY_DELAY_MS);
    }
}
