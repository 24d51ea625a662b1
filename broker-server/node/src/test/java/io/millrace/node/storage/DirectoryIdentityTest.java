package io.millrace.node.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.common.Uuids;
import io.millrace.node.startup.StartupException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DirectoryIdentityTest {
    private static final UUID ID = Uuids.parse("AAAAAAAAAAEAAAAAAAAAAg");
    private static final String STORED = """
            version=1
            product=millrace
            cluster.id=cluster
            node.id=7
            directory.id=AAAAAAAAAAEAAAAAAAAAAg
            """;

    @TempDir
    Path directory;

    @Test
    void anIdentityIsStoredAsMetaPropertiesAndReadBack() throws IOException {
        var identity = new DirectoryIdentity("cluster", 7, ID, ID);

        identity.write(directory);

        assertThat(directory.resolve("meta.properties")).hasContent(STORED);
        assertThat(DirectoryIdentity.read(directory)).isEqualTo(identity);
    }

    @Test
    void aChosenDirectoryIdKeepsItsOwnDiskId() throws IOException {
        var identity = new DirectoryIdentity("cluster", 7, ID, new UUID(3, 4));

        identity.write(directory);

        assertThat(DirectoryIdentity.read(directory)).isEqualTo(identity);
    }

    @Test
    void anAbsentFileMeansUnformattedAndAnUnreadableOneMeansFailed() throws IOException {
        assertThat(DirectoryIdentity.read(directory)).isNull();
        assertThat(DirectoryIdentity.hasFailed(directory)).isFalse();

        Files.createDirectory(directory.resolve("meta.properties"));

        assertThat(DirectoryIdentity.hasFailed(directory)).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "product=millrace, '', formatted by another broker",
        "version=1, version=2, has format 2",
        "version=1, '', is damaged",
        "node.id=7, node.id=seven, seven",
        "AAAg, '', 22 characters"
    })
    void aFileThatIsForeignNewerOrDamagedIsRefusedWithTheCause(String from, String to, String cause)
            throws IOException {
        Files.writeString(directory.resolve("meta.properties"), STORED.replace(from, to));

        assertThatThrownBy(() -> DirectoryIdentity.read(directory))
                .isInstanceOf(StartupException.class)
                .hasMessageContainingAll(directory.toString(), cause);
    }

    @Test
    void onlyItsOwnNodeAndClusterMayUseADirectory() {
        var identity = new DirectoryIdentity("cluster", 7, ID, ID);

        identity.requireOwner(directory, "cluster", 7);
        assertThatThrownBy(() -> identity.requireOwner(directory, "cluster", 8))
                .hasMessageContaining("belongs to node 7");
        assertThatThrownBy(() -> identity.requireOwner(directory, "other", 7))
                .hasMessageContaining("belongs to cluster cluster, not other");
    }
}
