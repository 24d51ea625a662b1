package io.millrace.system.security;

import static io.millrace.system.security.SecuredCluster.merge;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.grpc.ManagedChannel;
import io.millrace.client.admin.Admin;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import io.millrace.core.settings.NodeConfig;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.node.Node;
import io.millrace.testkit.ClusterLayout;
import io.millrace.testkit.FreePorts;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.ConfigResource;
import io.netty.pkitesting.CertificateBuilder;
import io.netty.pkitesting.X509Bundle;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.Certificate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** One node with a listener for each way to use TLS. */
@Tag("slow")
class TlsTest {
    private static final Map<String, Integer> PORTS = new HashMap<>();

    @TempDir
    static Path directory;

    private static CertificateAuthority authority;
    private static TestCluster cluster;
    private static Map<String, String> settings;

    @BeforeAll
    static void start() throws Exception {
        authority = new CertificateAuthority(directory);
        X509Bundle own = authority.issue("CN=broker");
        var listeners = new TreeMap<>(Map.of(
                "PEM", authority.keys(own, "PEM"),
                "PKCS",
                        merge(
                                authority.keys(
                                        authority.issue(new CertificateBuilder()
                                                .subject("CN=rsa")
                                                .addSanIpAddress("127.0.0.1")
                                                .rsa2048()),
                                        "PKCS12"),
                                Map.of("ssl.enabled.protocols", "TLSv1.2")),
                "JKS", merge(authority.keys(own, "JKS"), Map.of("ssl.provider", "SunJSSE")),
                "MUTUAL",
                        merge(
                                authority.keys(own, "PEM"),
                                Map.of(
                                        "ssl.client.auth",
                                        "required",
                                        "ssl.principal.mapping.rules",
                                        "RULE:^CN=(.*),O=shop$/$1/L")),
                "MISNAMED",
                        authority.keys(
                                authority.issue(new CertificateBuilder()
                                        .subject("CN=other")
                                        .addSanDnsName("other.invalid")),
                                "PEM"),
                "RENEWED", authority.keys(own, "PEM"),
                "ALTERED", authority.keys(own, "PEM")));
        settings = merge(
                authority.trust(),
                Map.of("authorizer.class.name", SecuredCluster.AUTHORIZER, "super.users", "User:ANONYMOUS;User:carol"));
        listeners.forEach((name, keys) -> keys.forEach((key, value) -> settings.put(keyOf(name, key), value)));
        Stream.concat(listeners.keySet().stream(), Stream.of("PLAINTEXT", "CONTROLLER"))
                .forEach(name -> PORTS.put(name, FreePorts.next()));
        settings.put(
                "listeners",
                PORTS.keySet().stream()
                        .map(name -> name + "://" + address(name))
                        .collect(Collectors.joining(",")));
        settings.put(
                "listener.security.protocol.map",
                PORTS.keySet().stream()
                        .map(name -> name + (listeners.containsKey(name) ? ":SSL" : ":PLAINTEXT"))
                        .collect(Collectors.joining(",")));
        settings.put("controller.quorum.voters", "1@" + address("CONTROLLER"));
        cluster = TestCluster.of(1, settings).start();
    }

    @AfterAll
    static void stop() {
        cluster.close();
    }

    @ParameterizedTest
    @CsvSource({"PEM,TLSv1.3", "PEM,TLSv1.2", "PKCS,TLSv1.2", "JKS,TLSv1.3"})
    void everyProtocolIsServedUnderEachKindOfKeyStore(String listener, String version) throws Exception {
        Map<String, Object> client = client(listener, Map.of("ssl.enabled.protocols", version));
        String topic = SecuredCluster.newName();
        var value = new byte[900_000];
        new Random(1).nextBytes(value);
        try (var producer = Producer.builder(Serde.bytes(), Serde.bytes())
                .properties(client)
                .build()) {
            for (int i = 0; i < 3; i++) {
                producer.send(ProducerRecord.of(topic, value)).get();
            }
        }

        var read = new ArrayList<byte[]>();
        try (var consumer = new KafkaConsumer<>(client, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
            consumer.assign(List.of(new TopicPartition(topic, 0)));
            consumer.seekToBeginning(List.of());
            await().atMost(SecuredCluster.TIMEOUT).pollInSameThread().until(() -> {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> read.add(record.value()));
                return read.size() == 3;
            });
        }
        assertThat(read).allMatch(each -> Arrays.equals(each, value));

        // Like a browser, it offers HTTP/2 first.
        var browser = HttpClient.newBuilder().sslContext(authority.context()).build();
        assertThat(browser.send(
                                HttpRequest.newBuilder(URI.create("https://" + address(listener) + "/metrics"))
                                        .build(),
                                HttpResponse.BodyHandlers.ofString())
                        .body())
                .contains("millrace_ready 1");
    }

