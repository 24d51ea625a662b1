package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.core.admin.QuorumStatus;
import io.millrace.core.admin.TopicSpec;
import io.millrace.core.security.Permissions;
import io.millrace.metadata.image.Topic;
import io.millrace.node.Node;
import io.millrace.node.startup.StartupException;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The metadata quorum on real Ratis: snapshots, wiped voters and separate roles. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
@Tag("slow")
class QuorumTest {
    private static final Map<String, String> FREQUENT_SNAPSHOTS =
            Map.of("metadata.log.max.entries.between.snapshots", "20");
    /** Long enough for several elections, had one been possible. */
    private static final Duration QUIET = Duration.ofSeconds(3);

    private TestCluster cluster;

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void aLaggingAndAWipedVoterCatchUpFromASnapshotOnceTheLogIsPurged() throws IOException {
        cluster = TestCluster.of(3, FREQUENT_SNAPSHOTS).start();
        cluster.stop(3);
        List<String> topics = fillLogUntilPurged(1, 2);

        cluster.start();
        assertThat(topicsOn(3)).containsExactlyInAnyOrderElementsOf(topics);
        replaceVoter(3);
        replaceVoter(2);
        replaceVoter(1);
        assertThat(topicsOn(1)).as("what only replaced voters can know").containsExactlyInAnyOrderElementsOf(topics);
    }

    @Test
    void aLoneVoterRestartsFromItsSnapshotAndRefusesADamagedOne() throws IOException {
        cluster = TestCluster.of(1, FREQUENT_SNAPSHOTS).start();
        List<String> topics = fillLogUntilPurged(1);
        long producerId = cluster.broker(1).producerIds().next().join().value();
        cluster.stop(1);
        cluster.start();
        assertThat(topicsOn(1)).containsExactlyInAnyOrderElementsOf(topics);
        assertThat(cluster.broker(1).producerIds().next().join().value()).isGreaterThan(producerId);

        cluster.stop(1);
        for (Path snapshot : metadataFiles(1, "snapshot\\.[0-9_]+")) {
            byte[] bytes = Files.readAllBytes(snapshot);
            bytes[bytes.length / 2] ^= 1;
            Files.write(snapshot, bytes);
        }
        assertThatThrownBy(() -> cluster.launch(1))
                .isInstanceOf(StartupException.class)
                .hasMessageContaining("Unreadable metadata");
    }

    @Test
    void aWipedVoterDoesNotElectAStaleOne() {
        cluster =
                TestCluster.of(3, Map.of("controlled.shutdown.enable", "false")).start();
        cluster.stop(3);
        create(1, "committed", Map.of());
        cluster.stop(1);
        cluster.stop(2);
        cluster.wipe(2);

        expectNoService(cluster.launch(2), cluster.launch(3));
        cluster.start();
        assertThat(topicsOn(3)).containsExactly("committed");
    }

    @Test
    void twoWipedVotersDoNotFoundANewQuorum() {
        cluster =
                TestCluster.of(3, Map.of("controlled.shutdown.enable", "false")).start();
        List.of(1, 2, 3).forEach(cluster::stop);
        cluster.wipe(2);
        cluster.wipe(3);

        List<Node> wiped = List.of(cluster.launch(2), cluster.launch(3));
        expectNoService(wiped.get(0), wiped.get(1));
        expectNoService(wiped.get(0), cluster.launch(1));
    }

    @Test
    void brokersWorkWithASeparateControllerAndOutliveIt() throws Exception {
        cluster = TestCluster.withRoles(List.of("controller", "broker", "broker"), Map.of())
                .start();
        try (var clients = new StockClients(cluster.bootstrapServers())) {
            clients.createTopic("t", Map.of(), List.of(List.of(2, 3)));
            QuorumStatus quorum = cluster.broker(2)
                    .quorum()
                    .describe(Permissions.unrestricted(), 10_000)
                    .join()
                    .value();
            assertThat(quorum.voters()).extracting(QuorumStatus.Member::id).containsExactly(1);
            assertThat(quorum.observers()).extracting(QuorumStatus.Member::id).containsExactlyInAnyOrder(2, 3);
            clients.write("t", 0, List.of("before"));

            cluster.stop(1);
            clients.write("t", 0, List.of("without a controller"));
            assertThat(clients.read("t", 0)).containsExactly("before", "without a controller");
            cluster.start();
            create(3, "after", Map.of());
        }
    }

    private void replaceVoter(int id) {
        cluster.stop(id);
        cluster.wipe(id);
        cluster.start();
        Path voterFile = cluster.layout().logDirectory(id).resolve("__cluster_metadata/voter.properties");
        await().atMost(StockClients.TIMEOUT)
                .until(() -> Files.readString(voterFile).contains("stage=MEMBER"));
        assertThat(cluster.broker(id)
                        .quorum()
                        .describe(Permissions.unrestricted(), 10_000)
                        .join()
                        .value()
                        .voters())
                .hasSize(3);
    }

    /** Creates topics until the first log segment is gone from each of these nodes. */
    private List<String> fillLogUntilPurged(int... nodeIds) throws IOException {
        var random = new Random(1);
        var topics = new ArrayList<String>();
        for (int id : nodeIds) {
            while (!metadataFiles(id, "log_(inprogress_0|0-[0-9]+)").isEmpty()) {
                assertThat(topics).as("topics created without a purge").hasSizeLessThan(500);
                // A long value that does not compress, so that a segment fills soon.
                String bulk = random.ints(2500, 0, 100_000)
                        .mapToObj(n -> n + ":" + n % 997)
                        .collect(Collectors.joining(","));
                topics.add("t" + topics.size());
                create(
                        nodeIds[0],
                        topics.get(topics.size() - 1),
                        Map.of("leader.replication.throttled.replicas", bulk));
            }
        }
        return topics;
    }

    private void create(int nodeId, String name, Map<String, String> configs) {
        var outcome = cluster.broker(nodeId)
                .topics()
                .create(Permissions.unrestricted(), new TopicSpec(name, 1, 1, List.of(), configs), false, 60_000)
                .join();
        assertThat(outcome.message()).isEmpty();
    }

    private List<String> topicsOn(int nodeId) {
        return cluster.broker(nodeId).metadata().image().topics().stream()
                .map(Topic::name)
                .toList();
    }

    private List<Path> metadataFiles(int nodeId, String pattern) throws IOException {
        var found = new ArrayList<Path>();
        try (var groups = Files.newDirectoryStream(
                cluster.layout().logDirectory(nodeId).resolve("__cluster_metadata"), Files::isDirectory)) {
            Path group = groups.iterator().next();
            for (String directory : List.of("current", "sm")) {
                try (var files = Files.list(group.resolve(directory))) {
                    files.filter(file -> file.getFileName().toString().matches(pattern))
                            .forEach(found::add);
                }
            }
        }
        return found;
    }

    private static void expectNoService(Node first, Node second) {
        await().during(QUIET)
                .atMost(QUIET.multipliedBy(3))
                .until(() -> !first.ready().isDone() && !second.ready().isDone());
    }
}
