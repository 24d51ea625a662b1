package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.gson.JsonObject;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.NewTopic;
import io.millrace.common.Uuids;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.node.storage.DirectoryIdentity;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.NodeApiVersions;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** kafka-cluster.sh, kafka-metadata-quorum.sh and kafka-metadata-shell.sh. */
@Tag("slow")
class ClusterScriptsTest extends ScriptFixture {
    /** With one voter, the leader and its epoch are known. */
    @RegisterExtension
    static final TestCluster CLUSTER =
            TestCluster.withRoles(List.of("broker,controller", "broker", "broker"), Map.of());

    @BeforeEach
    void restartStoppedNodes() {
        CLUSTER.start();
    }

    @Test
    void theClusterIsNamedAndAStoppedBrokerIsListedOnRequest() throws IOException {
        assertThat(scripts.start("kafka-cluster.sh", "cluster-id -b " + CLUSTER.address(2))
                        .exits(0)
                        .out())
                .isEqualTo("Cluster ID: " + CLUSTER.layout().clusterId() + "\n");
        stopBroker3();

        assertThat(cells(run("cluster", "list-endpoints --include-fenced-brokers")))
                .containsExactly(
                        "ID HOST PORT RACK STATE ENDPOINT_TYPE",
                        endpoint(1, "unfenced"),
                        endpoint(2, "unfenced"),
                        endpoint(3, "fenced"));
        assertThat(run("cluster", "list-endpoints --json").exits(0).json().getAsJsonArray())
                .extracting(each -> each.getAsJsonObject().get("id").getAsInt())
                .containsExactly(1, 2);
    }

    @Test
    void theQuorumIsDescribed() throws IOException {
        assertThat(run("metadata-quorum", "describe --status").exits(0).out())
                .matches("""
                ClusterId:              %s
                LeaderId:               1
                LeaderEpoch:            %d
                HighWatermark:          [1-9]\\d*
                MaxFollowerLag:         0
                MaxFollowerLagTimeMs:   0
                CurrentVoters:          \\[\\{"id": 1, "directoryId": "[\\w-]{22}", "endpoints": \\["CONTROLLER://[\\w.]+:\\d+"]}]
                CurrentObservers:       \\[\\{"id": 2}, \\{"id": 3}]
                """.formatted(CLUSTER.layout().clusterId(), image().controllerEpoch()));
        assertThat(cells(run("metadata-quorum", "describe --replication --human-readable")))
                .map(row -> row.replaceFirst(" [\\w-]{22} \\d+ \\d+ \\d+ ms ago (\\d+ ms ago|-1) ", " "))
                .containsExactly(
                        "NodeId DirectoryId LogEndOffset Lag LastFetchTimestamp LastCaughtUpTimestamp Status",
                        "1 Leader",
                        "2 Observer",
                        "3 Observer");

        JsonObject status = run("metadata-quorum", "describe --status --json")
                .exits(0)
                .json()
                .getAsJsonObject();
        assertThat(status.get("leader_id").getAsInt()).isOne();
        assertThat(status.getAsJsonArray("current_observers")).hasSize(2);
    }

    @Test
    void aControllerIsAddedByItsSettingsAndRemovedByItsDirectoryId(@TempDir Path directory) throws IOException {
        try (var cluster = TestCluster.of(1).start()) {
            cluster.addNode("controller");
            Path settings = Scripts.writeProperties(
                    directory.resolve("controller.properties"), cluster.layout().settings(2));
            String directoryId = Uuids.format(
                    DirectoryIdentity.read(cluster.layout().logDirectory(2)).directoryId());
            String script = "kafka-metadata-quorum.sh";
            String server = "--bootstrap-server " + cluster.address(1);
            String node = " controller 2 with directory id " + directoryId;
            String endpoints =
                    " and endpoints: CONTROLLER://" + cluster.layout().controllerAddress(2) + "\n";

            assertThat(scripts.start(script, server, "--command-config", settings, "add-controller --dry-run")
                            .exits(0)
                            .out())
                    .isEqualTo("DRY RUN of adding" + node + endpoints);
            assertThat(scripts.start(script, server, "--command-config", settings, "add-controller")
                            .exits(0)
                            .out())
                    .isEqualTo("Added" + node + endpoints);
            assertThat(scripts.start(script, server, "--command-config", settings, "add-controller")
                            .exits(1)
                            .err())
                    .hasLineCount(1)
                    .contains("Node 2 is a voter already");
            assertThat(scripts.start(script, server, "add-controller").exits(1).err())
                    .contains("--command-config");
            assertThat(scripts.start(script, server, "remove-controller -i 2 -d " + directoryId)
                            .exits(0)
                            .out())
                    .isEqualTo("Removed KRaft" + node + "\n");
            assertThat(scripts.start(script, server, "remove-controller -i 1")
                            .exits(1)
                            .err())
                    .contains("the last voter");
        }
    }

