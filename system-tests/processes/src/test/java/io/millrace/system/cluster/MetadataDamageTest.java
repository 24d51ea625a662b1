package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.core.settings.NodeConfig;
import io.millrace.node.Node;
import io.millrace.node.startup.StartupException;
import io.millrace.node.storage.NodeStorage;
import io.millrace.system.scripts.Scripts;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the manual says of a power cut and of damage in {@code __cluster_metadata}, on real nodes. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
@Tag("slow")
class MetadataDamageTest {
    private static final String OPEN_SEGMENT = "log_inprogress_\\d+";
    private static final String SNAPSHOT = "snapshot\\.[0-9_]+";

    @TempDir
    Path directory;

    private TestCluster cluster;

    @AfterEach
    void stop() {
        cluster.close();
    }

    @Test
    void aLoneNodeStartsWithHalfAnEntryAtTheEndOfItsLog() throws Exception {
        writeAndStop(1);
        dropSnapshots();
        change(newest(OPEN_SEGMENT), bytes -> {
            byte[] torn = Arrays.copyOf(bytes, bytes.length + 4096);
            System.arraycopy(bytes, 8, torn, bytes.length, 15);
            return torn;
        });

        expectAllKept();
    }

    @Test
    void aLoneNodeStartsWithALogThatEndsBeforeItsSnapshot() throws Exception {
        writeAndStop(1);
        change(newest(OPEN_SEGMENT), bytes -> Arrays.copyOf(bytes, bytes.length / 2));

        expectAllKept();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {OPEN_SEGMENT, SNAPSHOT, SNAPSHOT + "\\.md5", "raft-meta", "raft-meta.conf", "voter.properties"})
    void aLoneNodeNamesADamagedFileAndIsRepaired(String name) throws Exception {
        writeAndStop(1);
        Path file = newest(name);
        change(file, bytes -> {
            Arrays.fill(bytes, 0, bytes.length * 2 / 3, (byte) 0xFF);
            return bytes;
        });

        assertThatThrownBy(() -> Node.start(config()))
                .isInstanceOf(StartupException.class)
                .hasMessageContainingAll(file + " is damaged", "repair-metadata");
        var repaired = new ArrayList<String>();
        NodeStorage.repairMetadata(config(), repaired::add);

        assertThat(repaired).singleElement().asString().startsWith(file.toString());
        assertThat(metadata().resolve(file.getFileName() + ".damaged")).exists();
        expectAllKept();
    }

    @Test
    void theScriptRepairsAFlippedBitThatNoSnapshotCoversAndRefusesWhatItCannot() throws Exception {
        writeAndStop(1);
        dropSnapshots();
        Path segment = newest(OPEN_SEGMENT);
        byte[] sound = Files.readAllBytes(segment);
        Path settings = Scripts.writeProperties(
                directory.resolve("server.properties"), cluster.layout().settings(1));
        try (var scripts = new Scripts(directory)) {
            change(segment, bytes -> flip(flip(bytes, bytes.length / 2), bytes.length / 2 + 1));
            byte[] damaged = Files.readAllBytes(segment);
            assertThat(scripts.start("kafka-server-start.sh", settings)
                            .exits(78)
                            .err())
                    .contains(segment + " is damaged", "backup");
            assertThat(scripts.start("kafka-storage.sh", "repair-metadata -c", settings)
                            .exits(1)
                            .err())
                    .contains(segment + " is damaged", "backup");
            assertThat(segment).hasBinaryContent(damaged);

            change(segment, bytes -> flip(bytes, bytes.length / 2));
            assertThat(scripts.start("kafka-storage.sh", "repair-metadata -c", settings)
                            .exits(0)
                            .out())
                    .contains(segment + " is damaged", "is sound");
        }
        assertThat(segment).hasBinaryContent(sound);
        expectAllKept();
    }

    @Test
    void aLoneNodeWhoseLogIsGoneDoesNotStartEmpty() throws Exception {
        writeAndStop(1);
        dropSnapshots();
        Files.delete(newest(OPEN_SEGMENT));
        cluster.layout().format(1);

        assertThatThrownBy(() -> Node.start(config())).hasMessageContaining("shows as committed");
    }

