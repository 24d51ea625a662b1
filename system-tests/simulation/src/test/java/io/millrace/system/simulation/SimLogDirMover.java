package io.millrace.system.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.admin.LogDirAdmin;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.Topic;
import io.millrace.storage.TopicPartition;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Random;

/**
 * Keeps moving replicas between their brokers' log directories, which cancels some moves too. No partition may ever have
 * two logs on a broker, and in the end nothing of a move may be left.
 */
final class SimLogDirMover implements Workload {
    private final SimCluster cluster;
    private final Random random;
    private boolean stopped;

    SimLogDirMover(SimCluster cluster) {
        this.cluster = cluster;
        this.random = cluster.time.random;
        tick();
    }

    @Override
    public void check() {
        for (SimBroker broker : cluster.brokers) {
            for (String name : broker.disks().directories()) {
                TopicPartition partition = TopicPartition.ofDirectory(name);
                if (partition != null && !broker.disks().isSuperseding(name)) {
                    assertThat(broker.disks().segments(partition).stream()
                                    .map(Path::getParent)
                                    .distinct())
                            .as("the logs of %s on broker %d", name, broker.id)
                            .hasSizeLessThan(2);
                }
            }
        }
    }

    @Override
    public void verify() {
        stopped = true;
        cluster.time.runUntil(
                "the end of all moves between log directories",
                () -> cluster.brokers.stream()
                        .flatMap(broker -> broker.disks().directories().stream())
                        .noneMatch(name -> name.endsWith(".future") || name.endsWith(".moved")));
    }

    private void tick() {
        if (stopped) {
            return;
        }
        SimBroker broker = cluster.brokers.get(random.nextInt(cluster.brokers.size()));
        var wanted = new ArrayList<LogDirAdmin.ReplicaDirectory>();
        for (Topic topic : cluster.quorum.image().topics()) {
            for (int index : topic.indexesOn(broker.id)) {
                if (random.nextBoolean()) {
                    Path directory = SimDisks.DIRECTORIES.get(random.nextInt(SimDisks.DIRECTORIES.size()));
                    wanted.add(new LogDirAdmin.ReplicaDirectory(
                            new TopicPartition(topic.name(), index), directory.toString()));
                }
            }
        }
        if (broker.isServing()) {
            broker.core().logDirAdmin().alter(Permissions.unrestricted(), wanted);
        }
        cluster.time.after(1 + random.nextInt(300), this::tick);
    }
}
