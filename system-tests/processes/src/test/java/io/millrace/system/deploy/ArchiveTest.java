package io.millrace.system.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.Address;
import io.millrace.system.http.NodeHttpClient;
import io.millrace.system.scripts.Scripts;
import io.millrace.testkit.FreePorts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The tar.gz, unpacked by the system's own tar. */
@Tag("slow")
class ArchiveTest {
    @Test
    void itRunsThroughALinkToADirectoryWithSpaces(@TempDir Path directory) throws IOException {
        try (var scripts = new Scripts(directory)) {
            Path unpacked = Files.createDirectories(directory.resolve("my programs/mill race"));
            scripts.start(
                            "/usr/bin/env",
                            "tar --strip-components=1 -xzf",
                            BuiltPackages.matching("millrace-*.tar.gz"),
                            "-C",
                            unpacked)
                    .exits(0);
            Path home = Files.createSymbolicLink(directory.resolve("current"), unpacked);
            assertThat(List.of(
                            "systemd/millrace.service",
                            "prometheus/alerts.yml",
                            "prometheus/grafana-dashboard.json",
                            "docs/install.md"))
                    .allMatch(file -> Files.exists(home.resolve(file)));

            int port = FreePorts.next();
            Path config = home.resolve("config/server.properties");
            Files.writeString(
                    config,
                    Files.readString(config)
                            .replace(":9092", ":" + port)
                            .replace(":9093", ":" + FreePorts.next())
                            .replace("data/combined-logs", "data"));
            scripts.start(home + "/bin/kafka-storage.sh", "format --standalone -t cluster -c", config)
                    .exits(0);
            Scripts.Run node =
                    scripts.start(home + "/bin/kafka-server-start.sh", config).awaitOutput("is ready");
            assertThat(new NodeHttpClient(new Address("localhost", port))
                            .get("/console/files/lit/lit-html.js")
                            .statusCode())
                    .isEqualTo(200);
            scripts.start(home + "/bin/kafka-server-stop.sh").exits(0);
            node.exits(0);
        }
    }
}
