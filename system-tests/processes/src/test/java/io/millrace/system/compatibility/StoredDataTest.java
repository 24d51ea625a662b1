package io.millrace.system.compatibility;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.ClusterSpec;
import io.millrace.testkit.LocalCluster;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Each archive is a node's whole data directory, as the build that introduced a format or a kind of record left it.
 * Archives are never changed; {@code -DkeepFormat=3} adds one.
 */
@Tag("slow")
class StoredDataTest {
    private static final Path ARCHIVES = Path.of("src/test/resources/stored");

    @TempDir
    Path directory;

    static List<Path> archives() throws IOException {
        return DataArchive.allIn(ARCHIVES);
    }

    @ParameterizedTest
    @MethodSource("archives")
    void eachStoredFormatOpensWithAllItsDataAndTakesWrites(Path archive) throws Exception {
        DataArchive.unpack(archive, directory);

        try (LocalCluster node = start();
                var data = new SampleData(node.bootstrapServers())) {
            assertThat(node.broker(1).logDirUsage().store().cleanShutdownEpoch())
                    .isPositive();
            data.check();
            if (!archive.endsWith("format-1.zip")) {
                checkAccess(node, data);
            }
            // The archives up to 3 were written before there were feature levels.
            boolean isFinalized = !archive.getFileName().toString().matches("format-[123]\\.zip");
            assertThat(node.broker(1).metadata().image().features())
                    .isEqualTo(isFinalized ? SampleData.FEATURES : FinalizedFeatures.UNSTORED);
            if (!archive.getFileName().toString().matches("format-[1-4]\\.zip")) {
                SampleQueue.check(node.address(1), data.admin);
            }
            data.writeAgain();
        }

        try (Stream<Path> files = Files.walk(directory)) {
            assertThat(files.map(Path::toString)).noneMatch(name -> name.matches(".*\\.(damaged|stray)"));
        }
    }

    @Test
    void whatThisBuildWritesOpensWithAllItsDataAndTakesWrites() throws Exception {
        try (LocalCluster node = start();
                var data = new SampleData(node.bootstrapServers())) {
            data.write();
            SampleQueue.write(node.address(1), data.admin);
        }
        if (System.getProperty("keepFormat") != null) {
            DataArchive.pack(directory, ARCHIVES.resolve("format-" + System.getProperty("keepFormat") + ".zip"));
        }

        try (LocalCluster node = start();
                var data = new SampleData(node.bootstrapServers())) {
            data.check();
            checkAccess(node, data);
            SampleQueue.check(node.address(1), data.admin);
            assertThat(node.broker(1).metadata().image().features()).isEqualTo(SampleData.FEATURES);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "meta.properties",
                "__cluster_metadata/voter.properties",
                "partitions.checkpoint",
                "events-0/topic.id",
                "table-0/compaction.history"
            })
    void aNewerFormatIsRefusedByName(String name) throws Exception {
        DataArchive.unpack(ARCHIVES.resolve("format-1.zip"), directory);
        Path file = directory.resolve("data-1").resolve(name);
        byte[] newer = name.endsWith(".properties")
                ? Files.readString(file)
                        .replaceFirst("version=\\d+", "version=99")
                        .getBytes(UTF_8)
                : inVersion99(Files.readAllBytes(file));
        Files.write(file, newer);

        assertThatThrownBy(() -> start().close())
                .hasStackTraceContaining(file + " has format")
                .hasStackTraceContaining("99");
        assertThat(file).hasBinaryContent(newer);
    }

    private static void checkAccess(LocalCluster node, SampleData data) throws Exception {
        SampleAccess.check(
                data.admin, node.broker(1).metadata().image().access().credentials());
    }

    private static byte[] inVersion99(byte[] sideFile) {
        int crcAt = sideFile.length - Integer.BYTES;
        ByteBuffer bytes = ByteBuffer.wrap(sideFile).putShort(Integer.BYTES, (short) 99);
        var crc = new CRC32C();
        crc.update(sideFile, 0, crcAt);
        return bytes.putInt(crcAt, (int) crc.getValue()).array();
    }

    private LocalCluster start() {
        var node = new LocalCluster(new ClusterSpec(
                ClusterLayout.combined(1), TestCluster.withTestDefaults(SampleData.SETTINGS), directory, 0));
        try {
            return node.start();
        } catch (RuntimeException e) {
            node.close();
            throw e;
        }
    }
}
