package io.millrace.system.cluster;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.common.Address;
import io.millrace.common.Done;
import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.QuorumAdmin;
import io.millrace.core.admin.QuorumStatus;
import io.millrace.core.admin.TopicSpec;
import io.millrace.core.security.Permissions;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.image.Topic;
import io.millrace.node.Node;
import io.millrace.node.startup.FormatRequest;
import io.millrace.node.storage.DirectoryIdentity;
import io.millrace.node.storage.NodeStorage;
import io.millrace.testkit.FreePorts;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.RaftVoterEndpoint;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.errors.DuplicateVoterException;
import org.apache.kafka.common.errors.VoterNotFoundException;
import org.apache.ratis.proto.RaftProtos.AppendEntriesRequestProto;
import org.apache.ratis.util.CodeInjectionForTesting;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Adding, removing and replacing voters, on real Ratis. The first nodes have fixed voters in their settings. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
@Tag("slow")
class VoterChangeTest {
    private static final String BOTH = "broker,controller";
    private static final String BEFORE_APPEND = "RaftServerImpl.appendEntries";
    private static final String AFTER_APPEND = BEFORE_APPEND + ".logComplete";
    private static final int TIMEOUT_MS = 60_000;
    private static final Map<String, String> QUICK_STOPS = Map.of("controlled.shutdown.enable", "false");

    private TestCluster cluster;

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void nodesWithOldSettingsFindAQuorumWhoseVotersHaveAllBeenReplaced() {
        cluster = TestCluster.withRoles(List.of("controller", "broker"), QUICK_STOPS)
                .start();
        create("before");
        add(cluster.addNode("controller"));
        assertThat(remove(1).message()).isEmpty();
        cluster.stop(1);
        create("after");

        cluster.stop(2);
        cluster.stop(3);
        cluster.launch(3);
        cluster.launch(2);
        cluster.awaitAgreement();
        assertThat(topics()).containsExactlyInAnyOrder("before", "after");

        cluster.start();
        await().atMost(StockClients.TIMEOUT)
                .until(() -> ids(quorum().observers()).equals(List.of(1, 2)));
        add(1);
        assertThat(remove(3).message()).isEmpty();
        add(3);
        assertThat(remove(3).message()).isEmpty();
        cluster.stop(3);
        create("last");
        assertThat(topics()).containsExactlyInAnyOrder("before", "after", "last");
    }

    @Test
    void aRemovedVoterThatHadNoTimeToNoteItsSuccessorFindsItThroughItsLog() throws IOException {
        cluster = TestCluster.withRoles(List.of("controller", "broker"), QUICK_STOPS)
                .start();
        Path memo = cluster.layout().logDirectory(1).resolve("quorum.properties");
        await().atMost(StockClients.TIMEOUT).until(() -> Files.exists(memo));
        byte[] outdated = Files.readAllBytes(memo);
        add(cluster.addNode("controller"));
        assertThat(remove(1).message()).isEmpty();
        cluster.stop(1);
        Files.write(memo, outdated);

        cluster.start();

        await().atMost(StockClients.TIMEOUT)
                .until(() -> ids(quorum().observers()).contains(1));
    }

    @Test
    void controllersWithAutoJoinBecomeVotersAndReplaceThemselvesAfterLosingADisk() {
        cluster = TestCluster.of(1, QUICK_STOPS).start();
        Map<String, String> autoJoin = Map.of("controller.quorum.auto.join.enable", "true");
        cluster.addNode("controller", autoJoin);
        cluster.addNode("controller", autoJoin);
        await().atMost(StockClients.TIMEOUT).until(() -> ids(quorum().voters()).equals(List.of(1, 2, 3)));

        cluster.stop(3);
        cluster.wipe(3);
        cluster.launch(3);

        UUID newDisk = DirectoryIdentity.read(cluster.layout().logDirectory(3)).directoryId();
        await().atMost(StockClients.TIMEOUT)
                .untilAsserted(() -> assertThat(quorum().voters())
                        .extracting(QuorumStatus.Member::directoryId)
                        .hasSize(3)
                        .contains(newDisk));
    }

