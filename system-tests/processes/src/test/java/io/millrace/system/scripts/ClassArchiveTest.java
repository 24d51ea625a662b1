package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class ClassArchiveTest extends ScriptFixture {
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(1);

    @BeforeEach
    void startWithAnEmptyCache() {
        scripts.environment.put("XDG_CACHE_HOME", directory.toString());
    }

    @Test
    void formattingLeavesAnArchiveForNodesAndToolsThatIsMadeAnewIfCutShort() throws IOException {
        Map<String, String> settings = TestCluster.layOut(directory, ClusterLayout.combined(1), Map.of())
                .settings(1);
        Path config = Scripts.writeProperties(directory.resolve("server.properties"), settings);
        assertThat(scripts.start("kafka-storage.sh", "format -t cluster -c", config)
                        .exits(0)
                        .err())
                .isEmpty();
        awaitBackgroundWork();

        scripts.environment.put("KAFKA_OPTS", "-Xlog:class+load:file=loaded.txt");
        scripts.start("kafka-server-start.sh", config)
                .awaitOutput("is ready")
                .terminate()
                .exits(0);
        assertThat(directory.resolve("loaded.txt")).content().contains("RaftServerImpl source: shared objects");
        assertQuiet(list());
        assertThat(directory.resolve("loaded.txt")).content().contains("client.admin.Admin source: shared objects");

        Path archive = cached().get(0);
        byte[] whole = Files.readAllBytes(archive);
        Files.delete(archive);
        Files.write(archive, Arrays.copyOf(whole, whole.length / 2));
        for (Run run : List.of(list(), list(), list())) {
            assertQuiet(run);
        }
        awaitBackgroundWork();
        assertThat(cached())
                .anyMatch(file -> file.toString().endsWith("-" + file.toFile().length() + ".jsa"));
    }

    @Test
    void nothingIsKeptWhenThatIsAskedForOrImpossible() throws IOException {
        scripts.environment.put("MILLRACE_CLASS_ARCHIVE", "off");
        assertQuiet(list());
        assertThat(directory.resolve("millrace")).doesNotExist();

        scripts.environment.remove("MILLRACE_CLASS_ARCHIVE");
        Files.createFile(directory.resolve("millrace"));
        assertQuiet(list());
    }

    private Run list() throws IOException {
        return scripts.start("kafka-topics.sh", "--list --bootstrap-server " + CLUSTER.address(1));
    }

    private static void assertQuiet(Run run) throws IOException {
        assertThat(run.exits(0).out()).isEqualTo("\n");
        assertThat(run.err()).isEmpty();
    }

    private void awaitBackgroundWork() {
        await().atMost(Scripts.TIMEOUT)
                .until(() -> cached().stream().noneMatch(file -> file.toString().endsWith(".work")));
    }

    private List<Path> cached() throws IOException {
        try (Stream<Path> files = Files.list(directory.resolve("millrace"))) {
            return files.toList();
        }
    }
}
