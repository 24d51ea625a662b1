package io.millrace.replication;

import io.millrace.storage.LogDamage;
import io.millrace.storage.PartitionLog;
import java.util.NavigableSet;
import java.util.TreeSet;

/** Finds the extent of the damage in each segment where a read has met some, one segment at a time. */
final class DamageInspector {
    private final Shard shard;
    private final Replica replica;
    private final ReplicaHealth health;
    private final Runnable onDamage;
    private final NavigableSet<Long> suspectSegments = new TreeSet<>();

    DamageInspector(Shard shard, Replica replica, ReplicaHealth health, Runnable onDamage) {
        this.shard = shard;
        this.replica = replica;
        this.health = health;
        this.onDamage = onDamage;
    }
    /** Scans all of a segment in which a read has met damage. */
    void inspect(long segmentOffset, boolean evenIfKnown) {
        PartitionLog own = replica.idleLog();
        boolean isKnown = own != null && !evenIfKnown && own.damage().isKnownIn(segmentOffset);
        if (!isKnown && suspectSegments.add(segmentOffset) && suspectSegments.size() == 1) {
            replica.whenLogIsIdle(this::inspectNext);
        }
    }

    private void inspectNext() {
        long offset = suspectSegments.first();
        PartitionLog own = replica.idleLog();
        LogDamage.Inspection inspection = own == null ? null : own.damage().inspect(offset);
        if (own == null || inspection == null) {
            onInspected(offset);
            return;
        }
        replica.runConcurrently(
                inspection,
                failed -> replica.whenLogIsIdle(() -> {
                    failed.ifPresent(health::checkDirectory);
                    if (failed.isEmpty() && own.equals(replica.idleLog())) {
                        inspection.apply();
                        onDamage.run();
                    }
                    onInspected(offset);
                }));
    }

    private void onInspected(long offset) {
        suspectSegments.remove(offset);
        if (!suspectSegments.isEmpty()) {
            shard.loop().execute(() -> replica.whenLogIsIdle(this::inspectNext));
        }
    }
}