    @Test
    void badChangesAreRefusedWithTheReason() {
        cluster = TestCluster.of(1, QUICK_STOPS).start();
        cluster.addNode("controller");
        cluster.addNode("controller");
        var admin = broker().quorum();
        Address second = cluster.layout().controllerAddress(2);
        var nowhere = new Address("127.0.0.1", FreePorts.next());

        expect(remove(1), ErrorCode.INVALID_REQUEST, "last voter");
        expect(remove(2), ErrorCode.VOTER_NOT_FOUND, "not among the voters [1]");
        expect(
                admin.addVoter(
                                Permissions.unrestricted(),
                                Outcome.ok(new QuorumAdmin.NewVoter(new QuorumAdmin.VoterKey(1, null), second)),
                                TIMEOUT_MS)
                        .join(),
                ErrorCode.DUPLICATE_VOTER,
                "voter already");
        expect(
                admin.addVoter(
                                Permissions.unrestricted(),
                                Outcome.ok(new QuorumAdmin.NewVoter(new QuorumAdmin.VoterKey(3, null), second)),
                                TIMEOUT_MS)
                        .join(),
                ErrorCode.INVALID_VOTER_KEY,
                "is node 2, not 3");
        expect(
                admin.addVoter(
                                Permissions.unrestricted(),
                                Outcome.ok(
                                        new QuorumAdmin.NewVoter(new QuorumAdmin.VoterKey(2, Uuids.random()), second)),
                                TIMEOUT_MS)
                        .join(),
                ErrorCode.INVALID_VOTER_KEY,
                "directory id");
        var unreachable = admin.addVoter(
                Permissions.unrestricted(),
                Outcome.ok(new QuorumAdmin.NewVoter(new QuorumAdmin.VoterKey(9, null), nowhere)),
                4000);
        expect(remove(1), ErrorCode.REQUEST_TIMED_OUT, "being added: node 9");
        expect(unreachable.join(), ErrorCode.REQUEST_TIMED_OUT, "No controller answers");

        add(2);
        add(3);
        expect(
                admin.removeVoter(
                                Permissions.unrestricted(),
                                Outcome.ok(new QuorumAdmin.VoterKey(2, Uuids.random())),
                                TIMEOUT_MS)
                        .join(),
                ErrorCode.VOTER_NOT_FOUND,
                "directory id");
        cluster.stop(3);
        expect(remove(2), ErrorCode.INVALID_REQUEST, "these are down: [3]");
        assertThat(ids(quorum().voters())).containsExactly(1, 2, 3);

        assertThat(remove(3).message()).isEmpty();
        cluster.start();
        await().atMost(StockClients.TIMEOUT)
                .until(() -> ids(quorum().observers()).contains(3));
        add(3);
    }

    @Test
    void kafkasClientReplacesAVoterByAnEmptyNodeWithItsIdAtAnotherAddress() throws Exception {
        cluster = TestCluster.withRoles(List.of("controller", "controller", "controller", "broker"), QUICK_STOPS)
                .start();
        create("before");
        Uuid lost = directoryId(cluster.layout().logDirectory(3));
        cluster.stop(3);
        cluster.wipe(3);
        int port = FreePorts.next();
        var settings = new HashMap<>(cluster.layout().settings(3));
        settings.remove("controller.quorum.voters");
        settings.put(
                "controller.quorum.bootstrap.servers",
                cluster.layout().controllerAddress(2).toString());
        settings.put("listeners", "CONTROLLER://127.0.0.1:" + port);
        var config = NodeConfig.of(settings);
        NodeStorage.format(
                config, new FormatRequest(cluster.layout().clusterId(), false, Map.of(), null, true, false, Map.of()));
        Uuid fresh = directoryId(config.metadataLogDir());
        var endpoints = Set.of(new RaftVoterEndpoint("CONTROLLER", "127.0.0.1", port));

        try (var clients = new StockClients(cluster.bootstrapServers());
                Node moved = Node.start(config)) {
            moved.ready().join();
            assertThatThrownBy(() -> clients.admin
                            .addRaftVoter(3, fresh, endpoints)
                            .all()
                            .get())
                    .hasCauseInstanceOf(DuplicateVoterException.class);
            clients.admin.removeRaftVoter(3, lost).all().get();
            assertThatThrownBy(
                            () -> clients.admin.removeRaftVoter(3, lost).all().get())
                    .hasCauseInstanceOf(VoterNotFoundException.class);
            clients.admin.addRaftVoter(3, fresh, endpoints).all().get();
            assertThat(clients.admin.describeMetadataQuorum().quorumInfo().get().voters())
                    .anyMatch(voter -> voter.replicaDirectoryId().equals(fresh));

            cluster.stop(1);
            cluster.stop(2);
            cluster.launch(2);
            create("after");
            assertThat(topics()).hasSize(2);
        }
    }