    @Test
    void aClientThatOffersBothVersionsOfHttpMaySpeakGrpcAndHttpOnOneConnection() throws Exception {
        var both = HttpClient.newBuilder().sslContext(authority.context()).build();
        var call = request("/grpc.health.v1.Health/Check")
                .header("content-type", "application/grpc")
                .header("te", "trailers")
                .POST(HttpRequest.BodyPublishers.ofByteArray(new byte[5]))
                .build();
        byte[] serving = {0, 0, 0, 0, 2, 8, 1};

        assertThat(both.send(call, HttpResponse.BodyHandlers.ofByteArray()).body())
                .isEqualTo(serving);
        assertThat(Stream.generate(
                                () -> both.sendAsync(request("/metrics").build(), HttpResponse.BodyHandlers.ofString()))
                        .limit(20)
                        .toList())
                .extracting(CompletableFuture::join)
                .allMatch(page -> page.version() == HttpClient.Version.HTTP_2
                        && page.body().contains("millrace_ready 1"));
        var head = both.send(
                request("/").method("HEAD", HttpRequest.BodyPublishers.noBody()).build(),
                HttpResponse.BodyHandlers.ofString());
        assertThat(head.statusCode()).isEqualTo(200);
        assertThat(head.body()).isEmpty();
        assertThat(both.send(
                                request("/")
                                        .POST(HttpRequest.BodyPublishers.ofString("x"))
                                        .build(),
                                HttpResponse.BodyHandlers.discarding())
                        .statusCode())
                .isEqualTo(405);
        assertThat(both.send(call, HttpResponse.BodyHandlers.ofByteArray()).body())
                .isEqualTo(serving);
        assertThat(both.send(
                                request("/health/ready")
                                        .version(HttpClient.Version.HTTP_1_1)
                                        .build(),
                                HttpResponse.BodyHandlers.discarding())
                        .statusCode())
                .isEqualTo(200);
    }

