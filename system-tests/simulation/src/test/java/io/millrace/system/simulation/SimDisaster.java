package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.backup.RestoreAdmin;
import io.millrace.core.security.Permissions;
import io.millrace.remote.ObjectKeys;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;

/**
 * Keeps what the store held at a random moment of a history. A cut of that is then restored into another cluster, which
 * has faults of its own meanwhile, and each workload checks its part.
 */
final class SimDisaster implements Workload {
    private static final ObjectKeys KEYS = new ObjectKeys(SimCluster.ID);
    private static final List<Fault.Kind> FAULTS = List.of(
            Fault.Kind.RESTART,
            Fault.Kind.KILL,
            Fault.Kind.LOSE_POWER,
            Fault.Kind.PAUSE,
            Fault.Kind.ISOLATE,
            Fault.Kind.CONTROLLER_FAILS_OVER,
            Fault.Kind.STORE_FLAKES,
            Fault.Kind.HEAL);

    private final SimCluster cluster;
    private final List<Workload> workloads;
    private final long firstCutId;
    private NavigableMap<String, byte[]> contents;
    private int moments;

    /** The workloads have created their topics. */
    SimDisaster(SimCluster cluster, List<Workload> workloads) {
        this.cluster = cluster;
        this.workloads = workloads;
        this.firstCutId = cluster.quorum.image().remote().backups().lastBegunId() + 1;
    }

    @Override
    public void check() {
        NavigableMap<String, byte[]> now = cluster.store.contents();
        if (!cutsIn(now).isEmpty() && cluster.time.random.nextInt(++moments) == 0) {
            contents = now;
        }
    }

    @Override
    public void verify() {
        var requested = cluster.broker(1).core().remote().store().requestBackup(Permissions.unrestricted());
        cluster.time.runUntil("the request for a backup", requested::isDone);
        cluster.time.runUntil(
                "a backup",
                () -> cluster.quorum.image().remote().backups().latest().stream()
                        .anyMatch(cut -> cut.id() >= requested.join().value()));
        check();
        Random random = cluster.time.random;
        List<Long> cuts = cutsIn(contents);
        // The oldest is the one whose objects the sweeper is about to delete.
        long cutId = cuts.get(random.nextBoolean() ? random.nextInt(cuts.size()) : cuts.size() - 1);
        SimCluster restored = restore(cutId, random);
        workloads.forEach(workload -> workload.verifyRestored(restored));
    }

    private SimCluster restore(long cutId, Random random) {
        SimCluster restored = SimCluster.restoringFrom(random.nextLong(), contents);
        List<String> topics = workloads.stream()
                .flatMap(workload -> workload.restoredTopics().stream())
                .toList();
        var started = restored.broker(2)
                .core()
                .remote()
                .restores()
                .start(
                        Permissions.unrestricted(),
                        new RestoreAdmin.RestoreSpec(SimObjectStore.SOURCE_URL, topics, cutId),
                        30_000);
        restored.time.runUntil("the start of the restore", started::isDone);
        assertThat(started.join().message()).isEmpty();
        for (int left = random.nextInt(4); left > 0; left--) {
            new Fault(FAULTS.get(random.nextInt(FAULTS.size())), 1 + random.nextInt(3), random.nextInt(200))
                    .inject(restored);
        }
        restored.heal();
        restored.time.runUntil(
                "the restore",
                () -> restored.brokers.stream()
                        .allMatch(broker -> broker.isServing()
                                && broker.core()
                                        .metadata()
                                        .image()
                                        .remote()
                                        .restore()
                                        .isDone()));
        return restored;
    }

    private List<Long> cutsIn(NavigableMap<String, byte[]> objects) {
        return objects.subMap(KEYS.cuts(), KEYS.cuts() + Character.MAX_VALUE).keySet().stream()
                .map(key -> KEYS.cutAt(key).orElseThrow())
                .filter(id -> id >= firstCutId)
                .sorted()
                .toList();
    }
}
