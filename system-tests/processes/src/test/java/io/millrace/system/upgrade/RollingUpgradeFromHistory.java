package io.millrace.system.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.client.admin.Admin;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.scripts.Scripts;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.ClusterLayout;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.assertj.core.api.ThrowingConsumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Takes three processes from the previous release to this one, back, forward again and through finalize, under load. A
 * failed run keeps its directory, with the logs.
 */
@Timeout(value = 20, unit = TimeUnit.MINUTES)
class RollingUpgradeFromHistory {
    private static final String KAFKA_LOAD = "kafka-client";

    /** A script gives up on its first contact after 6 s, which its own start can take on a busy machine. */
    private static final String BOOTSTRAP = "--command-property bootstrap.timeout.ms=90000 --bootstrap-server ";

    private final Map<Distribution, Run> clients = new HashMap<>();
    private final Distribution current = Distribution.current();
    private Distribution previous;
    private MixedCluster cluster;
    private Scripts scripts;
    private Pipeline kafkaLoad;
    private int step;

    @BeforeEach
    void startThePreviousRelease(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path directory) throws Exception {
        previous = Distribution.previous();
        scripts = new Scripts(directory);
        cluster = new MixedCluster(directory);
        cluster.create(previous, scripts);
        for (int id : MixedCluster.NODES) {
            cluster.createTopic(ForwardedCalls.topicOf(id), MixedCluster.NODES.size());
        }
        for (String name : List.of(KAFKA_LOAD, loadOf(previous), loadOf(current))) {
            cluster.createTopic(name, NumberSequence.PARTITIONS);
            cluster.createTopic(Pipeline.copyOf(name), NumberSequence.PARTITIONS);
        }
        startClient(previous);
        startClient(current);
        kafkaLoad = new KafkaPipeline(cluster.kafka, KAFKA_LOAD);
    }

    @AfterEach
    void stop() throws Exception {
        for (AutoCloseable each : Arrays.asList(kafkaLoad, scripts, cluster)) {
            if (each != null) {
                each.close();
            }
        }
    }

    @Test
    void noWriteFailsOrIsLostOrRepeated() throws Exception {
        checkEverything();
        rollWithTheControllerLast(previous, current);
        rollWithTheControllerLast(current, previous);
        rollWithTheControllerFirst(current);
        finalizeUpgrade();
        expectOldNodeToBeRefused(3);

        kafkaLoad.finishAndVerify();
        System.out.println(kafkaLoad);
        for (Run client : clients.values()) {
            System.out.print(client.exits(0).out());
        }
        checkCommittedOffsets();
    }

    /** In both mixed steps, the active controller is on the release that the nodes are leaving. */
    private void rollWithTheControllerLast(Distribution from, Distribution to) throws Exception {
        while (!cluster.nodesNotOn(to).isEmpty()) {
            int controller = cluster.activeController();
            restart(
                    cluster.nodesNotOn(to).stream()
                            .min(Comparator.comparing(id -> id == controller))
                            .orElseThrow(),
                    to);
            // A busy machine may have caused an election.
            while (!cluster.nodesNotOn(to).isEmpty()
                    && !cluster.releaseOf(cluster.activeController()).equals(from)) {
                restart(cluster.activeController(), to);
            }
            if (cluster.nodesNotOn(current).size() == 1) {
                expectFinalizeToBeRefused();
            }
            checkEverything();
        }
    }

    /** Each restart is that of the active controller, as long as that is on the other release. */
    private void rollWithTheControllerFirst(Distribution to) throws Exception {
        while (!cluster.nodesNotOn(to).isEmpty()) {
            int controller = cluster.activeController();
            restart(
                    cluster.nodesNotOn(to).stream()
                            .max(Comparator.comparing(id -> id == controller))
                            .orElseThrow(),
                    to);
            checkEverything();
        }
    }

    private void finalizeUpgrade() throws Exception {
        assertThat(upgrade("status --json").exits(0).out()).contains("\"level\": 1", "\"can_finalize\": true");
        assertThat(upgrade("finalize").exits(0).out()).contains("from feature level 1 to 2");
        checkEverything();
    }

    /** The refusal must leave the node's directory as it was, so that the right release starts on it again. */
    private void expectOldNodeToBeRefused(int id) throws Exception {
        cluster.stop(id);
        int logged = cluster.processes.output(id).length();
        cluster.launch(id, previous);
        await().atMost(StockClients.TIMEOUT)
                .until(() -> cluster.processes.crashed().contains(id));
        assertThat(cluster.processes.stop(id)).isEqualTo(78);
        assertThat(cluster.processes.output(id).substring(logged))
                .contains("newer release")
                .doesNotContain("is ready");
        cluster.start(id, current);

        // A broker without metadata of its own gets as far as the controller, which names it.
        ClusterLayout layout = cluster.processes.layout;
        int broker = layout.addNode("broker", Map.of());
        Path settings = cluster.format(broker, previous, scripts);
        assertThat(scripts.start(previous.script("kafka-server-start.sh"), settings)
                        .exits(78)
                        .err())
                .contains("broker " + broker + " runs release 0.1.0", "feature level 2");
        checkEverything();
    }

