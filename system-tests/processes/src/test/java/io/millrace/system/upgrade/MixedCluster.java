package io.millrace.system.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.client.admin.Admin;
import io.millrace.common.Address;
import io.millrace.system.cluster.ProcessCluster;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.scripts.Scripts;
import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.ElectionType;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.TopicDescription;

/** Three processes, each of which runs one release or another, and restarts as the manual says. */
final class MixedCluster implements AutoCloseable {
    static final List<Integer> NODES = List.of(1, 2, 3);

    /** Snapshots, new segments and compaction come every few seconds, so that each release opens what the other wrote. */
    private static final Map<String, String> SETTINGS = Map.of(
            "metadata.log.max.entries.between.snapshots", "20",
            "log.roll.ms", "5000",
            "log.cleaner.backoff.ms", "1000",
            "offsets.topic.num.partitions", "3",
            "transaction.state.log.num.partitions", "3",
            "group.initial.rebalance.delay.ms", "0");

    final ProcessCluster processes;
    final StockClients kafka;

    private final Admin admin;
    private final Map<Integer, Distribution> running = new TreeMap<>();

    MixedCluster(Path directory) {
        processes = new ProcessCluster(TestCluster.layOut(directory, ClusterLayout.combined(NODES.size()), SETTINGS));
        kafka = new StockClients(bootstrapServers());
        admin = Admin.connect(bootstrapServers());
    }

    /** Formats and starts all nodes with that release's scripts. */
    void create(Distribution release, Scripts scripts) throws IOException {
        for (int id : NODES) {
            format(id, release, scripts);
            launch(id, release);
        }
        kafka.awaitBrokers(NODES.size());
    }

    /** Returns the node's settings. */
    Path format(int id, Distribution release, Scripts scripts) throws IOException {
        ClusterLayout layout = processes.layout;
        Path settings = Scripts.writeProperties(
                layout.directory().resolve("server-" + id + ".properties"), layout.settings(id));
        scripts.start(release.script("kafka-storage.sh"), "format --cluster-id=" + layout.clusterId(), "-c", settings)
                .exits(0);
        return settings;
    }

    String bootstrapServers() {
        return NODES.stream().map(id -> address(id).toString()).collect(Collectors.joining(","));
    }

    Address address(int id) {
        return processes.layout.address(id);
    }

    Distribution releaseOf(int id) {
        return running.get(id);
    }

    List<Integer> nodesNotOn(Distribution release) {
        return NODES.stream().filter(id -> !releaseOf(id).equals(release)).toList();
    }

    int activeController() {
        return admin.cluster().describeQuorum().join().getLeaderId();
    }

    /** Each node leads every third partition. */
    void createTopic(String name, int partitions) throws Exception {
        kafka.createTopic(
                name,
                Map.of(),
                IntStream.range(0, partitions)
                        .mapToObj(index -> List.of(index % 3 + 1, (index + 1) % 3 + 1, (index + 2) % 3 + 1))
                        .toList());
    }

    /** Returns once the node has caught up, and leads its partitions again. */
    void restart(int id, Distribution release) throws IOException {
        stop(id);
        start(id, release);
    }

    void stop(int id) {
        await().atMost(StockClients.TIMEOUT)
                .until(() -> admin.operations().checkStop(id).join().getSafe());
        assertThat(processes.stop(id)).as("the exit code of node %d", id).isZero();
    }

    void start(int id, Distribution release) throws IOException {
        long earlierStarts = timesReady(id);
        launch(id, release);
        await().atMost(StockClients.TIMEOUT)
                .until(() ->
                        timesReady(id) > earlierStarts || !processes.crashed().isEmpty());
        assertThat(processes.crashed())
                .as("nodes that have exited; node %d logged:%n%s", id, processes.output(id))
                .isEmpty();
        awaitPreferredLeaders();
    }

    void launch(int id, Distribution release) throws IOException {
        running.put(id, release);
        processes.setScriptDirectory(id, release.bin());
        processes.start(id);
    }

    void awaitPreferredLeaders() {
        await().atMost(StockClients.TIMEOUT)
                .pollInterval(Duration.ofMillis(250))
                .ignoreExceptions()
                .untilAsserted(() -> {
                    admin.replicas()
                            .electAllLeaders(ElectionType.ELECTION_TYPE_PREFERRED)
                            .join();
                    var names = kafka.admin
                            .listTopics(new ListTopicsOptions().listInternal(true))
                            .names()
                            .get();
                    assertThat(kafka.admin
                                    .describeTopics(names)
                                    .allTopicNames()
                                    .get()
                                    .values())
                            .flatMap(TopicDescription::partitions)
                            .allMatch(
                                    each -> each.isr().size() == each.replicas().size()
                                            && each.replicas().get(0).equals(each.leader()));
                });
    }

    @Override
    public void close() {
        processes.close();
        kafka.close();
        admin.close();
    }

    @Override
    public String toString() {
        return running.toString();
    }

    private long timesReady(int id) throws IOException {
        return processes
                .output(id)
                .lines()
                .filter(line -> line.contains(" is ready on "))
                .count();
    }
}