    @Test
    void aLoneInitialVoterThatLostItsMetadataRejoinsAndOneThatLostEverythingIsStopped() throws IOException {
        cluster = TestCluster.withRoles(List.of("controller", "broker"), QUICK_STOPS)
                .start();
        add(cluster.addNode("controller"));
        add(cluster.addNode("controller"));
        create("kept");
        Path memo = cluster.layout().logDirectory(1).resolve("quorum.properties");
        await().atMost(StockClients.TIMEOUT).until(() -> Files.readString(memo).contains("4@"));

        cluster.stop(1);
        Files.move(
                memo.resolveSibling("__cluster_metadata"),
                cluster.layout().directory().resolve("lost"));
        cluster.start();
        Path voterFile = memo.resolveSibling("__cluster_metadata/voter.properties");
        await().atMost(StockClients.TIMEOUT)
                .until(() -> Files.readString(voterFile).contains("stage=MEMBER"));
        assertThat(ids(quorum().voters())).containsExactly(1, 3, 4);

        List.of(1, 2, 3, 4).forEach(cluster::stop);
        cluster.wipe(1);
        Node alone = cluster.launch(1);
        alone.ready().join();
        List.of(2, 3, 4).forEach(cluster::launch);
        assertThat(alone.failure().join()).hasMessageContaining("founded a quorum of its own");
        assertThatThrownBy(() -> cluster.stop(1)).hasMessageContaining("Node 1 failed");
        assertThatThrownBy(() -> cluster.launch(1)).hasMessageContaining("founded a quorum of its own");
        cluster.awaitAgreement();
        assertThat(topics()).containsExactly("kept");
    }

    @Test
    void aLoneVoterOfTheFirstFormatGrowsAndItsSuccessorCopiesASnapshot() throws IOException {
        cluster = TestCluster.of(
                        1,
                        Map.of(
                                "controlled.shutdown.enable",
                                "false",
                                "metadata.log.max.entries.between.snapshots",
                                "20"))
                .start();
        for (int i = 0; i < 15; i++) {
            create("t" + i);
        }
        cluster.stop(1);
        rewriteInFirstFormat(cluster.layout().logDirectory(1));
        cluster.start();

        add(cluster.addNode(BOTH));
        assertThat(remove(1).message()).isEmpty();
        cluster.stop(1);
        cluster.stop(2);
        cluster.launch(2);
        cluster.awaitAgreement();
        assertThat(topics()).hasSize(15);
    }

    @Test
    void anInterruptedRemovalIsFinishedWithTheLeavingVotersVote() {
        cluster = TestCluster.withRoles(List.of("controller", "broker"), QUICK_STOPS)
                .start();
        add(cluster.addNode("controller"));
        int leader = quorum().leaderId();
        int leaver = leader == 1 ? 3 : 1;
        // From the entry that names both the old and the new voters on, a follower stores what comes but never
        // confirms.
        var halfway = new AtomicBoolean();
        var stored = new AtomicBoolean();
        CodeInjectionForTesting.put(BEFORE_APPEND, (node, sender, arguments) -> {
            if (((AppendEntriesRequestProto) arguments[1])
                    .getEntriesList().stream()
                            .anyMatch(entry -> entry.getConfigurationEntry().getOldPeersCount() == 2)) {
                halfway.set(true);
            }
            return true;
        });
        CodeInjectionForTesting.put(AFTER_APPEND, (node, sender, arguments) -> {
            if (halfway.get()) {
                stored.set(true);
                throw new IllegalStateException("The reply is lost");
            }
            return true;
        });
        CompletableFuture<Outcome<Done>> removal;
        try {
            removal = broker().quorum()
                    .removeVoter(
                            Permissions.unrestricted(), Outcome.ok(new QuorumAdmin.VoterKey(leaver, null)), TIMEOUT_MS);
            await().atMost(StockClients.TIMEOUT).untilTrue(stored);
            cluster.stop(leader);
            cluster.stop(leaver);
        } finally {
            List.of(BEFORE_APPEND, AFTER_APPEND).forEach(CodeInjectionForTesting::remove);
        }

        cluster.launch(leader);
        cluster.launch(leaver);

        assertThat(removal.join().message()).isEmpty();
        assertThat(ids(quorum().voters())).containsExactly(leader);
    }