    private static HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create("https://" + address("PEM") + path));
    }

    @Test
    void aStockGrpcClientIsServed() throws Exception {
        var trust = io.grpc.TlsChannelCredentials.newBuilder()
                .trustManager(Path.of(authority.trust().get("ssl.truststore.location"))
                        .toFile())
                .build();
        ManagedChannel channel =
                io.grpc.Grpc.newChannelBuilder(address("PEM"), trust).build();
        try {
            assertThat(AdminServiceGrpc.newBlockingStub(channel)
                            .describeCluster(io.millrace.v1.DescribeClusterRequest.getDefaultInstance())
                            .getBrokers(0)
                            .getPort())
                    .isEqualTo(PORTS.get("PEM"));
        } finally {
            channel.shutdownNow();
        }
    }

    @Test
    void aCertificateNamesItsUserByTheRulesIfItIsTrusted() throws Exception {
        assertThat(failureAt("MUTUAL", authority.keys(authority.issue("CN=Carol,O=shop"), "JKS")))
                .isNull();
        assertThat(failureAt("MUTUAL", authority.keys(authority.issue("CN=Dave,O=shop"), "PEM")))
                .hasMessageContaining("'User:dave' lacks DESCRIBE");
        assertThat(failureAt("MUTUAL", Map.of())).hasMessageContaining("TLS with");
        assertThat(failureAt(
                        "MUTUAL", authority.keys(new CertificateAuthority(directory).issue("CN=Carol,O=shop"), "PEM")))
                .hasMessageContaining("TLS with");
        assertThat(failureAt(
                        "MUTUAL",
                        merge(
                                authority.keys(authority.issue("CN=carol"), "PEM"),
                                Map.of("bootstrap.timeout.ms", "1000"))))
                .hasMessageContaining("No answer");
    }

    @Test
    void aClientChecksTheBrokersAuthorityHostNameAndVersion() throws Exception {
        assertThat(failureAt("PEM", new CertificateAuthority(directory).trust()))
                .hasMessageContaining("not from an authority in the trust store");
        assertThat(failureAt("MISNAMED", Map.of()))
                .hasMessageContaining("127.0.0.1")
                .hasMessageContaining("certificate is refused");
        assertThat(failureAt("MISNAMED", Map.of("ssl.endpoint.identification.algorithm", "")))
                .isNull();
        assertThat(failureAt("PKCS", Map.of("ssl.enabled.protocols", "TLSv1.3")))
                .hasMessageContaining("TLS with");
        assertThat(failureAt("PLAINTEXT", Map.of("bootstrap.timeout.ms", "1000")))
                .hasMessageContaining("security.protocol");
    }

    @Test
    void aReplacedFileIsReloadedUnlessItCannotBeUsed() throws Exception {
        Path file = Path.of(settings.get(keyOf("RENEWED", "ssl.keystore.location")));
        X509Bundle renewed = authority.issue("CN=broker");
        try (var before =
                Admin.builder().properties(client("RENEWED", Map.of())).build()) {
            before.topics().list().join();
            Files.writeString(file, CertificateAuthority.pem(renewed));
            await().atMost(SecuredCluster.TIMEOUT)
                    .until(() -> shownAt("RENEWED").equals(renewed.getCertificate()));
            assertThat(before.cluster().describe().join().getAnsweringBrokerId())
                    .isOne();
        }

        Files.writeString(file, CertificateAuthority.pem(authority.issueExpired("CN=broker")));
        await().during(Duration.ofMillis(1500)).until(() -> shownAt("RENEWED").equals(renewed.getCertificate()));
    }

    @Test
    void aChangedSettingIsValidatedAndThenApplied() throws Exception {
        X509Bundle renewed = authority.issue("CN=broker");
        assertThatThrownBy(() -> alterKeys(Map.of("ssl.keystore.location", directory + "/absent")))
                .hasMessageContaining("does not exist");
        assertThatThrownBy(() -> alterKeys(authority.keys(authority.issue("CN=another"), "PEM")))
                .hasMessageContaining("ssl.allow.dn.changes");

        alterKeys(authority.keys(renewed, "PKCS12"));

        await().atMost(SecuredCluster.TIMEOUT).until(() -> shownAt("ALTERED").equals(renewed.getCertificate()));
    }

    @Test
    void keysThatCannotBeUsedStopTheStartWithOneLineAndNoSecret() throws Exception {
        X509Bundle own = authority.issue("CN=broker");
        Map<String, String> store = authority.keys(own, "PKCS12");
        Map.of(
                        "needs a key", Map.<String, String>of(),
                        "does not exist", merge(store, Map.of("ssl.keystore.location", directory + "/absent")),
                        "ssl.keystore.password does not open",
                                merge(store, Map.of("ssl.keystore.password", "wrong-secret")),
                        "expired at", authority.keys(authority.issueExpired("CN=broker"), "JKS"),
                        "set ssl.keystore.type=PEM",
                                merge(authority.keys(own, "PEM"), Map.of("ssl.keystore.type", "JKS")),
                        "certificate of its private key",
                                Map.of(
                                        "ssl.keystore.key",
                                        own.getPrivateKeyPEM(),
                                        "ssl.keystore.certificate.chain",
                                        authority.issue("CN=broker").getCertificatePEM()),
                        "must name a file", Map.of("ssl.keystore.location", own.getPrivateKeyPEM()))
                .forEach((reason, keys) -> {
                    var layout = TestCluster.layOut(
                            directory,
                            ClusterLayout.combined(1),
                            merge(
                                    keys,
                                    Map.of(
                                            "listener.security.protocol.map",
                                            "PLAINTEXT:SSL,CONTROLLER:PLAINTEXT",
                                            "inter.broker.listener.name",
                                            "PLAINTEXT")));
                    assertThatThrownBy(() -> Node.start(NodeConfig.of(layout.settings(1))))
                            .isInstanceOf(InvalidSettingException.class)
                            .message()
                            .hasLineCount(1)
                            .contains(reason)
                            .doesNotContain(
                                    "-secret",
                                    own.getPrivateKeyPEM().lines().toList().get(1));
                });
    }

    private static void alterKeys(Map<String, String> keys) {
        try (var admin = Admin.connect(address("PLAINTEXT"))) {
            admin.configs()
                    .alter(
                            ConfigResource.newBuilder().setBrokerId(1).build(),
                            keys.entrySet().stream()
                                    .collect(Collectors.toMap(
                                            each -> keyOf("ALTERED", each.getKey()), Map.Entry::getValue)),
                            List.of())
                    .join();
        }
    }

    private static Throwable failureAt(String listener, Map<String, String> more) throws IOException {
        try (var admin = Admin.builder().properties(client(listener, more)).build()) {
            return catchThrowable(() -> admin.security().credentials().join());
        }
    }

    private static Certificate shownAt(String listener) throws Exception {
        return authority.shownAt(PORTS.get(listener));
    }

    private static Map<String, Object> client(String listener, Map<String, String> more) throws IOException {
        return new HashMap<>(merge(
                authority.trust(), Map.of("security.protocol", "SSL", "bootstrap.servers", address(listener)), more));
    }

    private static String keyOf(String listener, String key) {
        return "listener.name." + listener.toLowerCase(Locale.ROOT) + "." + key;
    }

    private static String address(String listener) {
        return "127.0.0.1:" + PORTS.get(listener);
    }
}