    /** While a node is on the previous release, finalize is refused, and names that node. */
    private void expectFinalizeToBeRefused() throws IOException {
        assertThat(upgrade("finalize").exits(1).err())
                .containsPattern("(?i)node " + cluster.nodesNotOn(current).get(0) + ",? runs release 0.1.0");
    }

    private Run upgrade(String arguments) throws IOException {
        return scripts.start("millrace", "upgrade", arguments, BOOTSTRAP + cluster.bootstrapServers());
    }

    /** Meanwhile the other two brokers forward writes and reads, whose leaders change under them. */
    private void restart(int id, Distribution release) throws IOException {
        var isRestarting = new AtomicBoolean(true);
        List<CompletableFuture<Void>> forwarding = MixedCluster.NODES.stream()
                .filter(other -> other != id)
                .map(other -> callThrough(other, calls -> calls.writeAndReadWhile(isRestarting::get)))
                .toList();
        try {
            cluster.restart(id, release);
        } finally {
            isRestarting.set(false);
        }
        forwarding.forEach(CompletableFuture::join);
    }

    private void checkEverything() throws Exception {
        String name = "step" + step++;
        System.out.printf("%s %s: %s, controller %d%n", Instant.now(), name, cluster, cluster.activeController());
        kafkaLoad.awaitProgress();
        for (Run client : clients.values()) {
            client.type(name + "\n").awaitOutput(name + "\n");
        }
        cluster.awaitPreferredLeaders();
        var forwarding = MixedCluster.NODES.stream()
                .map(id -> callThrough(id, calls -> calls.callEveryLeaderAndCoordinator(name)))
                .toList();
        checkScripts(previous, name);
        checkScripts(current, name);
        forwarding.forEach(CompletableFuture::join);
        assertThat(cluster.processes.crashed()).isEmpty();
    }

    /** Runs a release's scripts against a broker of the other release, if there is one. */
    private void checkScripts(Distribution release, String stepName) throws IOException {
        int broker = cluster.nodesNotOn(release).stream().findFirst().orElse(1);
        String server = BOOTSTRAP + cluster.address(broker);
        String topic = stepName + "-" + release;
        Run groups =
                scripts.start(release.script("kafka-consumer-groups.sh"), server, "--describe --group", KAFKA_LOAD);
        scripts.start(
                        release.script("kafka-topics.sh"),
                        server,
                        "--create --replication-factor 3 --config retention.ms=3600000 --topic",
                        topic)
                .exits(0);
        Run consumer = scripts.start(
                release.script("kafka-console-consumer.sh"),
                server,
                "--from-beginning --max-messages 1 --topic",
                topic);
        scripts.start(release.script("kafka-console-producer.sh"), server, "--topic", topic)
                .type(topic + "\n")
                .exits(0);
        assertThat(consumer.exits(0).out()).isEqualTo(topic + "\n");
        assertThat(groups.exits(0).out()).contains(KAFKA_LOAD, "CURRENT-OFFSET");
    }

    /** Each group's offsets were committed in the transactions that copied the records, so they are at the logs' ends. */
    private void checkCommittedOffsets() {
        try (var admin = Admin.connect(cluster.bootstrapServers())) {
            for (String group : List.of(KAFKA_LOAD, loadOf(previous), loadOf(current))) {
                await().atMost(StockClients.TIMEOUT)
                        .untilAsserted(() -> assertThat(
                                        admin.groups().offsets(group).join())
                                .hasSize(NumberSequence.PARTITIONS)
                                .allSatisfy((partition, committed) -> assertThat(committed.offset())
                                        .isEqualTo(admin.partitions()
                                                .latestOffset(partition)
                                                .join())));
            }
        }
    }

    /** Starts {@link ClientWorkload} with nothing but the release's jars and the test's classes. */
    private void startClient(Distribution release) throws Exception {
        Path libs = release.home().resolve("libs").toRealPath();
        Path testClasses = Path.of(
                getClass().getProtectionDomain().getCodeSource().getLocation().toURI());
        Run client = scripts.start(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xmx256m -cp",
                Path.of(libs.resolve("*") + File.pathSeparator + testClasses),
                ClientWorkload.class.getName(),
                cluster.bootstrapServers(),
                loadOf(release));
        clients.put(release, client.awaitOutput(libs.toUri().getRawPath() + "millrace-"));
    }

    private static String loadOf(Distribution release) {
        return release + "-client";
    }

    private CompletableFuture<Void> callThrough(int entry, ThrowingConsumer<ForwardedCalls> work) {
        return CompletableFuture.runAsync(
                () -> {
                    try (var calls = new ForwardedCalls(cluster, entry)) {
                        work.accept(calls);
                    }
                },
                task -> new Thread(task).start());
    }
}
