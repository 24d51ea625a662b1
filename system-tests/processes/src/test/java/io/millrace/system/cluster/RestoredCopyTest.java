package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.common.Address;
import io.millrace.common.Outcome;
import io.millrace.core.admin.QuorumAdmin;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.NodeConfig;
import io.millrace.node.Node;
import io.millrace.node.VoterChoice;
import io.millrace.node.startup.StartupException;
import io.millrace.system.scripts.Scripts;
import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.FreePorts;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.ElectionType;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Nodes whose settings name other voters than their directories do, as in a restored backup. The test listens on the
 * original cluster's ports.
 */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
@Tag("slow")
class RestoredCopyTest {
    private static final String BOTH = "broker,controller";
    private static final String VOTERS = "controller.quorum.voters";
    private static final String SERVERS = "controller.quorum.bootstrap.servers";
    private static final Map<String, String> SETTINGS =
            Map.of("controlled.shutdown.enable", "false", "min.insync.replicas", "1");

    @TempDir
    Path directory;

    private final List<ServerSocketChannel> originalPorts = new ArrayList<>();
    private final List<Node> nodes = new ArrayList<>();
    private TestCluster original;
    private ClusterLayout copy;

    @AfterEach
    void stop() throws IOException {
        stopNodes();
        original.close();
        var dialled = new ArrayList<Object>();
        for (ServerSocketChannel port : originalPorts) {
            try (port;
                    var caller = port.accept()) {
                if (caller != null) {
                    dialled.add(port.getLocalAddress());
                }
            }
        }
        assertThat(dialled).as("the original's addresses that were dialled").isEmpty();
    }

    @Test
    void aCopyStartsOnlyWhenToldAndThenWorksAtItsOwnAddresses() throws Exception {
        List<String> roles = List.of(BOTH, BOTH, BOTH, "broker");
        startOriginal(roles, List.of(4, 3, 1));
        // After a change the log's addresses count, and no longer those of the settings.
        var quorum = original.broker(1).quorum();
        assertThat(quorum.removeVoter(Permissions.unrestricted(), Outcome.ok(new QuorumAdmin.VoterKey(3, null)), 60_000)
                        .join()
                        .message())
                .isEmpty();
        assertThat(quorum.addVoter(
                                Permissions.unrestricted(),
                                Outcome.ok(new QuorumAdmin.NewVoter(
                                        new QuorumAdmin.VoterKey(3, null),
                                        original.layout().controllerAddress(3))),
                                60_000)
                        .join()
                        .message())
                .isEmpty();
        makeCopy(roles);
        for (int id : copy.nodeIds()) {
            assertThatThrownBy(() -> start(copy.settings(id), VoterChoice.NONE))
                    .isInstanceOf(StartupException.class)
                    .hasMessageContainingAll("--use-voters configured", "--use-voters remembered");
        }

        copy.nodeIds().forEach(id -> start(copy.settings(id), VoterChoice.CONFIGURED));
        expectRecords(copy, "moved", "kept", "moved");
        stopNodes();

        copy.nodeIds().forEach(id -> start(copy.settings(id), VoterChoice.NONE));
        expectRecords(copy, "again", "kept", "moved", "again");
    }

    @Test
    void oneVoterOfThreeIsRestoredAsTheOnlyOne() throws Exception {
        startOriginal(ClusterLayout.combined(3), List.of(2, 3, 1));
        makeCopy(List.of(BOTH));
        // The log alone must be enough to tell.
        Files.delete(copy.logDirectory(1).resolve("quorum.properties"));
        Path settings = Scripts.writeProperties(directory.resolve("server.properties"), copy.settings(1));

        try (var scripts = new Scripts(directory);
                var clients = new StockClients(copy.bootstrapServers())) {
            assertThat(scripts.start("kafka-server-start.sh", settings)
                            .exits(78)
                            .err())
                    .contains("--use-voters");
            scripts.start("kafka-server-start.sh", settings, "--use-voters configured")
                    .awaitOutput("is ready");
            // Its replica had left the ISR when the copy was made.
            clients.admin.electLeaders(ElectionType.UNCLEAN, null).all().get();
            assertThat(clients.read("t", 0)).containsExactly("kept");
        }
    }

    @Test
    void theLastVoterWithADiskGoesOnAloneAndTakesTheOthersBack() throws Exception {
        startOriginal(ClusterLayout.combined(3), List.of(1, 2));
        ClusterLayout layout = original.layout();
        List.of(2, 3, 1).forEach(original::stop);
        List.of(2, 3).forEach(original::wipe);
        var settings = new HashMap<>(layout.settings(1));
        settings.put(VOTERS, "1@" + layout.controllerAddress(1));

        Node survivor = start(settings, VoterChoice.CONFIGURED);
        survivor.ready().join();
        original.launch(2).ready().join();

        expectRecords(layout, "next", "kept", "next");
        assertThat(survivor.broker()
                        .quorum()
                        .addVoter(
                                Permissions.unrestricted(),
                                Outcome.ok(new QuorumAdmin.NewVoter(
                                        new QuorumAdmin.VoterKey(2, null), layout.controllerAddress(2))),
                                60_000)
                        .join()
                        .message())
                .isEmpty();
    }

