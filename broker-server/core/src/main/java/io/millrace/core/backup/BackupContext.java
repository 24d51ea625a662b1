package io.millrace.core.backup;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.protobuf.Message;
import io.millrace.common.Done;
import io.millrace.common.Futures;
import io.millrace.common.Outcome;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.peer.PeerRequest;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.BackupState;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.metadata.image.RegisteredBroker;
import io.millrace.metadata.image.RemoteCodec;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.ReplaceBackups;
import io.millrace.remote.RemoteStorage;
import io.millrace.remote.store.ObjectStores;
import io.millrace.replication.ReplicaManager;
import io.millrace.runtime.Loop;
import java.time.InstantSource;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * What backups and restores work with.
 *
 * @param loop the shard on which all of them run, apart from the work on single partitions
 */
public record BackupContext(
        RemoteStorage storage,
        MetadataCache metadata,
        ControllerClient controller,
        PeerNetwork peers,
        ReplicaManager replicas,
        Supplier<NodeConfig> config,
        InstantSource clock,
        Loop loop) {
    ClusterImage image() {
        return metadata.image();
    }

    BackupState backups() {
        return image().remote().backups();
    }

    CutObjects cutObjects() {
        return new CutObjects(storage.store(), storage.keys());
    }

    /** Whether this broker does the work that one does for all: it is the active broker with the lowest id. */
    boolean isInCharge(ClusterImage image) {
        return image.brokers().stream()
                .filter(RegisteredBroker::isActive)
                .findFirst()
                .filter(first -> first.id() == metadata.nodeId())
                .isPresent();
    }

    /** Runs the next step on the loop, unless the first is refused. */
    <T, R> CompletableFuture<Outcome<R>> then(
            CompletableFuture<Outcome<T>> first, Function<T, CompletableFuture<Outcome<R>>> next) {
        return first.thenComposeAsync(outcome -> outcome.then(() -> next.apply(outcome.value())), loop);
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
    <T> CompletableFuture<Outcome<Done>> inTurn(Iterator<T> items, Function<T, CompletableFuture<Outcome<Done>>> step) {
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
                                    loop);
                } else {
                    result.complete(last);
                }
            }
        }.accept(Done.OK);
        return result;
    }

    /** Acts on the result on the loop. A failure is a bug, and stops the node. */
    <T> void follow(CompletableFuture<T> future, Consumer<T> action) {
        future.whenComplete((value, failure) -> loop.execute(() -> {
            if (failure != null) {
                throw new IllegalStateException("A backup or restore has failed", failure);
            }
            action.accept(value);
        }));
    }

    CompletableFuture<Outcome<Done>> after(long delayMs) {
        var passed = new CompletableFuture<Outcome<Done>>();
        loop.schedule(delayMs, () -> passed.complete(Done.OK));
        return passed;
    }

    <T> CompletableFuture<Outcome<T>> onStore(RemoteStorage.StoreTask<T> task) {
        return storage.call(ObjectStores.StoreWork.MAINTENANCE, task, loop);
    }

    /** Makes one attempt. Call it on the loop. */
    <Q extends Message, R extends Message> CompletableFuture<Outcome<R>> ask(int brokerId, PeerRequest<Q, R> request) {
        return peers.call(peers.backgroundScope(loop), brokerId, request, () -> image().isActive(brokerId));
    }

    /** Changes the state of the backups, and does so again on the newer state if another change came first. */
    CompletableFuture<Outcome<BackupState>> updateBackups(Function<BackupState, Outcome<BackupState>> change) {
        BackupState before = backups();
        Outcome<BackupState> wanted = change.apply(before);
        if (!wanted.isOk() || wanted.value().equals(before)) {
            return completedFuture(wanted);
        }
        var replace = ReplaceBackups.newBuilder()
                .setExpected(RemoteCodec.store(before))
                .setWanted(RemoteCodec.store(wanted.value()));
        return then(
                controller.call(Call.newBuilder().setReplaceBackups(replace), 0),
                reply -> reply.getOvertaken() ? updateBackups(change) : completedFuture(wanted));
    }
}
