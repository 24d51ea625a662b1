package io.millrace.core.backup;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.millrace.common.Outcome;
import io.millrace.core.metadata.ControllerClient;
import io.millrace.core.metadata.MetadataCache;
import io.millrace.core.peer.BackgroundWork;
import io.millrace.core.peer.PeerNetwork;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.BackupState;
import io.millrace.metadata.image.RemoteCodec;
import io.millrace.metadata.proto.Call;
import io.millrace.metadata.proto.ReplaceBackups;
import io.millrace.remote.RemoteStorage;
import io.millrace.remote.store.ObjectStores;
import io.millrace.replication.ReplicaManager;
import io.millrace.runtime.Loop;
import java.time.InstantSource;
import java.util.concurrent.CompletableFuture;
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
        Loop loop)
        implements BackgroundWork {

    BackupState backups() {
        return image().remote().backups();
    }

    CutObjects cutObjects() {
        return new CutObjects(storage.store(), storage.keys());
    }

    <T> CompletableFuture<Outcome<T>> onStore(RemoteStorage.StoreTask<T> task) {
        return storage.call(ObjectStores.StoreWork.MAINTENANCE, task, loop);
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
