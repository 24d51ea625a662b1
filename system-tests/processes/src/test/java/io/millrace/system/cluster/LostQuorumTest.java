package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.millrace.core.settings.NodeConfig;
import io.millrace.node.Node;
import io.millrace.node.VoterChoice;
import io.millrace.system.scripts.Scripts;
import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Voter 1 survives with outdated metadata. Voters 2 and 3 are lost, and brokers 4 and 5 keep their disks. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
@Tag("slow")
class LostQuorumTest {
    private static final String CONTROLLER = "controller";
    private static final String BROKER = "broker";

    @TempDir
    Path directory;

    private final List<Node> nodes = new ArrayList<>();
    private TestCluster cluster;
    private ClusterLayout layout;

    @BeforeEach
    void loseTheQuorum() throws Exception {
        var settings = Map.of(
                "min.insync.replicas", "1",
                "remote.log.storage.system.enable", "true",
                "remote.storage.url", "file://" + directory.resolve("store"),
                "log.retention.check.interval.ms", "100");
        cluster = TestCluster.withRoles(List.of(CONTROLLER, CONTROLLER, CONTROLLER, BROKER, BROKER), settings)
                .start();
        layout = cluster.layout();
        try (var clients = new StockClients(cluster.bootstrapServers())) {
            clients.createTopic("t", Map.of(), List.of(List.of(4, 5)));
            clients.write("t", 0, List.of("known"));
            clients.createTopic(
                    "tiered", Map.of("remote.storage.enable", "true", "local.retention.ms", "1"), List.of(List.of(5)));
            writeToTheStore(clients, 0);
            await().atMost(StockClients.TIMEOUT).until(() -> {
                var quorum = clients.admin.describeMetadataQuorum().quorumInfo().get();
                return quorum.voters().stream().allMatch(voter -> voter.logEndOffset() >= quorum.highWatermark());
            });
            cluster.stop(1);
            // The survivor still takes broker 4 for the leader, and for in sync.
            cluster.stop(4);
            clients.write("t", 0, List.of("only on 5"));
            clients.createTopic("late", Map.of(), List.of(List.of(5)));
            clients.write("late", 0, List.of("unknown"));
            writeToTheStore(clients, 1);
            writeToTheStore(clients, 2);
        }
        List.of(5, 2, 3).forEach(cluster::stop);
        for (int lost : List.of(2, 3)) {
            MoreFiles.deleteRecursively(layout.logDirectory(lost), RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    @AfterEach
    void stop() {
        stopNodes();
        cluster.close();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theNewQuorumLosesNoRecordThatItsMetadataDoesNotKnowOf(boolean commandCrashes) throws Exception {
        assertThat(recoverQuorum("").out()).contains("2 topic(s)", "is missing", "Nothing was changed");
        assertThat(recoverQuorum("--execute").out()).contains("only voter of a new quorum");
        if (commandCrashes) {
            undoTheRenames();
        }

        start(1, VoterChoice.NONE);
        start(4, VoterChoice.CONFIGURED).ready().join();
        assertThat(nodes.get(1)
                        .broker()
                        .metadata()
                        .image()
                        .topic("t")
                        .partition(0)
                        .hasLeader())
                .as("a leader before all logs are compared")
                .isFalse();
        start(5, VoterChoice.CONFIGURED).ready().join();
        expectRecords("new", "known", "only on 5", "new");
        await().atMost(StockClients.TIMEOUT).until(() -> !strays().isEmpty());
        try (var scripts = new Scripts(directory);
                var clients = new StockClients(layout.bootstrapServers())) {
            scripts.start("millrace", "store claim --bootstrap-server", layout.bootstrapServers())
                    .exits(0);
            writeToTheStore(clients, 3);
            assertThat(clients.read("tiered", 0)).containsExactly("0", "1", "2", "3");
        }

        stopNodes();
        List.of(1, 4, 5).forEach(id -> start(id, VoterChoice.NONE));
        expectRecords("again", "known", "only on 5", "new", "again");
        assertThat(strays()).singleElement().satisfies(stray -> {
            assertThat(stray.getFileName().toString()).startsWith("late-0");
            assertThat(stray).isDirectoryContaining("glob:**.log");
        });
    }

    /** Returns once the record is only in the store. */
    private static void writeToTheStore(StockClients clients, int offset) throws Exception {
        clients.write("tiered", 0, List.of(Integer.toString(offset)));
        await().atMost(StockClients.TIMEOUT)
                .until(() -> clients.offset(new TopicPartition("tiered", 0), OffsetSpec.earliestLocal()) > offset);
    }

    /** Leaves the directory as a crash does after {@code voter.properties} has named the new quorum. */
    private void undoTheRenames() throws IOException {
        try (var files = Files.list(layout.logDirectory(1).resolve("__cluster_metadata"))) {
            for (Path log : files.filter(Files::isDirectory).toList()) {
                String name = log.getFileName().toString();
                String former = name.replace("before-recovery-", "");
                Files.move(log, log.resolveSibling(former.equals(name) ? "recovered-" + name : former));
            }
        }
    }

    private Scripts.Run recoverQuorum(String options) throws IOException {
        Path settings = Scripts.writeProperties(directory.resolve("server.properties"), layout.settings(1));
        try (var scripts = new Scripts(directory)) {
            return scripts.start("kafka-storage.sh", ("recover-quorum " + options).strip(), "-c", settings)
                    .exits(0);
        }
    }

    private Node start(int id, VoterChoice choice) {
        var settings = new HashMap<>(layout.settings(id));
        if (id != 1) {
            settings.remove("controller.quorum.voters");
            settings.put(
                    "controller.quorum.bootstrap.servers",
                    layout.controllerAddress(1).toString());
        }
        Node node = Node.start(NodeConfig.of(settings), choice);
        nodes.add(node);
        return node;
    }

    private void stopNodes() {
        while (!nodes.isEmpty()) {
            nodes.remove(nodes.size() - 1).close();
        }
    }

    private List<Path> strays() throws IOException {
        try (var files = Files.list(layout.logDirectory(5))) {
            return files.filter(file -> file.toString().endsWith(".stray")).toList();
        }
    }

    private void expectRecords(String next, String... all) throws Exception {
        nodes.forEach(node -> node.ready().join());
        try (var clients = new StockClients(layout.bootstrapServers())) {
            clients.awaitFullIsr("t");
            clients.write("t", 0, List.of(next));
            assertThat(clients.read("t", 0)).containsExactly(all);
        }
    }
}