    @Test
    void aQuorumThatIsDownIsNotBlamedOnTheBroker() throws IOException {
        try (var cluster =
                TestCluster.withRoles(List.of("controller", "broker"), Map.of()).start()) {
            cluster.stop(1);

            Run quorum = scripts.start(
                    "kafka-metadata-quorum.sh",
                    "--bootstrap-server " + cluster.address(2),
                    "--command-property default.api.timeout.ms=6000 describe --status");

            assertThat(quorum.exits(1).err()).hasLineCount(1).contains("the metadata quorum may be down");
        }
    }

    @Test
    void theShellShowsTheClusterAsItIsAtEachCommand() throws IOException {
        try (var admin = Admin.connect(CLUSTER.address(1).toString())) {
            admin.topics()
                    .create(NewTopic.named("orders")
                            .replicas(List.of(List.of(3, 1)))
                            .config("retention.ms", "90000"))
                    .join();
        }
        Run shell = run("metadata-shell", "--command-property client.id=shell")
                .type("\uFEFFls /brokers/ids\r\nls /brokers/topics\nget /controller\nget /controller_epoch\n")
                .type("get /config/topics/orders\ncd /brokers/topics/orders/partitions/0\nls ..\npwd\n")
                .awaitOutput("/partitions/0\n");
        stopBroker3();

        shell.type("get absent\nls /brokers/ids\nget state").exits(1);

        assertThat(shell.out()).isEqualTo("""
                [1, 2, 3]
                [orders]
                {"version":1,"brokerid":1}
                %1$d
                {"version":1,"config":{"retention.ms":"90000"}}
                [0]
                /brokers/topics/orders/partitions/0
                [1, 2]
                {"controller_epoch":%1$d,"leader":1,"version":1,"leader_epoch":1,"isr":[1]}
                """.formatted(image().controllerEpoch()));
        assertThat(shell.err())
                .hasLineCount(1)
                .startsWith("Node does not exist: /brokers/topics/orders/partitions/0/absent");
    }

    @Test
    void theShellTakesAnAddressAndACommandAsZooKeepersDid() throws IOException {
        JsonObject broker = scripts.start("kafka-metadata-shell.sh", CLUSTER.address(1), "get /brokers/ids/2")
                .exits(0)
                .json()
                .getAsJsonObject();

        assertThat(broker.get("port").getAsInt()).isEqualTo(CLUSTER.address(2).port());
        assertThat(broker.get("endpoints")).hasToString("[\"PLAINTEXT://" + CLUSTER.address(2) + "\"]");
        assertThat(run("metadata-shell", "ls -R /config/brokers --json")
                        .exits(0)
                        .out())
                .isEqualTo("""
                        ["/config/brokers","/config/brokers/1","/config/brokers/2","/config/brokers/3","/config/brokers/<default>"]
                        """);
    }

    @Test
    void apiVersionsArePrintedAsKafkasToolPrintsThemForEachLiveBroker() throws IOException {
        stopBroker3();
        String table;
        try (var wire = new RawKafkaConnection(CLUSTER.address(1))) {
            var advertised = wire.call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class)
                    .apiKeys();
            table = new NodeApiVersions(advertised, List.of()).toString(true);
        }

        assertThat(scripts.start("kafka-broker-api-versions.sh", "--bootstrap-server " + CLUSTER.address(2))
                        .exits(0)
                        .out())
                .isEqualTo("%s (id: 1 rack: null isFenced: false) -> %s\n%s (id: 2 rack: null isFenced: false) -> %s\n"
                        .formatted(CLUSTER.address(1), table, CLUSTER.address(2), table));
        scripts.start(
                        "kafka-broker-api-versions.sh",
                        "--command-property bootstrap.timeout.ms=500 --bootstrap-server " + CLUSTER.address(3))
                .exits(1);
    }

    private Run run(String tool, String words) throws IOException {
        return scripts.start("kafka-" + tool + ".sh", "--bootstrap-server " + CLUSTER.address(1), words);
    }

    private static List<String> cells(Run run) throws IOException {
        return run.exits(0)
                .out()
                .lines()
                .map(row -> row.strip().replaceAll("\\s+", " "))
                .toList();
    }

    private static String endpoint(int id, String state) {
        return "%d %s %d null %s broker"
                .formatted(id, CLUSTER.address(id).host(), CLUSTER.address(id).port(), state);
    }

    private static void stopBroker3() {
        CLUSTER.stop(3);
        await().until(() -> !image().isActive(3));
    }

    private static ClusterImage image() {
        return CLUSTER.broker(1).metadata().image();
    }
}
