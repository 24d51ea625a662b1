package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.system.cluster.ProcessCluster;
import io.millrace.system.http.NodeHttpClient;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Each place that shows the version shows the one that the build states. */
class ReleaseVersionTest extends ScriptFixture {
    private static String version;

    @BeforeAll
    static void readPom() throws Exception {
        version = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(Path.of("../../pom.xml").toFile())
                .getElementsByTagName("revision")
                .item(0)
                .getTextContent();
    }

    @Test
    void theCommandAndTheScripts() throws IOException {
        for (String script : List.of("millrace", "kafka-topics.sh", "kafka-server-start.sh")) {
            assertThat(scripts.start(script, "--version").exits(0).out()).isEqualTo(version + " (Millrace)\n");
        }
    }

    @Test
    void theFirstLogLineAndTheConsole() throws Exception {
        try (var cluster = ProcessCluster.withHeap(directory, "256m", Map.of("misspelt", "1"))) {
            assertThat(cluster.output(1).lines().findFirst().orElseThrow())
                    .contains("Millrace " + version + " starts node 1");
            assertThat(cluster.output(1)).containsOnlyOnce("starts node").contains("Unknown setting");
            assertThat(new NodeHttpClient(cluster.layout.address(1))
                            .view("node")
                            .get("version")
                            .getAsString())
                    .isEqualTo(version);
        }
    }

    @Test
    void theManual() throws IOException {
        assertThat(Path.of("../../CHANGELOG.md")).content().contains("\n## " + version + "\n");
        assertThat(Path.of("../../docs/embedding.md")).content().contains("<version>" + version + "</version>");
        assertThat(Path.of("../../docs/java-client.md")).content().contains("millrace-client:" + version + "`");
    }
}
