package io.millrace.system.scripts;

import static io.millrace.system.scripts.OperatedCluster.BROKER;
import static io.millrace.system.scripts.OperatedCluster.VOTER;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.metadata.image.Partition;
import io.millrace.testkit.FreePorts;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** millrace doctor. */
@Tag("slow")
class DoctorTest {
    @TempDir
    Path directory;

    @Test
    void whatFollowsFromLostNodesIsNamedDownToTheQuorum() throws IOException {
        try (var cluster = new OperatedCluster(directory, Map.of("repair.delay.ms", "0"), VOTER, VOTER, VOTER)) {
            cluster.place("orders", 1, 2, 3);
            assertThat(cluster.millrace("doctor").exits(0).out()).isEqualTo("No problems found.\n");
            cluster.place("lone", 3);

            cluster.stop(3);
            assertThat(cluster.millrace("doctor").exits(1).out())
                    .contains("Broker 3 is down, with 2 replicas.", "Remedy: Start it. If it is gone for good")
                    .contains("Voter 3 at " + cluster.nodes.layout().controllerAddress(3) + " is silent.")
                    .contains("1 partition is offline, without a leader: lone-0.", "Remedy: Bring back broker 3.")
                    .contains("2 partitions are under-replicated: lone-0, orders-0.")
                    .contains("Repair for broker 3 is held back: every running broker has a replica already");

            cluster.nodes.stop(2);
            assertThat(cluster.millrace("doctor").exits(1).out()).startsWith("The metadata quorum is down");

            cluster.nodes.stop(1);
            assertThat(cluster.millrace("doctor").exits(1).out()).contains("Connection refused", "Start the broker");

            cluster.nodes.launch(1);
            assertThat(cluster.millrace("doctor").exits(1).out())
                    .contains("Broker 1 is running but does not serve yet");
        }
    }

    @Test
    void singleReplicasAreNamedOnceThereIsRoomForMoreAndTheCommandFixesThem() throws IOException {
        var settings = Map.of("offsets.topic.replication.factor", "1", "offsets.topic.num.partitions", "2");
        try (var cluster = new OperatedCluster(directory, settings, VOTER);
                var scripts = new Scripts(directory)) {
            cluster.place("a.b", 1);
            cluster.place("axb", 1);
            cluster.admin
                    .groups()
                    .alterOffsets("g", Map.of(new TopicPartition("axb", 0), new OffsetAndMetadata(0)))
                    .join();
            cluster.millrace("doctor").exits(0);

            cluster.nodes.addNode(BROKER, Map.of());
            String report = cluster.millrace("doctor").exits(1).out();
            assertThat(report)
                    .contains("Topic __consumer_offsets has 2 partitions with a single replica")
                    .contains("Topic a.b has 1 partition with a single replica")
                    .endsWith("3 problems found.\n");

            for (String mend : report.lines()
                    .filter(line -> line.startsWith("  Remedy: ") && !line.contains("axb"))
                    .toList()) {
                Path typed =
                        Files.writeString(directory.resolve("mend.sh"), mend.replace("  Remedy: ", Scripts.BIN + "/"));
                scripts.start("/bin/sh", typed).exits(0);
            }
            cluster.awaitImage(image -> image.reassigning().isEmpty());
            assertThat(cluster.millrace("doctor").exits(1).out())
                    .startsWith("Topic axb has")
                    .endsWith("--topic axb --replication-factor 2\n\n1 problem found.\n");
        }
    }

    @Test
    void aBrokerThatRunsOutOfSyncIsNotToBeBroughtBack() throws IOException {
        try (var cluster = new OperatedCluster(directory, Map.of("replica.lag.time.max.ms", "1000"), VOTER)) {
            cluster.nodes.addNode(BROKER, Map.of("advertised.listeners", "PLAINTEXT://" + freeAddress()));
            cluster.place("orders", 2, 1);
            cluster.awaitImage(image -> cluster.partitions().allMatch(Partition::isUnderReplicated));

            assertThat(cluster.millrace("doctor").exits(1).out())
                    .contains("1 partition is under-replicated: orders-0.\n  Remedy: Broker 1 is running")
                    .doesNotContain("Bring back");
        }
    }

