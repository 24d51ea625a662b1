package io.millrace.system.security;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.core.settings.files.LocalHostName;
import io.millrace.system.scripts.Scripts;
import io.millrace.system.scripts.Scripts.Run;
import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.FreePorts;
import io.millrace.testkit.TestCluster;
import io.netty.pkitesting.CertificateBuilder;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import javax.net.ssl.SNIServerName;
import javax.net.ssl.SSLSocket;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Nodes and scripts as processes, whose only name service is a hosts file of loopback addresses. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
@Tag("slow")
class HostNamesTest {
    private static final Map<Integer, String> NAMES =
            Map.of(1, "broker_1", 2, "broker.1net", 3, "Third_Node.Example.", 4, "late_comer");

    @TempDir
    Path directory;

    private final Map<String, String> hosts = new TreeMap<>();
    private final Map<Integer, Run> nodes = new HashMap<>();
    private Scripts scripts;
    private CertificateAuthority authority;
    private ClusterLayout layout;

    @BeforeEach
    void prepare() throws Exception {
        authority = new CertificateAuthority(directory);
        layout = TestCluster.layOut(directory, ClusterLayout.combined(3), Map.of());
        scripts = new Scripts(directory);
        scripts.environment.put("KAFKA_OPTS", "-Djdk.net.hosts.file=" + directory.resolve("hosts"));
        resolve("localhost", "127.0.0.1");
    }

    @AfterEach
    void stop() {
        scripts.close();
    }

    @Test
    void aClusterWithTlsFormsOnceItsNamesResolveAndFollowsANameThatMoves() throws Exception {
        resolve(NAMES.get(2), "127.0.0.12");
        resolve(NAMES.get(3), "127.0.0.13");
        for (int id : layout.nodeIds()) {
            layout.format(id);
            start(id, Map.of());
        }
        nodes.get(1).awaitOutput("broker_1, which does not resolve");
        resolve(NAMES.get(1), "127.0.0.11");
        nodes.values().forEach(node -> node.awaitOutput("is ready"));

        tool(
                        "kafka-topics.sh",
                        "--create --topic t --replica-assignment 1:2:3,2:3:1,3:1:2 --config min.insync.replicas=3")
                .exits(0);
        tool("kafka-console-producer.sh", "--topic t").type("before\n").exits(0);
        assertThat(metricsOf(3, "third_node.example")).contains("millrace_ready 1");
        assertThat(metricsOf(2, "BROKER.1NET.")).contains("millrace_ready 1");

        nodes.get(1).process().destroyForcibly().waitFor();
        resolve(NAMES.get(1), "127.0.0.21");
        start(1, Map.of()).awaitOutput("is ready");
        tool("kafka-console-producer.sh", "--topic t").type("after\n").exits(0);
        assertThat(tool("kafka-console-consumer.sh", "--topic t --from-beginning --max-messages 2")
                        .exits(0)
                        .out()
                        .lines())
                .containsExactlyInAnyOrder("before", "after");

        layout.format(layout.addNode("controller", Map.of()));
        resolve(NAMES.get(4), "127.0.0.14");
        start(4, Map.of("controller.quorum.bootstrap.servers", voter(1))).awaitOutput("is ready");
        scripts.start(
                        "kafka-metadata-quorum.sh",
                        "--bootstrap-server " + broker(1),
                        "--command-config",
                        directory.resolve("4.properties"),
                        "--command-property security.protocol=SSL add-controller")
                .exits(0);
        assertThat(tool("kafka-metadata-quorum.sh", "describe --status")
                        .exits(0)
                        .out())
                .contains(voter(4));
    }

    @Test
    void aCertificateMustNameTheHostAlsoWhereTheJdkDoesNotCompareIt() throws Exception {
        layout = TestCluster.layOut(directory, ClusterLayout.combined(1), Map.of());
        List.of("broker_1", "a_b.pool.test", "broker_2", "x.a_b.pool.test", "common_name")
                .forEach(name -> hosts.put(name, "127.0.0.11"));
        resolve("UPPER_CASE.pool.test.", "127.0.0.11");
        layout.format(1);
        var settings = new HashMap<>(
                authority.keys(authority.issue(certificate("common_name", "broker_1", "*.pool.test")), "PEM"));
        settings.put("listener.name.plaintext.ssl.provider", "SunJSSE");
        start(1, settings).awaitOutput("is ready");
        int port = layout.address(1).port();

        for (String name : List.of("a_b.pool.test", "UPPER_CASE.pool.test.", "[::ffff:127.0.0.11]")) {
            list(name + ":" + port, authority).exits(0);
        }
        for (String name : List.of("broker_2", "x.a_b.pool.test", "common_name")) {
            assertThat(list(name + ":" + port, authority).exits(1).err()).contains("No name matching " + name);
        }
        assertThat(list(broker(1), new CertificateAuthority(directory)).exits(1).err())
                .contains("not from an authority");
        assertThat(metricsOf(1, "broker_1")).contains("millrace_ready 1");
        list("no_such_host:1,broker_2:" + port + ",broker_1:" + FreePorts.next() + "," + broker(1), authority)
                .exits(0);
    }

