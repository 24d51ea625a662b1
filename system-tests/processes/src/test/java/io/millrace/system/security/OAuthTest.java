package io.millrace.system.security;

import static io.millrace.system.security.IdentityProvider.in;
import static io.millrace.system.security.SecuredCluster.merge;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.jwk.JWK;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthGrpc;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.system.scripts.ScriptFixture;
import io.millrace.system.scripts.Scripts;
import io.millrace.system.scripts.Scripts.Run;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** One node's checks of tokens, by SASL and as Bearer headers. */
@Tag("slow")
class OAuthTest extends ScriptFixture {
    private static final IdentityProvider PROVIDER = new IdentityProvider();
    private static final JWK FORGED = IdentityProvider.newKey("first");

    @RegisterExtension
    static final SecuredCluster CLUSTER = new SecuredCluster(
            1,
            merge(
                    PROVIDER.validation(),
                    Map.of(
                            "listener.name.plaintext.sasl.enabled.mechanisms", "PLAIN,OAUTHBEARER",
                            "listener.name.plaintext.oauthbearer.sasl.server.callback.handler.class",
                                    "org.apache.kafka.common.security.oauthbearer.OAuthBearerValidatorCallbackHandler",
                            "listener.name.plaintext.oauthbearer.sasl.oauthbearer.clock.skew.seconds", "20",
                            "connection.failed.authentication.delay.ms", "0")));

    @AfterAll
    static void stopProvider() {
        PROVIDER.close();
    }

