package io.millrace.node.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.core.settings.NodeConfig;
import io.millrace.node.NodeConfigs;
import io.millrace.node.startup.FormatRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodeStorageTest {
    private static final FormatRequest IGNORING_FORMATTED =
            new FormatRequest("cluster", false, Map.of(), null, false, true, Map.of());

    private Path first;
    private Path second;
    private NodeConfig config;

    @BeforeEach
    void nameDirectories(@TempDir Path root) {
        first = root.resolve("first");
        second = root.resolve("second");
        config = NodeConfigs.broker(List.of(first, second), Map.of());
    }

    @Test
    void formattingGivesEachDirectoryItsOwnId() {
        assertThat(NodeStorage.format(config, FormatRequest.of("cluster"))).containsExactly(first, second);

        try (var storage = NodeStorage.lock(config)) {
            assertThat(storage.clusterId()).isEqualTo("cluster");
            assertThat(storage.logDirectoryIds()).hasSize(2);
            assertThat(storage.usableDirectories()).containsExactly(first, second);
        }
    }

    @Test
    void aFormattedDirectoryStopsFormattingUnlessItIsIgnored() {
        formatOnly(second, "cluster");
        DirectoryIdentity before = DirectoryIdentity.read(second);

        assertThatThrownBy(() -> NodeStorage.format(config, FormatRequest.of("cluster")))
                .hasMessageContaining(second + " is already formatted");
        assertThat(first).doesNotExist();

        assertThat(NodeStorage.format(config, IGNORING_FORMATTED)).containsExactly(first);
        assertThat(DirectoryIdentity.read(second)).isEqualTo(before);
    }

    @Test
    void anAbsentDirectoryStopsTheStart() {
        formatOnly(first, "cluster");

        assertThatThrownBy(() -> NodeStorage.lock(config))
                .hasMessage(second + " is not formatted; run kafka-storage.sh format --ignore-formatted");
    }

    @Test
    void directoriesOfTwoClustersAreRefused() {
        formatOnly(first, "cluster");
        formatOnly(second, "other");

        assertThatThrownBy(() -> NodeStorage.lock(config)).hasMessageContaining(second + " belongs to cluster other");
    }

    @Test
    void aNodeRunsWithoutAFailedDirectoryButNotWithoutItsLast() throws IOException {
        NodeStorage.format(config, FormatRequest.of("cluster"));
        makeUnreadable(first);

        try (var storage = NodeStorage.lock(config)) {
            assertThat(storage.usableDirectories()).containsExactly(second);
            assertThat(storage.unusableDirectories()).containsOnlyKeys(first);
            assertThat(storage.logDirectoryIds())
                    .containsExactly(DirectoryIdentity.read(second).diskId());
        }
        makeUnreadable(second);
        assertThatThrownBy(() -> NodeStorage.lock(config)).hasMessageStartingWith("Cannot read " + second);
    }

    @Test
    void aStartThatCannotLockEveryDirectoryKeepsNoLock() throws IOException {
        NodeStorage.format(config, FormatRequest.of("cluster"));
        DirectoryLock otherNode = DirectoryLock.acquire(second);

        assertThatThrownBy(() -> NodeStorage.lock(config)).hasMessageContaining(second + " is in use");

        otherNode.close();
        NodeStorage.lock(config).close();
    }

    private static void formatOnly(Path directory, String clusterId) {
        NodeStorage.format(NodeConfigs.broker(List.of(directory), Map.of()), FormatRequest.of(clusterId));
    }

    /** Permissions would not stop root. */
    private static void makeUnreadable(Path directory) throws IOException {
        Files.delete(directory.resolve("meta.properties"));
        Files.createDirectory(directory.resolve("meta.properties"));
    }
}
