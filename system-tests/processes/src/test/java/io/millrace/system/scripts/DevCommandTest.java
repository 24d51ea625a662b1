package io.millrace.system.scripts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.StockClients;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.FreePorts;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("slow")
class DevCommandTest extends ScriptFixture {
    private static final int CANNOT_START = 78;

    private Path data;

    @BeforeEach
    void chooseDirectory() {
        data = directory.resolve("dev data");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 3})
    void dataIsKeptBetweenRunsEvenOnOtherPorts(int nodes) throws IOException {
        int port = adjacentFreePorts(nodes);
        Run first = dev(nodes, port).awaitOutput("is ready on localhost:" + port);
        tool("console-producer", port, "--topic t").type("kept\n").exits(0);
        assertThat(tool("topics", port, "--describe").exits(0).out())
                .contains("ReplicationFactor: " + nodes, "min.insync.replicas=" + Math.min(nodes, 2));
        assertThat(first.terminate().exits(0).err()).doesNotContain("Exception");

        assertThat(dev(nodes + 1, port).exits(CANNOT_START).err())
                .hasLineCount(1)
                .contains("--nodes " + nodes);

        int otherPort = adjacentFreePorts(nodes);
        dev(nodes, otherPort).awaitOutput("is ready");
        assertThat(tool("console-consumer", otherPort, "--topic t --from-beginning --max-messages 1")
                        .exits(0)
                        .out())
                .isEqualTo("kept\n");
    }

    @Test
    void aDirectoryServesAsItsObjectStoreFromRunToRun() throws Exception {
        var written = new ArrayList<String>();
        for (String value : List.of("first run", "second run")) {
            int port = FreePorts.next();
            Run dev = scripts.start(
                            "millrace",
                            "dev --override remote.log.storage.system.enable=true",
                            "--override remote.storage.url=file://" + directory.resolve("store"),
                            "--override log.retention.check.interval.ms=100 --port",
                            port,
                            "--data-dir",
                            data)
                    .awaitOutput("is ready");
            try (var clients = new StockClients("localhost:" + port)) {
                if (written.isEmpty()) {
                    clients.createTopic(
                            "t",
                            Map.of("remote.storage.enable", "true", "local.retention.ms", "1"),
                            List.of(List.of(1)));
                }
                clients.write("t", 0, List.of(value));
                written.add(value);
                await().atMost(StockClients.TIMEOUT)
                        .until(() -> clients.offset(new TopicPartition("t", 0), OffsetSpec.earliestLocal())
                                == written.size());
                assertThat(clients.read("t", 0)).isEqualTo(written);
            }
            dev.terminate().exits(0);
        }
    }

    @Test
    void aBusyPortIsNamedAndNothingIsMade() throws IOException {
        try (var busy = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertThat(dev(1, busy.getLocalPort()).exits(CANNOT_START).err())
                    .hasLineCount(1)
                    .contains("Port " + busy.getLocalPort(), "--port");
        }
        assertThat(data).doesNotExist();
    }

    @Test
    void settingsAndAddressesApplyToEveryNode() throws Exception {
        int port = adjacentFreePorts(2);
        Path file = Scripts.writeProperties(
                directory.resolve("settings"), Map.of("num.partitions", "2", "num.partitons", "3"));
        Run dev = scripts.start(
                        "millrace",
                        "dev --nodes 2 --bind 127.0.0.1 --advertise localhost --port",
                        port,
                        "--config",
                        file,
                        "--override num.partitions=4 --override min.insync.replicas=2 --data-dir",
                        data)
                .awaitOutput("is ready on localhost:" + port + ",localhost:" + (port + 1));
        assertThat(dev.err()).containsOnlyOnce("num.partitons");

        try (var clients = new StockClients("127.0.0.1:" + port)) {
            clients.write("t", 0, List.of("replicated"));
            assertThat(clients.partitions("t")).hasSize(4);
            assertThat(clients.partitions("t").get(0).isr())
                    .extracting(node -> node.host() + ":" + node.port())
                    .containsExactlyInAnyOrder("localhost:" + port, "localhost:" + (port + 1));
        }
    }

    @ParameterizedTest
    @CsvSource({
        "--override num.partitions=many, 78, num.partitions",
        "--override listeners=A://:1, 78, --bind",
        "--config absent, 78, absent",
        "--bind localhost:1, 1, --port",
        "--advertise 0.0.0.0, 1, --advertise",
        "--advertise PLAINTEXT://a:1, 1, --advertise"
    })
    void aBadSettingOrAddressIsNamedAndNothingIsMade(String words, int exitCode, String named) throws IOException {
        assertThat(scripts.start("millrace", "dev --port", FreePorts.next(), "--data-dir", data, words)
                        .exits(exitCode)
                        .err())
                .hasLineCount(1)
                .contains(named);
        assertThat(data).doesNotExist();
    }

    private Run dev(int nodes, int port) throws IOException {
        return scripts.start("millrace", "dev --nodes", nodes, "--port", port, "--data-dir", data);
    }

    private Run tool(String name, int port, String words) throws IOException {
        return scripts.start("millrace", name, "--bootstrap-server localhost:" + port, words);
    }

    /** Returns the first of them. */
    private static int adjacentFreePorts(int count) {
        int first = FreePorts.next();
        for (int last = first; last < first + count - 1; ) {
            int next = FreePorts.next();
            first = next == last + 1 ? first : next;
            last = next;
        }
        return first;
    }
}