    @Test
    void aChosenDirectoryIdDoesNotHideANewDisk() {
        cluster = TestCluster.of(1, QUICK_STOPS).start();
        cluster.stop(1);
        cluster.wipe(1);
        UUID chosen = Uuids.random();
        NodeStorage.format(
                NodeConfig.of(cluster.layout().settings(1)),
                new FormatRequest(cluster.layout().clusterId(), true, Map.of(), chosen, false, false, Map.of()));
        cluster.start();

        assertThat(quorum().voters())
                .extracting(QuorumStatus.Member::directoryId)
                .containsExactly(chosen);
        assertThat(broker().metadata().image().broker(1).registration().directoryIds())
                .hasSize(1)
                .doesNotContain(chosen);
    }

    /** That format took the quorum's id from the cluster's, and kept no note of the voters. */
    private void rewriteInFirstFormat(Path directory) throws IOException {
        Files.delete(directory.resolve("quorum.properties"));
        Path file = directory.resolve("__cluster_metadata/voter.properties");
        String[] parts =
                Files.readString(file).replace("version=2", "version=1").split("quorum.id=", 2);
        Files.writeString(file, parts[0]);
        UUID derived = UUID.nameUUIDFromBytes(cluster.layout().clusterId().getBytes(StandardCharsets.UTF_8));
        Files.move(
                file.resolveSibling(Uuids.parse(parts[1].strip()).toString()), file.resolveSibling(derived.toString()));
    }

    private void add(int id) {
        var outcome = broker().quorum()
                .addVoter(
                        Permissions.unrestricted(),
                        Outcome.ok(new QuorumAdmin.NewVoter(
                                new QuorumAdmin.VoterKey(id, null),
                                cluster.layout().controllerAddress(id))),
                        TIMEOUT_MS);
        assertThat(outcome.join().message()).isEmpty();
        assertThat(ids(quorum().voters())).contains(id);
    }

    private Outcome<Done> remove(int id) {
        return broker().quorum()
                .removeVoter(Permissions.unrestricted(), Outcome.ok(new QuorumAdmin.VoterKey(id, null)), TIMEOUT_MS)
                .join();
    }

    private void create(String name) {
        var outcome = broker().topics()
                .create(Permissions.unrestricted(), new TopicSpec(name, 1, 1, List.of(), Map.of()), false, TIMEOUT_MS);
        assertThat(outcome.join().message()).isEmpty();
    }

    private List<String> topics() {
        return broker().metadata().image().topics().stream().map(Topic::name).toList();
    }

    private QuorumStatus quorum() {
        return broker().quorum()
                .describe(Permissions.unrestricted(), TIMEOUT_MS)
                .join()
                .value();
    }

    private BrokerServer broker() {
        return cluster.broker(cluster.layout().brokerIds().stream()
                .filter(cluster::isRunning)
                .findFirst()
                .orElseThrow());
    }

    private static List<Integer> ids(List<QuorumStatus.Member> members) {
        return members.stream().map(QuorumStatus.Member::id).toList();
    }

    private static Uuid directoryId(Path directory) {
        return Uuid.fromString(Uuids.format(DirectoryIdentity.read(directory).directoryId()));
    }

    private static void expect(Outcome<?> outcome, ErrorCode error, String reason) {
        assertThat(outcome.message()).contains(reason);
        assertThat(outcome.error()).isEqualTo(error);
    }
}
