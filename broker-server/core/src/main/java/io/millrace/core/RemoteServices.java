package io.millrace.core;

import io.millrace.core.admin.TopicDefaults;
import io.millrace.core.backup.BackupContext;
import io.millrace.core.backup.BackupDriver;
import io.millrace.core.backup.CutParticipant;
import io.millrace.core.backup.RestoreAdmin;
import io.millrace.core.backup.RestoreDriver;
import io.millrace.core.backup.RestoreParticipant;
import io.millrace.core.backup.StoreAdmin;
import io.millrace.core.backup.StoreChecks;
import io.millrace.core.backup.StoreMonitor;
import io.millrace.core.backup.StoreSweeper;
import io.millrace.core.metadata.MetadataPublisher;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.RemoteSettings;
import io.millrace.remote.ObjectKeys;
import io.millrace.remote.RemoteStorage;
import io.millrace.remote.SegmentObjects;
import io.millrace.remote.store.AbsentStore;
import io.millrace.remote.store.ObjectStore;
import io.millrace.remote.store.StoreUrl;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** Wires what a broker does with object stores, apart from its partitions' uploads and reads. */
public record RemoteServices(
        RemoteStorage storage, StoreMonitor monitor, StoreAdmin store, RestoreAdmin restores, List<Runnable> closers) {
    static RemoteStorage storageOf(NodeConfig config, String clusterId, Environment environment) {
        ObjectStore store = RemoteSettings.url(config)
                .map(environment.objectStores()::open)
                .orElseGet(() -> new AbsentStore(RemoteSettings.whyAbsent(config)));
        return new RemoteStorage(
                new SegmentObjects(store, new ObjectKeys(clusterId)),
                environment.objectStores(),
                RemoteSettings.cacheBytes(config),
                environment.linkLoop()::nowMs,
                () -> {
                    UUID random = environment.newIds().get();
                    return random.getMostSignificantBits() ^ random.getLeastSignificantBits();
                },
                environment.onFatal());
    }

    static RemoteServices of(
            BrokerServer server,
            BackupContext context,
            MetadataPublisher metadata,
            TopicDefaults defaults,
            Environment environment) {
        Optional<StoreUrl> url = RemoteSettings.url(context.config().get());
        var checks = new StoreChecks(context, url.orElse(null));
        var monitor = new StoreMonitor(context, checks);
        var sweeper = new StoreSweeper(context);
        var backups = new BackupDriver(context);
        var cuts = new CutParticipant(context, server.transactions());
        var participant = new RestoreParticipant(context);
        var restores = new RestoreDriver(context, participant, server.groups());
        if (url.isPresent()) {
            metadata.addListener(sweeper::onImage);
            metadata.watch(backups::review);
            metadata.watch(() -> cuts.onImage(metadata.image()));
            metadata.whenRegistered(checks::start);
        }
        metadata.watch(participant::onImage);
        metadata.watch(restores::onImage);
        return new RemoteServices(
                context.storage(),
                monitor,
                new StoreAdmin(context, checks, monitor),
                new RestoreAdmin(context, participant, defaults::awaitBrokers, environment.newIds()),
                List.of(
                        checks::close,
                        sweeper::close,
                        backups::close,
                        participant::close,
                        restores::close,
                        context.storage().store()::close));
    }

    void close() {
        closers.forEach(Runnable::run);
    }
}
