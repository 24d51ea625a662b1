package io.millrace.system.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.system.cluster.StockClients;
import io.millrace.system.scripts.ScriptFixture;
import io.millrace.system.scripts.Scripts;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.system.security.CertificateAuthority;
import io.millrace.testkit.FreePorts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The image's entry point and health check, as processes on loopback. */
@Tag("slow")
class ContainerTest extends ScriptFixture {
    private static final String START = "../libexec/container-start";
    private static final String HEALTH = "../libexec/container-health";
    private static final int CANNOT_START = 78;

    private final int port = FreePorts.next();
    private final int controllerPort = FreePorts.next();

    @Test
    void theComposeFilesNodesFormAClusterAndKeepTheirData() throws Exception {
        var compose = new ComposeFile();
        Map<String, Run> nodes = up(compose);
        try (var clients = new StockClients(compose.publishedAddress("millrace-1"))) {
            clients.awaitBrokers(3);
            clients.admin
                    .createTopics(List.of(new NewTopic("t", Optional.of(1), Optional.empty())))
                    .all()
                    .get();
            clients.write("t", 0, List.of("kept"));
            assertThat(clients.partitions("t").get(0).replicas()).hasSize(3);
        }
        assertThat(nodes.get("millrace-3").terminate().exits(0).err())
                .contains("Formatted")
                .doesNotContain("Unknown setting");
        health("millrace-3").exits(1);
        nodes.values().forEach(node -> node.process().destroyForcibly().onExit().join());
        health("millrace-1").exits(1);

        for (Run node : up(compose).values()) {
            assertThat(node.err()).doesNotContain("Formatted");
        }
        try (var clients = new StockClients(compose.publishedAddress("millrace-2"))) {
            assertThat(clients.read("t", 0)).containsExactly("kept");
        }
    }

    @Test
    void variablesAMountedFileAndSecretsMakeATlsNode() throws Exception {
        var authority = new CertificateAuthority(directory);
        Map<String, String> keys = authority.keys(authority.issue("CN=node"), "JKS");
        Path store = Path.of(keys.get("ssl.keystore.location"));
        String password = keys.get("ssl.keystore.password");
        Files.writeString(store.resolveSibling("credentials"), password + "\n");
        Path file = Scripts.writeProperties(
                directory.resolve("mounted"), Map.of("num.partitions", "7", "broker.rack", "file"));
        oneNode("SSL");
        scripts.environment.putAll(Map.of(
                "KAFKA_SSL_KEYSTORE_FILENAME", store.getFileName().toString(),
                "KAFKA_SSL_KEYSTORE_CREDENTIALS", "credentials",
                "KAFKA_PORT", "tcp://127.0.0.1:9092",
                "KAFKA_LOG4J_LOGGERS", "io.millrace.storage=ERROR",
                "KAFKA_JMX_PORT", "9101",
                "KAFKA_HYPHEN-KEPT", "1"));
        // The shell makes the text, since the locale of this JVM may be unable to pass it on.
        Path script = Files.writeString(directory.resolve("start"), "KAFKA_BROKER_RACK='数据 a\\\\b' exec \"$@\"");
        Run node = scripts.start(
                "/bin/bash", script, Scripts.BIN.resolve(START), file, "--secrets-dir", store.getParent());
        node.awaitOutput("is ready");

        var security = new HashMap<>(authority.trust());
        security.put("security.protocol", "SSL");
        var broker = new ConfigResource(ConfigResource.Type.BROKER, "1");
        var loggers = new ConfigResource(ConfigResource.Type.BROKER_LOGGER, "1");
        try (var clients = new StockClients("127.0.0.1:" + port, security)) {
            Map<ConfigResource, Config> configs = clients.admin
                    .describeConfigs(List.of(broker, loggers))
                    .all()
                    .get();
            assertThat(configs.get(broker).get("broker.rack").value()).isEqualTo("数据 a\\b");
            assertThat(configs.get(broker).get("num.partitions").value()).isEqualTo("7");
            assertThat(configs.get(loggers).get("io.millrace.storage").value()).isEqualTo("ERROR");
        }
        await().atMost(Scripts.TIMEOUT)
                .until(() -> scripts.start(HEALTH).process().waitFor() == 0);
        assertThat(node.process().info().command().orElseThrow()).endsWith("/java");
        node.terminate().exits(0);
        assertThat(node.out() + node.err())
                .contains("hyphen-kept", "KAFKA_JMX_PORT")
                .doesNotContain(password, "'port'");
    }

