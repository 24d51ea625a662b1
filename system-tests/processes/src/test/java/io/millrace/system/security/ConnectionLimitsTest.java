package io.millrace.system.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.millrace.common.Address;
import io.millrace.common.Outcome;
import io.millrace.common.Uuids;
import io.millrace.core.BrokerServer;
import io.millrace.core.admin.ConfigAdmin;
import io.millrace.core.admin.TopicSpec;
import io.millrace.core.security.Permissions;
import io.millrace.core.security.QuotaAdmin;
import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.metadata.access.QuotaEntity;
import io.millrace.metadata.image.ConfigResource;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.kafka.KafkaSamples;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.ListQuotasRequest;
import io.millrace.v1.SecurityServiceGrpc;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Clients connect from addresses of 127.0.0.0/8 that no node uses, and each test has its own. */
@Tag("slow")
class ConnectionLimitsTest {
    /** The nodes, which connect from 127.0.0.1, need far more than one connection to each other. */
    @RegisterExtension
    static final TestCluster CLUSTER = TestCluster.of(
            2,
            Map.of(
                    "max.connections.per.ip", "0",
                    "max.connections.per.ip.overrides",
                            "localhost:1,127.0.0.3:2,127.0.0.4:99,127.0.0.5:99,[::1]:5,fe80::1:7",
                    "quota.window.num", "2",
                    "socket.listen.backlog.size", "77",
                    "socket.receive.buffer.bytes", "41000",
                    "socket.send.buffer.bytes", "42000",
                    "replica.socket.receive.buffer.bytes", "43000"));

    private static final String HTTP = "GET /health/live HTTP/1.1\r\nHost: localhost\r\n\r\n";
    private static final String HTTP_2 = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0";

    @Test
    void anAddressOutsideTheAllowListGetsNothingFromAnyProtocolOrListener() throws IOException {
        Address controller = CLUSTER.layout().controllerAddress(1);

        assertThatThrownBy(() -> visit("127.0.0.2")).isInstanceOf(IOException.class);
        assertThat(isAnswered("127.0.0.2", CLUSTER.address(1), HTTP)).isFalse();
        assertThat(isAnswered("127.0.0.2", CLUSTER.address(1), HTTP_2)).isFalse();
        assertThat(isAnswered("127.0.0.2", controller, HTTP_2)).isFalse();

        assertThat(isAnswered("127.0.0.5", CLUSTER.address(1), HTTP)).isTrue();
        assertThat(isAnswered("127.0.0.5", CLUSTER.address(1), HTTP_2)).isTrue();
        assertThat(isAnswered("127.0.0.5", controller, HTTP_2)).isTrue();
        assertThat(throttles()).containsKey("max.connections.per.ip");
    }

    @Test
    void anAddressGetsItsNumberOfConnectionsAndAnotherWhenOneCloses() throws IOException {
        try (var first = greet("127.0.0.3")) {
            try (var second = greet("127.0.0.3")) {
                assertThatThrownBy(() -> visit("127.0.0.3")).isInstanceOf(IOException.class);
                assertThat(isAnswered("127.0.0.3", CLUSTER.address(1), HTTP)).isFalse();
                ask(second);
            }
            await().ignoreExceptionsInstanceOf(IOException.class).untilAsserted(() -> visit("127.0.0.3"));
            ask(first);
        }
    }

    @Test
    void brokersReplicateThoughTheirAddressIsAtItsLimitButAGrpcClientThereIsRefused() throws IOException {
        try (var only =
                await().ignoreExceptionsInstanceOf(IOException.class).until(() -> greet("127.0.0.1"), wire -> true)) {
            awaitReplication("replicated");

            ManagedChannel channel = Grpc.newChannelBuilderForAddress(
                            "127.0.0.1", CLUSTER.address(1).port(), InsecureChannelCredentials.create())
                    .build();
            try {
                assertThatThrownBy(() -> SecurityServiceGrpc.newBlockingStub(channel)
                                .listQuotas(ListQuotasRequest.getDefaultInstance()))
                        .hasMessageStartingWith("UNAVAILABLE");
            } finally {
                channel.shutdownNow();
            }
            ask(only);
        }
    }