    @Test
    void aNodeThatWaitsForItsOwnNameObeysSigterm() throws Exception {
        layout.format(1);
        Run node = start(1, Map.of()).awaitOutput("broker_1, which does not resolve");

        node.process().toHandle().destroy();

        node.exits(0);
    }

    @Test
    void aMachineWhoseNameDoesNotResolveYetAdvertisesLocalhostOnlyToItself() throws Exception {
        var settings = new HashMap<>(layout.settings(1));
        settings.put("advertised.listeners", "PLAINTEXT://:" + layout.address(1).port());
        assertThat(formatWarnings(settings)).contains("advertises localhost;");

        settings.put("controller.quorum.voters", "1@" + voter(1) + ",2@" + voter(2));
        assertThat(formatWarnings(settings)).contains("advertises " + LocalHostName.read() + ";");
    }

    private String formatWarnings(Map<String, String> settings) throws IOException {
        return scripts.start("kafka-storage.sh", "format -g -t id -c", write("1.properties", settings))
                .exits(0)
                .err();
    }

    private Run start(int id, Map<String, String> more) throws Exception {
        var settings = new TreeMap<>(layout.settings(id));
        settings.put("listeners", (id < 4 ? "PLAINTEXT://" + broker(id) + "," : "") + "CONTROLLER://" + voter(id));
        settings.put("listener.security.protocol.map", "PLAINTEXT:SSL,CONTROLLER:SSL");

        settings.computeIfPresent(
                "controller.quorum.voters",
                (key, byAddress) -> layout.brokerIds().stream()
                        .map(each -> each + "@" + voter(each))
                        .collect(Collectors.joining(",")));
        // The last node has only its common name, as keytool would have it.
        var certificate =
                id < 4 ? certificate("node", NAMES.get(id).replaceFirst("\\.$", "")) : certificate(NAMES.get(id));
        settings.putAll(authority.keys(authority.issue(certificate), "PEM"));
        settings.putAll(authority.trust());
        settings.putAll(more);
        nodes.put(id, scripts.start("kafka-server-start.sh", write(id + ".properties", settings)));
        return nodes.get(id);
    }

    /** For these names and 127.0.0.11. The extension is encoded here, since the builder refuses such names. */
    private static CertificateBuilder certificate(String commonName, String... dnsNames) {
        var der = ByteBuffer.allocate(128).put(new byte[] {0x30, 0, (byte) 0x87, 4, 127, 0, 0, 11});
        for (String name : dnsNames) {
            der.put((byte) 0x82).put((byte) name.length()).put(name.getBytes(US_ASCII));
        }
        der.put(1, (byte) (der.position() - 2));
        return new CertificateBuilder()
                .subject("CN=" + commonName)
                .addExtensionOctetString("2.5.29.17", false, Arrays.copyOf(der.array(), der.position()));
    }

    private Run tool(String script, String words) throws IOException {
        return scripts.start(script, "--bootstrap-server " + broker(1), "--command-config", client(authority), words);
    }

    private Run list(String servers, CertificateAuthority trusted) throws IOException {
        return scripts.start(
                "kafka-topics.sh", "--list --bootstrap-server " + servers, "--command-config", client(trusted));
    }

    private Path client(CertificateAuthority trusted) throws IOException {
        var settings = new HashMap<>(trusted.trust());
        settings.put("security.protocol", "SSL");
        return write("client.properties", settings);
    }

    /** Sends the name by SNI too, as curl does, though the JDK's own clients would leave it out. */
    private String metricsOf(int id, String name) throws Exception {
        var address = InetAddress.getByName(hosts.get(NAMES.get(id)));
        try (var socket = (SSLSocket) authority
                .context()
                .getSocketFactory()
                .createSocket(address, layout.address(id).port())) {
            var parameters = socket.getSSLParameters();
            parameters.setServerNames(
                    List.of(new SNIServerName(0, name.replaceFirst("\\.$", "").getBytes(US_ASCII)) {}));
            socket.setSSLParameters(parameters);
            socket.getOutputStream()
                    .write(("GET /metrics HTTP/1.1\r\nHost: " + name + "\r\nConnection: close\r\n\r\n")
                            .getBytes(US_ASCII));
            return new String(socket.getInputStream().readAllBytes(), US_ASCII);
        }
    }

    private void resolve(String name, String address) throws IOException {
        hosts.put(name, address);
        Path next = Files.write(
                directory.resolve("hosts.next"),
                hosts.entrySet().stream()
                        .map(host -> host.getValue() + " " + host.getKey())
                        .toList());
        Files.move(next, directory.resolve("hosts"), StandardCopyOption.ATOMIC_MOVE);
    }

    private Path write(String name, Map<String, String> settings) throws IOException {
        return Scripts.writeProperties(directory.resolve(name), settings);
    }

    private String broker(int id) {
        return NAMES.get(id) + ":" + layout.address(id).port();
    }

    private String voter(int id) {
        return NAMES.get(id) + ":" + layout.controllerAddress(id).port();
    }
}