    static Stream<Arguments> badTokens() throws JOSEException {
        var withPublicKeyAsSecret = new SignedJWT(
                new JWSHeader.Builder(JWSAlgorithm.HS256).keyID("first").build(), admin().build());
        withPublicKeyAsSecret.sign(
                new MACSigner(PROVIDER.keys.get(0).toRSAKey().toPublicKey().getEncoded()));
        return Stream.of(
                Arguments.of("has a wrong signature", IdentityProvider.sign(FORGED, admin())),
                Arguments.of("is not signed", new PlainJWT(admin().build()).serialize()),
                Arguments.of("is not signed", withPublicKeyAsSecret.serialize()),
                Arguments.of("is not a well-formed JWT", "hunter2"),
                Arguments.of("has expired", PROVIDER.sign(admin().expirationTime(in(Duration.ofSeconds(-21))))),
                Arguments.of("has no expiry", PROVIDER.sign(admin().expirationTime(null))),
                Arguments.of("is not valid yet", PROVIDER.sign(admin().notBeforeTime(in(Duration.ofMinutes(10))))),
                Arguments.of("expected issuer", PROVIDER.sign(admin().issuer("another"))),
                Arguments.of("expected audience", PROVIDER.sign(admin().audience("shop"))),
                Arguments.of("expected audience", PROVIDER.sign(admin().audience((String) null))),
                Arguments.of("has no user", PROVIDER.sign(admin().subject(null))));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("badTokens")
    void aBadTokenIsRefusedAtEveryFrontendAndNeverShown(String reason, String token) throws Exception {
        try (var audit = new AuditLines();
                RawKafkaConnection wire = CLUSTER.wire()) {
            assertThat(SaslWire.presentToken(wire, token).authBytes())
                    .asString(UTF_8)
                    .isEqualTo("{\"status\":\"invalid_token\"}");
            SaslAuthenticateResponseData refusal = SaslWire.step(wire, new byte[] {1});
            assertThat(refusal.errorCode()).isEqualTo(Errors.SASL_AUTHENTICATION_FAILED.code());
            assertThat(refusal.errorMessage()).contains(reason).doesNotContain(token);
            assertThat(wire.isHungUp()).isTrue();
            assertThat(audit.text()).containsOnlyOnce(reason).doesNotContain(token);
        }
        HttpResponse<String> response = CLUSTER.get("/metrics", "Bearer " + token);
        assertThat(response.statusCode()).isEqualTo(401);
        assertThat(response.body()).contains(reason).doesNotContain(token);
        assertThat(response.headers().allValues("WWW-Authenticate"))
                .anyMatch(challenge -> challenge.startsWith("Bearer"));
        assertThatThrownBy(() -> watchHealth(token).next())
                .hasMessageStartingWith("UNAUTHENTICATED")
                .hasMessageContaining(reason);
    }

    @Test
    void aTokenWithinTheClockSkewPasses() throws Exception {
        assertThat(statusWith(PROVIDER.sign(admin().expirationTime(in(Duration.ofSeconds(-1))))))
                .isEqualTo(200);
        assertThat(statusWith(PROVIDER.sign(admin().notBeforeTime(in(Duration.ofSeconds(10))))))
                .isEqualTo(200);
    }

    @Test
    void sessionsAndStreamsEndWithTheirTokensUnlessTheyReauthenticate() throws Exception {
        String token = PROVIDER.sign(admin().expirationTime(in(Duration.ofSeconds(4))));
        try (RawKafkaConnection expiring = CLUSTER.wire();
                RawKafkaConnection renewed = CLUSTER.wire();
                RawKafkaConnection changing = CLUSTER.wire();
                var grpc = new Socket(
                        InetAddress.getLoopbackAddress(),
                        CLUSTER.nodes.address(1).port())) {
            for (RawKafkaConnection wire : List.of(expiring, renewed, changing)) {
                assertThat(SaslWire.presentToken(wire, token).sessionLifetimeMs())
                        .isBetween(1L, 4000L);
            }
            var preamble = new DataOutputStream(grpc.getOutputStream());
            preamble.writeBytes("SASL");
            preamble.writeUTF("OAUTHBEARER");
            preamble.writeUTF("n,,\1auth=Bearer " + token + "\1\1");
            grpc.setSoTimeout(8000);
            assertThat(new DataInputStream(grpc.getInputStream()).readUTF()).isEqualTo("A");
            preamble.writeBytes("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0");
            Iterator<?> stream = watchHealth(token);
            stream.next();
            assertThat(SaslWire.presentToken(renewed, PROVIDER.token("admin")).sessionLifetimeMs())
                    .isGreaterThan(60_000);
            assertThat(SaslWire.presentToken(changing, PROVIDER.token("bob")).errorMessage())
                    .contains("cannot change its user");

            assertThatThrownBy(stream::next).hasMessageContaining("UNAUTHENTICATED: The call's token has expired");
            assertThat(grpc.getInputStream().readAllBytes())
                    .as("HTTP/2's settings, and then the end")
                    .isNotEmpty();
            await().untilAsserted(() -> assertThatThrownBy(
                            () -> expiring.call(new MetadataRequestData(), 12, MetadataResponseData.class))
                    .isInstanceOf(IOException.class));
            assertThat(renewed.call(new MetadataRequestData(), 12, MetadataResponseData.class)
                            .brokers())
                    .hasSize(1);
        }
    }

    @Test
    void keysRotateAndOutlastAProviderThatIsDownOrSlow() throws Exception {
        List<JWK> original = PROVIDER.keys;
        JWK next = IdentityProvider.newKey("ec-next");
        String ofNext = IdentityProvider.sign(next, admin());
        String ofUnknown = IdentityProvider.sign(IdentityProvider.newKey("ec-unknown"), admin());
        PROVIDER.keys = List.of(original.get(0), next);
        assertThat(statusWith(ofNext)).as("at the first attempt").isEqualTo(200);

        int reads = PROVIDER.keyReads.get();
        PROVIDER.responding = new CompletableFuture<>();
        try {
            for (int i = 0; i < 20; i++) {
                assertThat(statusWith(ofUnknown)).isEqualTo(401);
            }
            await().until(() -> PROVIDER.keyReads.get() == reads + 1);
            assertThat(statusWith(PROVIDER.token("admin")))
                    .as("while the provider hangs")
                    .isEqualTo(200);
            assertThat(PROVIDER.keyReads).hasValue(reads + 1);
            PROVIDER.isDown = true;
            PROVIDER.responding.complete(null);
            await().untilAsserted(() -> assertThat(
                            CLUSTER.get("/metrics", "Bearer " + ofNext).body())
                    .contains(
                            "millrace_jwks_keys{listener=\"PLAINTEXT\"} 2",
                            "millrace_jwks_refresh_failures_total{listener=\"PLAINTEXT\"} 1"));
        } finally {
            PROVIDER.responding.complete(null);
            PROVIDER.isDown = false;
            PROVIDER.keys = original;
        }
        await("a withdrawn key's tokens are refused")
                .until(() -> statusWith(ofUnknown) == 401 && statusWith(ofNext) == 401);
    }

    @Test
    void scriptsTakeClientCredentialsOrAFileAndShowNoSecret() throws IOException {
        listTopics(PROVIDER.login("admin", "admin-secret")).exits(0);
        assertThat(listTopics(PROVIDER.login("admin", "hunter2")).exits(1).err())
                .hasLineCount(1)
                .contains("invalid_client")
                .doesNotContain("hunter2");

        Path file = Files.writeString(directory.resolve("token"), PROVIDER.token("admin") + "\n");
        Map<String, String> fromFile = merge(
                PROVIDER.login("", ""),
                Map.of(
                        "sasl.oauthbearer.token.endpoint.url",
                        IdentityProvider.allow(file.toUri().toString())));
        listTopics(fromFile).exits(0);
        Files.writeString(file, IdentityProvider.sign(FORGED, admin()));
        assertThat(listTopics(fromFile).exits(1).err()).hasLineCount(1).contains("has a wrong signature");
    }

    @Test
    void ourClientWaitsForAProviderThatIsDown() throws Exception {
        try (var provider = new IdentityProvider()) {
            provider.keys = PROVIDER.keys;
            provider.isDown = true;
            var call = CompletableFuture.runAsync(
                    () -> BothClients.callWithOurs(CLUSTER.nodes, provider.login("bob", "bob-secret")));
            await().until(() -> provider.issuedTo("bob") >= 2);
            provider.isDown = false;
            assertThat(call).succeedsWithin(SecuredCluster.TIMEOUT);
        }
    }

    @Test
    void aProviderIsTrustedByTheLoginModulesSslOptions() throws Exception {
        var authority = new CertificateAuthority(directory);
        var keys = KeyManagerFactory.getInstance("PKIX");
        char[] password = CertificateAuthority.STORE_PASSWORD.toCharArray();
        keys.init(authority.issue("CN=provider").toKeyStore(password), password);
        var tls = SSLContext.getInstance("TLS");
        tls.init(keys.getKeyManagers(), null, null);
        try (var provider = new IdentityProvider(tls)) {
            provider.keys = PROVIDER.keys;
            Map<String, String> login = provider.login("bob", "bob-secret");
            assertThatThrownBy(() -> BothClients.callWithOurs(CLUSTER.nodes, login))
                    .hasMessageContaining("Cannot get a token from https:");
            String trust = " ssl.truststore.type=PEM ssl.truststore.location=\""
                    + authority.trust().get("ssl.truststore.location") + "\";";
            BothClients.callWithOurs(
                    CLUSTER.nodes,
                    merge(
                            login,
                            Map.of(
                                    "sasl.jaas.config",
                                    login.get("sasl.jaas.config").replace(";", trust))));
        }
    }

    @Test
    void aNodeStartsWithoutItsProviderAndAsksClientsToRetry() throws Exception {
        try (var provider = new IdentityProvider()) {
            provider.isDown = true;
            var cluster = new SecuredCluster(
                    1,
                    merge(
                            provider.validation(),
                            Map.of(
                                    "listener.name.plaintext.sasl.enabled.mechanisms",
                                    "PLAIN,OAUTHBEARER",
                                    "sasl.oauthbearer.jwks.endpoint.retry.backoff.max.ms",
                                    "100")));
            cluster.beforeAll(null);
            try (RawKafkaConnection wire = cluster.wire()) {
                String token = provider.token("admin");
                assertThat(cluster.get("/console/node", "Bearer " + token).statusCode())
                        .isEqualTo(503);
                assertThatThrownBy(() -> SaslWire.presentToken(wire, token))
                        .as("a close, and no fatal error")
                        .isInstanceOf(IOException.class);
                provider.isDown = false;
                await().until(() ->
                        cluster.get("/console/node", "Bearer " + token).statusCode() == 200);
            } finally {
                cluster.afterAll(null);
            }
        }
    }

    private Run listTopics(Map<String, String> login) throws IOException {
        Path file = Scripts.writeProperties(directory.resolve("client.properties"), login);
        return scripts.start(
                "kafka-topics.sh",
                "--list --bootstrap-server " + CLUSTER.nodes.bootstrapServers(),
                "--command-config",
                file);
    }

    private static JWTClaimsSet.Builder admin() {
        return PROVIDER.claims("admin");
    }

    private static int statusWith(String token) throws Exception {
        return CLUSTER.get("/console/node", "Bearer " + token).statusCode();
    }

    private static Iterator<?> watchHealth(String token) {
        return HealthGrpc.newBlockingStub(CLUSTER.channel(1, Map.of("authorization", "Bearer " + token)))
                .withDeadlineAfter(SecuredCluster.TIMEOUT)
                .watch(HealthCheckRequest.getDefaultInstance());
    }
}