    @Test
    void aLimitChangesWhileTheBrokerRuns() throws IOException {
        assertThatThrownBy(() -> visit("127.0.0.6")).isInstanceOf(IOException.class);

        assertThat(set("max.connections.per.ip.overrides", "").message()).contains("can be 0 only if");
        assertThat(set("max.connections.per.ip.overrides", "a b:1").message()).contains("host:count");
        assertThat(set("max.connections.per.ip.overrides", "127.0.0.1:1,127.0.0.6:1")
                        .message())
                .isEmpty();
        try {
            visit("127.0.0.6");
        } finally {
            set("max.connections.per.ip.overrides", null);
        }
        await().ignoreExceptionsInstanceOf(IOException.class).untilAsserted(() -> visit("127.0.0.1"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"max.connection.creation.rate", "listener.name.plaintext.max.connection.creation.rate"})
    void connectionsBeyondTheRateWait(String key) throws IOException {
        assertThat(set(key, "10").message()).isEmpty();
        try {
            long startNs = System.nanoTime();
            for (int count = 0; count < 16; count++) {
                visit("127.0.0.5");
            }
            // Ten are the burst, and each further one takes a tenth of a second.
            assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThan(Duration.ofMillis(590));
        } finally {
            set(key, null);
        }
    }

    @Test
    void anAddressOverItsQuotaLosesConnectionsAndOthersDoNot() throws IOException {
        var entity =
                new QuotaEntity(QuotaEntity.Part.ABSENT, QuotaEntity.Part.ABSENT, QuotaEntity.Part.of("127.0.0.4"));
        var edits = List.of(new QuotaAdmin.Edit("connection_creation_rate", 1.0));
        assertThat(CLUSTER.broker(1)
                        .security()
                        .quotaAdmin()
                        .alter(Permissions.unrestricted(), Outcome.ok(entity), edits, false, 30_000)
                        .join()
                        .message())
                .isEmpty();

        visit("127.0.0.4");
        assertThatThrownBy(() -> {
                    for (int count = 0; count < 50; count++) {
                        visit("127.0.0.4");
                    }
                })
                .isInstanceOf(IOException.class);
        visit("127.0.0.5");
        assertThat(throttles()).containsKey("connection_creation_rate");
    }

    /** Linux shows twice the size that was asked for. */
    @Test
    void socketsHaveTheConfiguredOptions() throws Exception {
        int port = CLUSTER.address(1).port();
        awaitReplication("buffered");
        try (var wire = greet("127.0.0.5")) {
            assertThat(sockets("-l", "sport = :" + port)).containsPattern("LISTEN +\\d+ +77 ");
            assertThat(sockets("-m", "sport = :" + port + " and dst 127.0.0.5")).contains("rb82000", "tb84000");
            assertThat(sockets("-m", "dport = :" + port)).contains("rb86000");
            ask(wire);
        }
    }

    /** Creates a topic that broker 1 leads, and writes to both of its replicas. */
    private static void awaitReplication(String name) {
        BrokerServer leader = CLUSTER.broker(1);
        var wanted = new TopicSpec(
                name, TopicSpec.DEFAULT, TopicSpec.DEFAULT, List.of(List.of(1, 2)), Map.of("min.insync.replicas", "2"));
        assertThat(leader.topics()
                        .create(Permissions.unrestricted(), wanted, false, 30_000)
                        .join()
                        .message())
                .isEmpty();
        await().atMost(StockClients.TIMEOUT).untilAsserted(() -> {
            try (var wire = greet("127.0.0.5")) {
                var request = ((ProduceRequestData) new KafkaSamples(name, Uuids.ZERO).request(ApiKeys.PRODUCE, 9))
                        .setTransactionalId(null)
                        .setAcks((short) -1)
                        .setTimeoutMs(10_000);
                assertThat(KafkaSamples.errorsIn(wire.call(request, 9, ProduceResponseData.class), 9))
                        .isEmpty();
            }
        });
    }

    private static String sockets(String flag, String filter) throws IOException {
        Process ss = new ProcessBuilder("ss", "-tnH", flag, filter)
                .redirectErrorStream(true)
                .start();
        return new String(ss.getInputStream().readAllBytes(), UTF_8);
    }

    private static Outcome<Map<String, String>> set(String key, String value) {
        var edit = new ConfigEdit(key, value == null ? ConfigEdit.Operation.DELETE : ConfigEdit.Operation.SET, value);
        var alteration = new ConfigAdmin.Alteration(ConfigResource.broker(1), List.of(edit), false, false);
        return CLUSTER.broker(1)
                .configs()
                .alter(Permissions.unrestricted(), alteration, 30_000)
                .join();
    }

    private static Map<String, Long> throttles() {
        return CLUSTER.broker(1).stats().throttles().counts();
    }

    private static boolean isAnswered(String from, Address to, String request) throws IOException {
        try (Socket socket = connect(from, to)) {
            socket.setSoTimeout(30_000);
            socket.getOutputStream().write(request.getBytes(UTF_8));
            return socket.getInputStream().read() >= 0;
        } catch (SocketException reset) {
            return false;
        }
    }

    private static void visit(String from) throws IOException {
        greet(from).close();
    }

    private static RawKafkaConnection greet(String from) throws IOException {
        var wire = new RawKafkaConnection(connect(from, CLUSTER.address(1)));
        try {
            ask(wire);
            return wire;
        } catch (IOException e) {
            wire.close();
            throw e;
        }
    }

    private static void ask(RawKafkaConnection wire) throws IOException {
        assertThat(wire.call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class)
                        .errorCode())
                .isZero();
    }

    private static Socket connect(String from, Address to) throws IOException {
        return new Socket(to.host(), to.port(), InetAddress.getByName(from), 0);
    }
}
