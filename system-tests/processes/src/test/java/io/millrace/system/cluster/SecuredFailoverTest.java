package io.millrace.system.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.settings.files.PropertiesFile;
import io.millrace.system.scripts.Scripts;
import io.millrace.testkit.FreePorts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The manual's commands for a secured cluster, run unchanged but for addresses, ports and directories. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
@EnabledOnOs(value = OS.LINUX, disabledReason = "Only Linux has all of 127.0.0.0/8 on its loopback")
@Tag("slow")
class SecuredFailoverTest {
    private static final Path MANUAL = Path.of("../../docs/security.md");
    private static final Map<String, String> PASSWORDS =
            Map.of("STORE_PASSWORD", "store-secret", "ADMIN_PASSWORD", "admin-secret", "SHOP_PASSWORD", "shop-secret");

    private final Map<String, Integer> ports =
            Map.of("9092", FreePorts.next(), "9093", FreePorts.next(), "9094", FreePorts.next());

    @TempDir(cleanup = CleanupMode.ON_SUCCESS)
    Path directory;

    @Test
    void theClusterOfTheManualServesItsUserAndLosesNothingInFailovers() throws Exception {
        List<String> blocks = Pattern.compile("(?s)```sh\n(.*?)```")
                .matcher(Files.readString(MANUAL))
                .results()
                .map(block -> block.group(1))
                .toList();
        run(blocks.get(0));
        run("for id in 1 2 3; do\n" + blocks.get(1).replaceFirst("kafka-server-start.sh .*", "") + "done");

        String servers = Stream.of(1, 2, 3)
                .map(id -> "127.0.9." + id + ":" + ports.get("9092"))
                .collect(Collectors.joining(","));
        try (var cluster = new ProcessCluster(
                        directory, id -> directory.resolve("node-" + id).resolve("server.properties"));
                var clients = new StockClients(servers, PropertiesFile.read(directory.resolve("admin.properties")))) {
            cluster.start();
            clients.awaitBrokers(3);
            assertThat(run(blocks.get(2)).lines()).contains("hello");

            new FailoverScenario(cluster, clients).run();

            assertThat(clients.admin.describeUserScramCredentials().users().get())
                    .containsExactlyInAnyOrder("admin", "shop");
            for (int id : cluster.layout.nodeIds()) {
                assertThat(cluster.output(id)).contains("is ready").doesNotContain(PASSWORDS.values());
            }
        }
    }

    private String run(String commands) throws IOException {
        String local = commands.replace("10.0.0.", "127.0.9.")
                .replace("/etc/millrace", directory + "/node-$id")
                .replace("/var/lib/millrace", directory + "/data-$id");
        local = Pattern.compile(":(909\\d)").matcher(local).replaceAll(port -> ":" + ports.get(port.group(1)));
        try (var scripts = new Scripts(directory)) {
            scripts.environment.putAll(PASSWORDS);
            scripts.environment.put(
                    "PATH",
                    String.join(
                            ":",
                            Scripts.BIN.toString(),
                            System.getProperty("java.home") + "/bin",
                            System.getenv("PATH")));
            return scripts.start("/bin/sh", "-eu", Files.writeString(directory.resolve("commands.sh"), local))
                    .exits(0)
                    .out();
        }
    }
}