    @Test
    void onlyANewNodeIsFormattedUnasked() throws IOException {
        oneNode("PLAINTEXT");
        scripts.start(START).awaitOutput("is ready").terminate().exits(0);
        assertThat(directory.resolve("data/meta.properties")).content().contains("cluster.id=5L6g3nShT-eMCtK--X86sw");

        scripts.environment.put("CLUSTER_ID", "another");
        assertThat(scripts.start(START).exits(CANNOT_START).err())
                .hasLineCount(1)
                .contains("not another");

        scripts.environment.remove("CLUSTER_ID");
        scripts.environment.put("KAFKA_LOG_DIRS", "data,added");
        assertThat(scripts.start(START).exits(CANNOT_START).err())
                .hasLineCount(1)
                .contains("added", "--format-new-dirs");
        assertThat(directory.resolve("added")).doesNotExist();
        scripts.start(START, "--format-new-dirs").awaitOutput("is ready");
    }

    @Test
    void theOtherScriptsDoNotReadTheVariables() throws IOException {
        oneNode("PLAINTEXT");
        Path file = Scripts.writeProperties(directory.resolve("empty"), Map.of());

        assertThat(scripts.start("kafka-server-start.sh", file)
                        .exits(CANNOT_START)
                        .err())
                .containsAnyOf("process.roles", "node.id");
        assertThat(scripts.start("kafka-server-start.sh").exits(1).err())
                .hasLineCount(1)
                .contains("FILE");
    }

    /** MaxRAM is what the JVM otherwise takes from the cgroup or the machine. */
    @ParameterizedTest
    @CsvSource({"512m, '', 128", "8g, '', 2048", "100g, '', 6144", "8g, -Xmx300m, 300"})
    void theHeapFollowsTheMemory(String memory, String heapOptions, long heapMib) throws IOException {
        scripts.environment.put("KAFKA_HEAP_OPTS", heapOptions);
        scripts.environment.put("KAFKA_OPTS", "-XX:+PrintFlagsFinal -XX:MaxRAM=" + memory);

        Run run = scripts.start(START, "--help").exits(0);

        assertThat(run.out() + run.err())
                .containsPattern(" MaxHeapSize += " + (heapMib << 20) + " ")
                .doesNotContain("[warning]");
    }

    private void oneNode(String protocol) {
        String listener = protocol + "://127.0.0.1:" + port;
        scripts.environment.putAll(Map.of(
                "KAFKA_NODE_ID",
                "1",
                "KAFKA_PROCESS_ROLES",
                "broker,controller",
                "KAFKA_LISTENERS",
                listener + ",CONTROLLER://127.0.0.1:" + controllerPort,
                "KAFKA_ADVERTISED_LISTENERS",
                listener,
                "KAFKA_LISTENER_SECURITY_PROTOCOL_MAP",
                protocol + ":" + protocol + ",CONTROLLER:PLAINTEXT",
                "KAFKA_CONTROLLER_LISTENER_NAMES",
                "CONTROLLER",
                "KAFKA_CONTROLLER_QUORUM_VOTERS",
                "1@127.0.0.1:" + controllerPort,
                "KAFKA_LOG_DIRS",
                "data"));
    }

    /** Starts every service, and waits until each is healthy. */
    private Map<String, Run> up(ComposeFile compose) throws IOException {
        var nodes = new HashMap<String, Run>();
        for (String service : compose.services()) {
            scripts.environment.putAll(compose.environment(service, directory));
            nodes.put(service, inContainer(service, START));
        }
        for (String service : compose.services()) {
            nodes.get(service).awaitOutput("is ready");
            await().atMost(Scripts.TIMEOUT)
                    .until(() -> health(service).process().waitFor() == 0);
        }
        return nodes;
    }

    private Run health(String service) throws IOException {
        return inContainer(service, HEALTH);
    }

    private Run inContainer(String service, String script) throws IOException {
        scripts.environment.put("MILLRACE_PID_DIR", directory.resolve(service).toString());
        return scripts.start(script);
    }
}