    @Test
    void aLoneNodeKeepsItsRecordsWhenItsIdentityIsFormattedAgain() throws Exception {
        writeAndStop(1);
        Path identity = Files.writeString(metadata().resolveSibling("meta.properties"), "\0\0\0");
        assertThatThrownBy(() -> Node.start(config())).hasMessageContaining(identity + " is damaged");

        Files.delete(identity);

        expectAllKept();
    }

    @Test
    void firstUsersThatAreDamagedAfterTheClusterHasRunAreSetAside() throws Exception {
        writeAndStop(1);
        Path users = Files.writeString(metadata().resolve("first-users"), "noise");
        assertThatThrownBy(() -> Node.start(config())).hasMessageContaining(users + " is damaged");

        NodeStorage.repairMetadata(config(), finding -> {});

        expectAllKept();
    }

    @Test
    void oneOfThreeVotersMayNotInventItsVoteAndCopiesTheLogInstead() throws Exception {
        writeAndStop(3);
        Path vote = Files.writeString(newest("raft-meta"), "term=0\nvotedFor=\n");
        assertThatThrownBy(() -> NodeStorage.repairMetadata(config(), finding -> {}))
                .hasMessageContainingAll(vote + " is damaged", "move __cluster_metadata away");

        Files.move(metadata(), directory.resolve("away"));

        expectAllKept();
    }

    @Test
    void theDirectoryIsSyncedAfterAVoteAndWithEachFlush() throws Exception {
        Path events = directory.resolve("forces.jfr");
        try (var recording = new Recording()) {
            recording.enable("jdk.FileForce").withoutThreshold().withStackTrace();
            recording.start();
            writeAndStop(1);
            recording.dump(events);
        }
        String current = newest("raft-meta").getParent().toString();

        assertThat(RecordingFile.readAllEvents(events).stream()
                        .filter(force -> current.equals(force.getString("path")))
                        .flatMap(force -> force.getStackTrace().getFrames().stream())
                        .map(frame -> frame.getMethod().getName()))
                .contains("persistMetadata", "flushIfNecessary", "notifyConfigurationChanged");
    }

    private void writeAndStop(int nodes) throws Exception {
        cluster = TestCluster.of(nodes).start();
        try (var clients = new StockClients(cluster.bootstrapServers())) {
            clients.createTopic("t", Map.of(), List.of(cluster.layout().nodeIds()));
            clients.write("t", 0, List.of("kept"));
        }
        cluster.stop(1);
    }

    /** Starts twice, to show that what the first start has appended can be read. */
    private void expectAllKept() throws Exception {
        cluster.start();
        cluster.stop(1);
        cluster.start();
        try (var clients = new StockClients(cluster.bootstrapServers())) {
            clients.write("t", 0, List.of("new"));
            assertThat(clients.read("t", 0)).containsExactly("kept", "new");
        }
    }

    /** Leaves the directory as after a crash: only a clean shutdown takes a snapshot this early. */
    private void dropSnapshots() throws IOException {
        Files.delete(newest(SNAPSHOT + "\\.md5"));
        Files.delete(newest(SNAPSHOT));
    }

    private Path newest(String name) throws IOException {
        try (var files = Files.walk(metadata())) {
            return files.filter(file -> file.getFileName().toString().matches(name))
                    .max(Comparator.naturalOrder())
                    .orElseThrow();
        }
    }

    private Path metadata() {
        return cluster.layout().logDirectory(1).resolve("__cluster_metadata");
    }

    private NodeConfig config() {
        return NodeConfig.of(cluster.layout().settings(1));
    }

    private static void change(Path file, UnaryOperator<byte[]> change) throws IOException {
        Files.write(file, change.apply(Files.readAllBytes(file)));
    }

    private static byte[] flip(byte[] bytes, int position) {
        bytes[position] ^= 4;
        return bytes;
    }
}
