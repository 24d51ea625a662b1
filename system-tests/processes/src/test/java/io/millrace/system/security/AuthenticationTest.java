package io.millrace.system.security;

import static io.millrace.system.security.SecuredCluster.authenticate;
import static io.millrace.system.security.SecuredCluster.basic;
import static io.millrace.system.security.SecuredCluster.newName;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.grpc.Status;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.v1.AdminServiceGrpc;
import io.millrace.v1.DescribeClusterRequest;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.RecordServiceGrpc;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialDeletion;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ResourceNotFoundException;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.SaslAuthenticateRequestData;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.apache.kafka.common.message.SaslHandshakeRequestData;
import org.apache.kafka.common.message.SaslHandshakeResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Authentication by password, at each front end. */
@Tag("slow")
class AuthenticationTest {
    @RegisterExtension
    static final SecuredCluster CLUSTER = new SecuredCluster(
            1,
            Map.of(
                    "allow.everyone.if.no.acl.found", "true",
                    "connections.sign.in.timeout.ms", "4000",
                    "listener.name.plaintext.scram-sha-512.connections.max.reauth.ms", "500"));

    @ParameterizedTest
    @ValueSource(strings = {"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"})
    void theSameUserAuthenticatesAtEveryFrontendAndOnlyWithItsPassword(String mechanism) throws Exception {
        String user = mechanism.equals("PLAIN") ? "alice" : "ü,=" + newName();
        String password = mechanism.equals("PLAIN") ? SecuredCluster.password(user) : "pä ss:word";
        if (!mechanism.equals("PLAIN")) {
            CLUSTER.setPassword(user, mechanism, password);
        }
        String clusterId = CLUSTER.nodes.layout().clusterId();

        assertThat(throughKafka(mechanism, user, password)).isEqualTo(clusterId);
        assertThat(throughOurs(mechanism, user, password)).isEqualTo(clusterId);
        assertThat(throughGrpc(user, password)).isEqualTo(clusterId);
        assertThat(CLUSTER.get("/metrics", basic(user, password)).body()).contains("millrace_ready 1");

        for (String claimed : List.of(user, "nobody")) {
            assertThatThrownBy(() -> throughKafka(mechanism, claimed, "wrong"))
                    .cause()
                    .isInstanceOf(SaslAuthenticationException.class)
                    .hasMessageContaining("Invalid username or password");
            assertThatThrownBy(() -> throughOurs(mechanism, claimed, "wrong"))
                    .cause()
                    .hasMessageContaining("Invalid username or password");
            assertThatThrownBy(() -> throughGrpc(claimed, "wrong"))
                    .hasMessage("UNAUTHENTICATED: Authentication failed: Invalid username or password");
            assertThat(CLUSTER.get("/metrics", basic(claimed, "wrong"))
                            .headers()
                            .firstValue("WWW-Authenticate"))
                    .isPresent();
        }
    }

    @Test
    void aRefusalIsHeldBackToSlowGuessingDown() throws IOException {
        try (Socket socket = connect()) {
            long startNs = System.nanoTime();
            socket.getOutputStream().write("SASL\0\5PLAIN\0\6\0bob\0x".getBytes(UTF_8));
            assertThat(socket.getInputStream().read()).isZero();
            assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThanOrEqualTo(Duration.ofMillis(100));
            assertThat(socket.getInputStream().readAllBytes()).asString(UTF_8).endsWith("Invalid username or password");
        }
    }

    @Test
    void ourClientWithoutALoginIsToldWhatItLacks() {
        try (var admin = io.millrace.client.admin.Admin.connect(CLUSTER.nodes.bootstrapServers())) {
            assertThatThrownBy(() -> admin.topics().list().join()).cause().hasMessageContaining("security.protocol");
        }
    }