    @Test
    void aPartitionUnderItsMinimumIsNamedInJson() throws IOException {
        try (var cluster = new OperatedCluster(directory, Map.of("min.insync.replicas", "2"), VOTER, BROKER)) {
            cluster.place("orders", 1, 2);
            cluster.stop(2);

            var report = cluster.millrace("doctor --json").exits(1).json().getAsJsonObject();

            assertThat(report.get("healthy").getAsBoolean()).isFalse();
            assertThat(report.getAsJsonArray("problems"))
                    .map(each -> each.getAsJsonObject().get("kind").getAsString() + ": "
                            + each.getAsJsonObject().get("problem").getAsString())
                    .contains("under_min_isr: 1 partition is under min ISR, so writes with acks=all fail: orders-0.");
        }
    }

    @Test
    void advertisedAddressesThatLeadNowhereOrElsewhereAreNamed() throws IOException {
        try (var cluster = new OperatedCluster(directory, Map.of(), VOTER)) {
            String nowhere = freeAddress();
            String own = "PLAINTEXT://" + freeAddress();
            cluster.nodes.addNode(BROKER, Map.of("advertised.listeners", "PLAINTEXT://" + nowhere));
            cluster.nodes.addNode(BROKER, Map.of("advertised.listeners", "PLAINTEXT://" + cluster.nodes.address(1)));
            cluster.nodes.addNode(
                    BROKER,
                    Map.of(
                            "listeners",
                            own + ",PEERS://" + freeAddress(),
                            "advertised.listeners",
                            own + ",PEERS://" + nowhere,
                            "listener.security.protocol.map",
                            "PLAINTEXT:PLAINTEXT,PEERS:PLAINTEXT,CONTROLLER:PLAINTEXT",
                            "inter.broker.listener.name",
                            "PEERS"));

            assertThat(cluster.millrace("doctor").exits(1).out())
                    .contains("Broker 2 cannot be reached at the address that it advertises. No answer from " + nowhere)
                    .contains("Broker 3 advertises " + cluster.nodes.address(1) + ", which from here reaches broker 1.")
                    .contains("Broker 4 cannot be reached by other brokers. From broker 1, " + nowhere)
                    .contains("Remedy: Set its advertised.listeners")
                    .endsWith("3 problems found.\n");
        }
    }

    @Test
    void eachBrokerIsAskedForItsOwnDisk() throws IOException {
        try (var cluster = new OperatedCluster(directory, Map.of(), VOTER)) {
            cluster.nodes.addNode(BROKER, Map.of("balancer.max.disk.percent", "1"));
            File disk = cluster.nodes.layout().logDirectory(2).toFile();
            long used = disk.getTotalSpace() - disk.getFreeSpace();
            boolean isOverTheLimit = used * 100 >= used + disk.getUsableSpace();

            assertThat(cluster.millrace("doctor").exits(isOverTheLimit ? 1 : 0).out())
                    .doesNotContain("Broker 1")
                    .containsPattern(
                            isOverTheLimit ? "Broker 2 has a disk that is \\d+% full: .*data-2" : "No problems");
        }
    }

    @Test
    void theFileLimitIsTheBrokersAndNotTheTools() throws IOException {
        int port = FreePorts.next();
        Path limited = Files.writeString(directory.resolve("limited.sh"), "ulimit -n 1000 && exec \"$@\"\n");
        try (var scripts = new Scripts(directory)) {
            scripts.start(
                            "/bin/sh",
                            limited,
                            Scripts.BIN.resolve("millrace"),
                            "dev --port",
                            port,
                            "--data-dir",
                            directory.resolve("data"))
                    .awaitOutput("localhost:" + port);

            assertThat(scripts.start("millrace", "doctor --bootstrap-server localhost:" + port)
                            .exits(1)
                            .out())
                    .contains("Broker 1 has a low limit on open files: 1000.", "ulimit -n");
        }
    }

    private static String freeAddress() {
        return "127.0.0.1:" + FreePorts.next();
    }
}