    @Test
    void aLoneVoterMovesUnaskedButItsBrokerMustBeTold() throws Exception {
        List<String> roles = List.of(BOTH, "broker");
        startOriginal(roles, List.of(2, 1));
        makeCopy(roles);

        start(withServers(1), VoterChoice.NONE).ready().join();
        assertThatThrownBy(() -> start(withServers(2), VoterChoice.NONE)).hasMessageContaining("--use-voters");
        start(withServers(2), VoterChoice.CONFIGURED);

        expectRecords(copy, "moved", "kept", "moved");
    }

    @Test
    void votersNeedIdsToMoveAndAnObserverOnlyBootstrapServers() throws Exception {
        startOriginal(List.of(BOTH, BOTH, BOTH), List.of(1, 2));
        assertThat(original.broker(1)
                        .quorum()
                        .removeVoter(Permissions.unrestricted(), Outcome.ok(new QuorumAdmin.VoterKey(3, null)), 60_000)
                        .join()
                        .message())
                .isEmpty();
        Path memo = original.layout().logDirectory(3).resolve("quorum.properties");
        await().atMost(StockClients.TIMEOUT).until(() -> !Files.readString(memo).contains("3@"));
        makeCopy(List.of(BOTH, BOTH, BOTH));
        assertThatThrownBy(() -> start(withServers(1), VoterChoice.CONFIGURED)).hasMessageContaining(VOTERS);

        for (int id : List.of(1, 2)) {
            var settings = withServers(id);
            settings.put(VOTERS, "1@" + copy.controllerAddress(1) + ",2@" + copy.controllerAddress(2));
            start(settings, VoterChoice.CONFIGURED);
        }
        Node observer = start(withServers(3), VoterChoice.CONFIGURED);
        observer.ready().join();
        assertThat(observer.broker()
                        .quorum()
                        .addVoter(
                                Permissions.unrestricted(),
                                Outcome.ok(new QuorumAdmin.NewVoter(
                                        new QuorumAdmin.VoterKey(3, null), copy.controllerAddress(3))),
                                60_000)
                        .join()
                        .message())
                .isEmpty();
        stopNodes();

        // The flag has been left in the command line.
        copy.nodeIds().forEach(id -> start(withServers(id), id == 3 ? VoterChoice.CONFIGURED : VoterChoice.NONE));
        expectRecords(copy, "moved", "kept", "moved");
        assertThat(nodes.get(0)
                        .broker()
                        .quorum()
                        .describe(Permissions.unrestricted(), 10_000)
                        .join()
                        .value()
                        .voters())
                .hasSize(3);
    }

    @Test
    void aVoterWithOutdatedSettingsJoinsTheRememberedVotersWhenToldOnce() throws Exception {
        startOriginal(ClusterLayout.combined(3), List.of(1, 2));
        original.stop(1);
        original.stop(3);
        var settings = new HashMap<>(original.layout().settings(1));
        settings.put(
                VOTERS,
                "1@" + original.layout().controllerAddress(1) + ",2@127.0.0.1:" + FreePorts.next() + ",3@127.0.0.1:"
                        + FreePorts.next());
        assertThatThrownBy(() -> start(settings, VoterChoice.NONE)).hasMessageContaining("--use-voters");

        // Without its vote there is no quorum, so it is ready only once it has reached node 2.
        start(settings, VoterChoice.REMEMBERED).ready().join();
        stopNodes();
        start(settings, VoterChoice.NONE).ready().join();
    }

    private void startOriginal(List<String> roles, List<Integer> replicas) throws Exception {
        original = TestCluster.withRoles(roles, SETTINGS).start();
        try (var clients = new StockClients(original.bootstrapServers())) {
            clients.createTopic("t", Map.of(), List.of(replicas));
            clients.write("t", 0, List.of("kept"));
        }
    }

    private void makeCopy(List<String> roles) throws IOException {
        ClusterLayout from = original.layout();
        from.nodeIds().forEach(original::stop);
        copy = TestCluster.layOut(directory, roles, SETTINGS);
        for (int id : from.nodeIds()) {
            try (var files = Files.walk(from.logDirectory(id))) {
                for (Path file : files.toList()) {
                    Files.copy(file, directory.resolve(from.directory().relativize(file)));
                }
            }
            for (Address address : List.of(from.address(id), from.controllerAddress(id))) {
                var port = ServerSocketChannel.open().bind(new InetSocketAddress(address.host(), address.port()));
                port.configureBlocking(false);
                originalPorts.add(port);
            }
        }
    }

    private Map<String, String> withServers(int id) {
        var settings = new HashMap<>(copy.settings(id));
        settings.put(SERVERS, settings.remove(VOTERS).replaceAll("\\d+@", ""));
        return settings;
    }

    private Node start(Map<String, String> settings, VoterChoice choice) {
        Node node = Node.start(NodeConfig.of(settings), choice);
        nodes.add(node);
        return node;
    }

    private void stopNodes() {
        nodes.forEach(Node::close);
        nodes.clear();
    }

    private void expectRecords(ClusterLayout cluster, String next, String... all) throws Exception {
        nodes.forEach(node -> node.ready().join());
        try (var clients = new StockClients(cluster.bootstrapServers())) {
            clients.awaitFullIsr("t");
            clients.write("t", 0, List.of(next));
            assertThat(clients.read("t", 0)).containsExactly(all);
        }
    }
}
