package io.millrace.system.simulation;

import io.millrace.core.groups.common.MemberIdentity;
import io.millrace.core.groups.offsets.OffsetCommit;
import io.millrace.storage.TopicPartition;
import java.util.Map;

/** Commits a rising offset for a group, and reads it back, at whichever broker claims to be the coordinator. */
final class SimOffsetCommitter implements Workload {
    private static final String GROUP = "counting";
    private static final TopicPartition READ = new TopicPartition(SimCluster.TOPIC, 0);

    private final Timeline time;
    private final SimCalls calls;
    private long acknowledged;
    private boolean stopped;

    SimOffsetCommitter(SimCluster cluster) {
        this.time = cluster.time;
        this.calls = new SimCalls(cluster);
        commit();
    }

    @Override
    public void verify() {
        long before = acknowledged;
        time.runUntil("offset commits", () -> acknowledged > before + 1);
        stopped = true;
    }

    private void commit() {
        var offsets = Map.of(READ, new OffsetCommit(acknowledged + 1, -1, ""));
        calls.onGroup(GROUP, core -> core.groups().commit(GROUP, MemberIdentity.NONE, offsets))
                .thenAccept(outcome -> {
                    time.require(outcome.isOk() && outcome.value().isEmpty(), () -> "a commit was refused: " + outcome);
                    acknowledged++;
                    time.after(time.random.nextInt(400), this::readBack);
                });
    }

    private void readBack() {
        calls.committed(GROUP, READ).thenAccept(found -> {
            time.require(
                    found.isOk() && found.value() == acknowledged,
                    () -> "offset " + acknowledged + " was committed, and " + found + " fetched");
            if (!stopped) {
                commit();
            }
        });
    }
}