    @Test
    void kafkasAdminSetsListsAndDeletesCredentials() throws Exception {
        String user = newName();
        var info = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 8192);
        var deletion = new UserScramCredentialDeletion(user, ScramMechanism.SCRAM_SHA_256);
        try (var admin = Admin.create(CLUSTER.properties("admin"))) {
            admin.alterUserScramCredentials(List.of(new UserScramCredentialUpsertion(user, info, "first")))
                    .all()
                    .get();
            assertThat(admin.describeUserScramCredentials(List.of(user))
                            .description(user)
                            .get()
                            .credentialInfos())
                    .containsExactly(info);
            assertThat(throughGrpc(user, "first")).isNotEmpty();

            admin.alterUserScramCredentials(List.of(deletion)).all().get();
            assertThatThrownBy(() -> throughGrpc(user, "first")).hasMessageContaining("UNAUTHENTICATED");
            assertThatThrownBy(() -> admin.alterUserScramCredentials(List.of(deletion))
                            .all()
                            .get())
                    .hasCauseInstanceOf(ResourceNotFoundException.class);
        }
    }

    @Test
    void noSecretIsInTheBrokersSettingsAsTheyAreShown() throws Exception {
        try (var admin = Admin.create(CLUSTER.properties("admin"))) {
            var broker = new ConfigResource(ConfigResource.Type.BROKER, "1");
            var entries = admin.describeConfigs(
                            List.of(broker),
                            new org.apache.kafka.clients.admin.DescribeConfigsOptions().includeSynonyms(true))
                    .all()
                    .get()
                    .get(broker)
                    .entries();

            assertThat(entries)
                    .anyMatch(entry -> entry.name().equals("listener.name.plaintext.plain.sasl.jaas.config")
                            && entry.isSensitive())
                    .noneMatch(entry -> (entry.value() + entry.synonyms()).contains("-secret"));
        }
        assertThat(CLUSTER.admin
                        .configs()
                        .describe(io.millrace.v1.ConfigResource.newBuilder()
                                .setBrokerId(1)
                                .build())
                        .join()
                        .toString())
                .contains("plain.sasl.jaas.config")
                .doesNotContain("-secret");
    }

    @Test
    void oldClientsSendBareTokensAndOthersAnyVersion() throws IOException {
        byte[] token = "\0bob\0bob-secret".getBytes(UTF_8);
        try (Socket socket = connect();
                RawKafkaConnection framing = CLUSTER.wire()) {
            var in = new DataInputStream(socket.getInputStream());
            socket.getOutputStream().write(framing.frame(new SaslHandshakeRequestData().setMechanism("PLAIN"), 0));
            in.readNBytes(in.readInt());
            socket.getOutputStream()
                    .write(ByteBuffer.allocate(4 + token.length)
                            .putInt(token.length)
                            .put(token)
                            .array());
            assertThat(in.readInt()).isZero();
            socket.getOutputStream().write(framing.frame(new MetadataRequestData(), 4));
            assertThat(new String(in.readNBytes(in.readInt()), UTF_8))
                    .contains(CLUSTER.nodes.layout().clusterId());
        }
        for (int version = 0; version <= 2; version++) {
            try (RawKafkaConnection wire = CLUSTER.wire()) {
                wire.call(new SaslHandshakeRequestData().setMechanism("PLAIN"), 1, SaslHandshakeResponseData.class);
                assertThat(wire.call(
                                        new SaslAuthenticateRequestData().setAuthBytes(token),
                                        version,
                                        SaslAuthenticateResponseData.class)
                                .errorCode())
                        .isZero();
            }
        }
    }

    @Test
    void aConnectionCannotBecomeAnotherUsersNorSkipTheHandshake() throws IOException {
        try (RawKafkaConnection wire = CLUSTER.wire("alice")) {
            assertThat(authenticate(wire, "alice", "alice-secret").errorCode()).isZero();
            assertThat(authenticate(wire, "admin", "admin-secret").errorMessage())
                    .contains("cannot change its user");
            assertThat(wire.isHungUp()).isTrue();
        }
        try (RawKafkaConnection wire = CLUSTER.wire()) {
            assertThat(wire.call(new SaslAuthenticateRequestData(), 2, SaslAuthenticateResponseData.class)
                            .errorCode())
                    .isEqualTo(Errors.ILLEGAL_SASL_STATE.code());
            assertThat(wire.isHungUp()).isTrue();
        }
    }

    @Test
    void withALifetimeAChangedPasswordEndsTheConnectionsThatHadTheOldOne() throws Exception {
        String user = newName();
        CLUSTER.setPassword(user, "SCRAM-SHA-512", "first");
        try (var kafkas = Admin.create(CLUSTER.properties("SCRAM-SHA-512", user, "first"));
                var ours = io.millrace.client.admin.Admin.builder()
                        .properties(CLUSTER.properties("SCRAM-SHA-512", user, "first"))
                        .build()) {
            await().atMost(SecuredCluster.TIMEOUT).until(() -> {
                kafkas.listTopics().names().get();
                return kafkas.metrics().values().stream()
                        .anyMatch(metric -> metric.metricName().name().equals("successful-reauthentication-total")
                                && (Double) metric.metricValue() > 0);
            });
            ours.topics().list().join();

            CLUSTER.setPassword(user, "SCRAM-SHA-512", "second");

            await().atMost(SecuredCluster.TIMEOUT)
                    .untilAsserted(() -> assertThatThrownBy(
                                    () -> kafkas.listTopics().names().get())
                            .hasMessageContaining("Authentication failed"));
            await().atMost(SecuredCluster.TIMEOUT)
                    .untilAsserted(
                            () -> assertThatThrownBy(() -> ours.topics().list().join())
                                    .hasMessageContaining("Authentication failed"));
        }
    }

    @Test
    void anUnauthenticatedConnectionGetsLittleTimeInAnyProtocol() throws IOException {
        var sockets = new ArrayList<Socket>();
        for (String opening : List.of("", "\0\0\0@", "SASL", "GET /metr", "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")) {
            sockets.add(connect());
            sockets.get(sockets.size() - 1).getOutputStream().write(opening.getBytes(UTF_8));
        }
        try (RawKafkaConnection authenticated = CLUSTER.wire("alice")) {
            try (Socket later = connect()) {
                assertThat(later.getInputStream().read()).isEqualTo(-1);
            }
            assertThat(authenticated
                            .call(new MetadataRequestData(), 4, MetadataResponseData.class)
                            .brokers())
                    .hasSize(1);
        }
        for (Socket socket : sockets) {
            try (socket) {
                socket.setSoTimeout(1000);
                assertThat(socket.getInputStream().readAllBytes().length).isLessThan(200);
            }
        }
    }

    @Test
    void anUnauthenticatedConnectionGetsFewBytesThoughAFirstCallWithItsPasswordMayBeLarge() throws IOException {
        var large = ProduceRequest.newBuilder()
                .setTopic(CLUSTER.newTopic())
                .addRecords(NewRecord.newBuilder().setValue(ByteString.copyFrom(new byte[900_000])))
                .build();
        String salted = newName();
        CLUSTER.setPassword(salted, "SCRAM-SHA-256", SecuredCluster.password(salted));
        for (String user : List.of("alice", salted)) {
            assertThat(RecordServiceGrpc.newBlockingStub(CLUSTER.channel(user))
                            .produce(large)
                            .getPositionsCount())
                    .isOne();
        }

        var open = io.grpc.health.v1.HealthGrpc.newBlockingStub(CLUSTER.channel(1, Map.of()));
        var asked = io.grpc.health.v1.HealthCheckRequest.newBuilder()
                .setService("x".repeat(100_000))
                .build();
        assertThat(Status.fromThrowable(catchThrowable(() -> open.check(asked))).getCode())
                .as("how gRPC reports a closed connection")
                .isIn(Status.Code.UNAVAILABLE, Status.Code.UNKNOWN);
        try (Socket socket = connect()) {
            socket.setSoTimeout(3000);
            socket.getOutputStream()
                    .write(ByteBuffer.allocate(4).putInt(100_000).array());
            assertThat(socket.getInputStream().read()).isEqualTo(-1);
        }
    }

    private static Socket connect() throws IOException {
        var socket = new Socket(
                CLUSTER.nodes.address(1).host(), CLUSTER.nodes.address(1).port());
        socket.setSoTimeout((int) SecuredCluster.TIMEOUT.toMillis());
        return socket;
    }

    private static String throughKafka(String mechanism, String user, String password) throws Exception {
        try (var admin = Admin.create(CLUSTER.properties(mechanism, user, password))) {
            return admin.describeCluster().clusterId().get();
        }
    }

    private static String throughOurs(String mechanism, String user, String password) {
        try (var admin = io.millrace.client.admin.Admin.builder()
                .properties(CLUSTER.properties(mechanism, user, password))
                .build()) {
            return admin.cluster().describe().join().getClusterId();
        }
    }

    private static String throughGrpc(String user, String password) {
        return AdminServiceGrpc.newBlockingStub(CLUSTER.channel(1, Map.of("authorization", basic(user, password))))
                .describeCluster(DescribeClusterRequest.getDefaultInstance())
                .getClusterId();
    }
}
