package io.millrace.system.simulation;

import io.millrace.core.admin.TopicSpec;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.Topic;
import java.util.List;
import java.util.Map;

/** A topic that is deleted and made again under the same name, while it is written and read. */
final class SimRecreatedTopic implements Workload {
    private static final String TOPIC = "passing";
    private static final int TIMEOUT_MS = 3000;

    private final SimCluster cluster;
    private final Timeline time;
    private final SimPlainProducer writer;
    private boolean deletes = true;
    private long lastDeletionMs = -TIMEOUT_MS;

    SimRecreatedTopic(SimCluster cluster) {
        this.cluster = cluster;
        this.time = cluster.time;
        writer = new SimPlainProducer(cluster, TOPIC, 0);
        var unused = new SimReader(cluster, TOPIC, 0);
        tick();
    }

    @Override
    public void verify() {
        deletes = false;
        time.runUntil("the last deletion", () -> time.nowMs() > lastDeletionMs + TIMEOUT_MS);
        time.runUntil(
                "writes to the new topic",
                () -> topic() != null && cluster.observedLog(topic(), 0).acknowledged() > 0);
        writer.stop();
        cluster.verifyReplicas(TOPIC, 0);
    }

    private void tick() {
        SimBroker broker = cluster.brokers.get(time.random.nextInt(cluster.brokers.size()));
        if (broker.isServing() && topic() == null) {
            int factor = 2 + time.random.nextInt(2); // While a broker drains, three may be too many.
            broker.core()
                    .topics()
                    .create(
                            Permissions.unrestricted(),
                            new TopicSpec(TOPIC, 1, factor, List.of(), cluster.configsWith(Map.of())),
                            false,
                            TIMEOUT_MS);
        } else if (broker.isServing() && deletes && time.random.nextInt(12) == 0) {
            lastDeletionMs = time.nowMs();
            broker.core().topics().delete(Permissions.unrestricted(), topic().id(), TIMEOUT_MS);
        }
        time.after(time.random.nextInt(400), this::tick);
    }

    private Topic topic() {
        return cluster.quorum.image().topic(TOPIC);
    }
}
