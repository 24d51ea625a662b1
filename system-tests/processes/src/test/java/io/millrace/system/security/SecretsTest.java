package io.millrace.system.security;

import static io.millrace.system.security.SecuredCluster.merge;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.millrace.client.admin.Admin;
import io.millrace.system.scripts.ScriptFixture;
import io.millrace.system.scripts.Scripts;
import io.millrace.testkit.FreePorts;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.ConfigResource;
import io.netty.pkitesting.X509Bundle;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A node whose TLS listener has its passwords from a config provider, and then from dynamic configs. */
@Tag("slow")
class SecretsTest extends ScriptFixture {
    private static final String PREFIX = "listener.name.tls.";
    private static final String PASSWORD = CertificateAuthority.STORE_PASSWORD;

    private final int port = FreePorts.next();
    private CertificateAuthority authority;
    private X509Bundle inFile;
    private Map<String, String> providers;
    private String variable;

    @AutoClose
    private TestCluster cluster;

    @BeforeEach
    void start() throws Exception {
        authority = new CertificateAuthority(directory);
        inFile = authority.issue("CN=broker");
        variable = "${file:" + Files.writeString(directory.resolve("secrets"), "store=" + PASSWORD) + ":store}";
        providers = Map.of(
                "config.providers", "file,env",
                "config.providers.file.class", "org.apache.kafka.common.config.provider.FileConfigProvider",
                "config.providers.env.class", "org.apache.kafka.common.config.provider.EnvVarConfigProvider");
        String controller = "127.0.0.1:" + FreePorts.next();
        cluster = TestCluster.of(
                1,
                merge(
                        providers,
                        authority.keys(inFile, "PKCS12"),
                        Map.of(
                                "ssl.keystore.password",
                                variable,
                                "listeners",
                                "TLS://127.0.0.1:" + port + ",PLAINTEXT://127.0.0.1:0,CONTROLLER://" + controller,
                                "listener.security.protocol.map",
                                "TLS:SSL,PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",
                                "controller.quorum.voters",
                                "1@" + controller,
                                "metadata.log.max.entries.between.snapshots",
                                "2")));
        cluster.start();
    }

    @Test
    void aDynamicPasswordIsNeverStoredInClearAndOutlivesARestartButNotItsKey() throws Exception {
        X509Bundle renewed = authority.issue("CN=broker");
        Path keyFile = cluster.layout().logDirectory(1).resolve("dynamic-config.key");

        alter(authority.keys(renewed, "JKS"));
        alter(Map.of("ssl.key.password", PASSWORD));
        awaitShown(renewed);
        cluster.stop(1);

        Map<String, String> stored = storedMetadata();
        assertThat(stored.entrySet())
                .filteredOn(file -> file.getValue().contains(PREFIX + "ssl.keystore.password"))
                .map(Map.Entry::getKey)
                .anyMatch(name -> name.startsWith("log"))
                .anyMatch(name -> name.startsWith("snapshot"));
        assertThat(stored.values()).noneMatch(bytes -> bytes.contains(PASSWORD));
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(keyFile)))
                .isEqualTo("rw-------");
        cluster.start();
        awaitShown(renewed);

        cluster.stop(1);
        Files.delete(keyFile);
        cluster.start();
        await().during(Duration.ofMillis(1500))
                .until(() -> authority.shownAt(port).equals(inFile.getCertificate()));
        alter(Map.of("ssl.keystore.password", PASSWORD, "ssl.key.password", PASSWORD));
        awaitShown(renewed);
    }

    @Test
    void aScriptAndTheClientResolveVariablesAndShowNoValue() throws Exception {
        Map<String, String> client = merge(
                providers,
                authority.trust(),
                authority.keys(inFile, "PKCS12"),
                Map.of(
                        "security.protocol",
                        "${env:PROTOCOL}",
                        "bootstrap.servers",
                        "${env:SERVERS}",
                        "ssl.keystore.password",
                        variable));
        Path file = Scripts.writeProperties(directory.resolve("client.properties"), client);
        scripts.environment.put("PROTOCOL", "SSL");

        assertThat(scripts.start("kafka-topics.sh", "--command-config", file, "--list")
                        .exits(1)
                        .err())
                .hasLineCount(1)
                .contains("bootstrap.servers has ${env:SERVERS}, but the environment variable is not set");
        scripts.environment.put("SERVERS", "127.0.0.1:" + port);
        assertThat(scripts.start("kafka-console-producer.sh", "--command-config", file, "--topic", "t")
                        .type("one\n")
                        .exits(0)
                        .err())
                .doesNotContain("config.providers");

        for (String key : List.of("request.timeout.ms", "ssl.truststore.location", "security.protocol")) {
            assertThatThrownBy(Admin.builder()
                            .properties(merge(providers, secured()))
                            .property(key, variable)::build)
                    .hasMessageContainingAll(key, variable)
                    .hasMessageNotContaining(PASSWORD)
                    .hasNoCause();
        }
    }

    private Map<String, String> secured() throws IOException {
        return merge(authority.trust(), Map.of("security.protocol", "SSL", "bootstrap.servers", "127.0.0.1:" + port));
    }

    private void alter(Map<String, String> keys) throws IOException {
        try (Admin admin = Admin.builder().properties(secured()).build()) {
            admin.configs()
                    .alter(
                            ConfigResource.newBuilder().setBrokerId(1).build(),
                            keys.entrySet().stream()
                                    .collect(Collectors.toMap(each -> PREFIX + each.getKey(), Map.Entry::getValue)),
                            List.of())
                    .join();
        }
    }

    private void awaitShown(X509Bundle key) {
        await().atMost(SecuredCluster.TIMEOUT)
                .until(() -> authority.shownAt(port).equals(key.getCertificate()));
    }

    /** Each file by name: its bytes, and what inflates from each place in it that has a zlib header. */
    private Map<String, String> storedMetadata() throws IOException {
        var files = new HashMap<String, String>();
        try (Stream<Path> paths = Files.walk(cluster.layout().logDirectory(1).resolve("__cluster_metadata"))) {
            for (Path file : paths.filter(Files::isRegularFile).toList()) {
                byte[] bytes = Files.readAllBytes(file);
                var text = new StringBuilder(new String(bytes, ISO_8859_1));
                for (int at = 0; at + 1 < bytes.length; at++) {
                    if (bytes[at] == 0x78 && bytes[at + 1] == (byte) 0x9C) {
                        text.append(inflate(bytes, at));
                    }
                }
                files.merge(file.getFileName().toString(), text.toString(), String::concat);
            }
        }
        return files;
    }

    private static String inflate(byte[] bytes, int at) {
        var inflater = new Inflater();
        inflater.setInput(bytes, at, bytes.length - at);
        var out = new byte[1 << 16];
        try {
            return new String(out, 0, inflater.inflate(out), ISO_8859_1);
        } catch (DataFormatException noEntry) {
            return "";
        } finally {
            inflater.end();
        }
    }
}
