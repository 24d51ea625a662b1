package io.millrace.system.security;

import static io.millrace.system.security.SecuredCluster.allow;
import static io.millrace.system.security.SecuredCluster.denial;
import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.Channel;
import io.grpc.MethodDescriptor;
import io.millrace.client.OffsetAndMetadata;
import io.millrace.client.TopicPartition;
import io.millrace.metadata.image.ClusterImage;
import io.millrace.node.DispatchTables;
import io.millrace.system.kafka.KafkaSamples;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.v1.AclEntry;
import io.millrace.v1.AclOperation;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.RecordServiceGrpc;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.security.auth.Subject;
import javax.security.auth.login.LoginException;
import org.apache.kafka.common.message.ApiVersionsRequestData;
import org.apache.kafka.common.message.ApiVersionsResponseData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Goes through every Kafka API, gRPC method and HTTP route in the dispatch tables. Each must have its rows in the
 * manual's table of permissions, be refused without any one of them, and pass with only them.
 */
@Tag("slow")
class PermissionTableTest {
    private static final IdentityProvider PROVIDER = new IdentityProvider();
    private static final Kdc KDC = new Kdc();

    @RegisterExtension
    static final SecuredCluster CLUSTER = new SecuredCluster(
            1,
            SecuredCluster.merge(
                    PROVIDER.validation(),
                    Map.of(
                            "listener.name.plaintext.sasl.enabled.mechanisms",
                            "PLAIN,OAUTHBEARER,GSSAPI",
                            "listener.name.plaintext.gssapi.sasl.jaas.config",
                            KDC.jaasOf(KDC.service))));

    private static final int KAFKA_COLUMN = 2;
    private static final int OTHER_COLUMN = 3;
    private static final Pattern NEED = Pattern.compile("(\\w+) on the (topic|group|transactional id|cluster).*");
    private static final Set<String> BEFORE_SIGNING_IN =
            Set.of("ApiVersions", "SaslHandshake", "SaslAuthenticate", "Health/Check", "/health/live", "/health/ready");
    /** Later versions are for Kafka's brokers. */
    private static final int LAST_CLIENTS_ADD_PARTITIONS = 3;

    private interface Attempt<W> {
        boolean isRefused(W wayIn, String name) throws Exception;
    }

    private static Channel admin;
    private static Subject kerberosAlice;

    /** Alice's authorization headers. */
    private static List<String> headers;

    @BeforeAll
    static void connect() throws LoginException {
        admin = CLUSTER.channel("admin");
        kerberosAlice = KDC.subjectOf("alice");
        headers = List.of(
                SecuredCluster.basic("alice", SecuredCluster.password("alice")), "Bearer " + PROVIDER.token("alice"));
    }

    @AfterAll
    static void stopProviders() throws IOException {
        PROVIDER.close();
        KDC.close();
    }

    @TestFactory
    Stream<DynamicTest> everyKafkaApi() throws IOException {
        try (RawKafkaConnection wire = CLUSTER.wire()) {
            return List.copyOf(wire.call(new ApiVersionsRequestData(), 0, ApiVersionsResponseData.class)
                            .apiKeys())
                    .stream()
                    .map(range -> ApiKeys.forId(range.apiKey()))
                    .map(api -> DynamicTest.dynamicTest(api.name, () -> walk(api)));
        }
    }

    @TestFactory
    Stream<DynamicTest> everyGrpcMethod() {
        List<Channel> alice = headers.stream()
                .map(header -> CLUSTER.channel(1, Map.of("authorization", header)))
                .toList();
        return DispatchTables.grpcMethods(CLUSTER.nodes.broker(1)).stream()
                .map(method -> DynamicTest.dynamicTest(method.getFullMethodName(), () -> walk(method, alice)));
    }

    @TestFactory
    Stream<DynamicTest> everyHttpRoute() {

        return DispatchTables.httpPaths(CLUSTER.nodes.broker(1)).stream()
                .map(path -> DynamicTest.dynamicTest(path, () -> {
                    assertThat(CLUSTER.get(path, null).statusCode())
                            .isEqualTo(BEFORE_SIGNING_IN.contains(path) ? 200 : 401);
                    expectNeeds(path, OTHER_COLUMN, headers, (header, name) -> isRefused(path, name, header));
                }));
    }

    private static boolean isRefused(String route, String name, String authorization) throws Exception {
        String path = route.equals("/console/files/") ? route + "main.js" : route;
        int status = CLUSTER.get(path + "?topic=" + name + "&group=" + name, authorization)
                .statusCode();
        assertThat(status).isIn(200, 403);
        return status == 403;
    }

    private static void walk(ApiKeys api) throws Exception {
        if (BEFORE_SIGNING_IN.contains(api.name)) {
            assertThat(needsOf(api.name, KAFKA_COLUMN, "")).isEmpty();
            return;
        }
        String topic = CLUSTER.newTopic();
        int latest = api == ApiKeys.ADD_PARTITIONS_TO_TXN ? LAST_CLIENTS_ADD_PARTITIONS : api.latestVersion(false);
        try (RawKafkaConnection stranger = CLUSTER.wire()) {
            stranger.send(stranger.frame(kafkaSamples(topic).request(api, latest), latest));
            assertThat(stranger.isHungUp()).as("before authentication").isTrue();
        }
        try (RawKafkaConnection alice = CLUSTER.wire("alice");
                RawKafkaConnection byToken = CLUSTER.wire();
                RawKafkaConnection byTicket = CLUSTER.wire()) {
            SaslWire.presentToken(byToken, PROVIDER.token("alice"));
            SaslWire.presentTicket(byTicket, kerberosAlice, KDC.service);
            CLUSTER.setAcls();
            boolean needsPermissions = !needsOf(api.name, KAFKA_COLUMN, topic).isEmpty();
            for (int version = api.oldestVersion(); version <= api.latestVersion(false); version++) {
                assertThat(isRefused(alice, api, version, topic))
                        .as("version %d without permissions", version)
                        .isEqualTo(needsPermissions);
            }
            expectNeeds(
                    api.name,
                    KAFKA_COLUMN,
                    List.of(alice, byToken, byTicket),
                    (wire, name) -> isRefused(wire, api, latest, name));
        }
    }

    private static void walk(MethodDescriptor<?, ?> method, List<Channel> alice) throws Exception {
        String label =
                (method.getServiceName().startsWith("grpc.health") ? "Health/" : "") + method.getBareMethodName();
        GrpcSamples any = grpcSamples(CLUSTER.newTopic());
        assertThat(any.call(CLUSTER.channel(1, Map.of()), method).startsWith("UNAUTHENTICATED"))
                .as("before authentication")
                .isEqualTo(!BEFORE_SIGNING_IN.contains(label));
        if (method.getServiceName().matches("millrace\\.v1\\..*|grpc\\..*")) {
            expectNeeds(
                    label,
                    OTHER_COLUMN,
                    alice,
                    (channel, name) -> grpcSamples(name)
                            .call(channel, method)
                            .matches("(?s).*(_AUTHORIZATION_FAILED|denied: true).*"));
            return;
        }
        CLUSTER.setAcls(
                allow("alice", "ALL", "TOPIC", "*"),
                allow("alice", "ALL", "GROUP", "*"),
                allow("alice", "ALL", "TRANSACTIONAL_ID", "*"),
                allow("alice", "ALL", "CLUSTER", ""),
                denial(allow("alice", "CLUSTER_ACTION", "CLUSTER", "")));
        for (Channel channel : alice) {
            assertThat(any.call(channel, method))
                    .as("for nodes alone")
                    .startsWith("PERMISSION_DENIED CLUSTER_AUTHORIZATION_FAILED");
        }
    }

    /** Every way in must be refused. A call that passes may delete what the next needs, so the ways take turns at that. */
    private static <W> void expectNeeds(String label, int column, List<W> waysIn, Attempt<W> attempt) throws Exception {
        String name = CLUSTER.newTopic();
        RecordServiceGrpc.newBlockingStub(admin)
                .produce(ProduceRequest.newBuilder()
                        .setTopic(name)
                        .addRecords(NewRecord.getDefaultInstance())
                        .build());
        CLUSTER.admin
                .groups()
                .alterOffsets(name, Map.of(new TopicPartition(name, 0), new OffsetAndMetadata(0)))
                .join();
        List<AclEntry> needs = needsOf(label, column, name);
        for (AclEntry missing : needs) {
            // Alice has every other permission on these resources, except the brokers' CLUSTER_ACTION.
            CLUSTER.setAcls(Stream.concat(
                            needs.stream()
                                    .map(need -> need.toBuilder()
                                            .setOperation(AclOperation.ACL_OPERATION_ALL)
                                            .build()),
                            Stream.of(denial(missing), denial(allow("alice", "CLUSTER_ACTION", "CLUSTER", ""))))
                    .toArray(AclEntry[]::new));
            Object before = stateOf(name);
            for (W wayIn : waysIn) {
                assertThat(attempt.isRefused(wayIn, name))
                        .as("refused without %s", missing)
                        .isTrue();
            }
            assertThat(stateOf(name)).isEqualTo(before);
        }
        CLUSTER.setAcls(needs.toArray(AclEntry[]::new));
        assertThat(attempt.isRefused(waysIn.get(Math.floorMod(label.hashCode(), waysIn.size())), name))
                .as("refused with all that the manual asks for")
                .isFalse();
    }

    private static List<AclEntry> needsOf(String label, int column, String name) throws IOException {
        List<String> rows = Files.readAllLines(Path.of("../../docs/security.md")).stream()
                .map(line -> line.split("\\|"))
                .filter(cells -> cells.length > OTHER_COLUMN
                        && List.of(cells[column].strip().split(", ")).contains(label))
                .map(cells -> cells[1].strip())
                .toList();
        assertThat(rows)
                .as("the rows for %s in the manual's table of permissions", label)
                .isNotEmpty();
        return rows.stream()
                .filter(row -> !row.startsWith("Nothing"))
                .map(row -> {
                    Matcher need = NEED.matcher(row);
                    assertThat(need.matches()).as(row).isTrue();
                    return allow("alice", constant(need.group(1)), constant(need.group(2)), name);
                })
                .toList();
    }

    private static String constant(String words) {
        return words.replaceAll("(?<=[a-z])(?=[A-Z])| ", "_").toUpperCase(Locale.ROOT);
    }

    private static Object stateOf(String topic) {
        ClusterImage image = CLUSTER.nodes.broker(1).metadata().image();
        return List.of(
                image.access().acls().all().toList(),
                image.access().credentials(),
                image.access().quotas(),
                image.topic(topic).id(),
                image.topic(topic).partitionCount(),
                image.topic(topic).configs());
    }

    /** Refused whole: an authorization error, and no other that might tell what exists. */
    private static boolean isRefused(RawKafkaConnection wire, ApiKeys api, int version, String name)
            throws IOException {
        if (api == ApiKeys.SHARE_ACKNOWLEDGE) {
            wire.call(kafkaSamples(name).request(ApiKeys.SHARE_FETCH, version), version, ApiMessage.class);
        }
        ApiMessage response = wire.call(kafkaSamples(name).request(api, version), version, ApiMessage.class);
        if (response instanceof DescribeLogDirsResponseData directories && version < 3) {
            return directories.results().isEmpty(); // It has no field for the error.
        }
        Set<Errors> errors = KafkaSamples.errorsIn(response, version);
        boolean isRefused = errors.stream().anyMatch(error -> error.name().endsWith("_AUTHORIZATION_FAILED"));
        assertThat(!isRefused || errors.size() == 1).as("%s", errors).isTrue();
        return isRefused;
    }

    private static KafkaSamples kafkaSamples(String topic) {
        return new KafkaSamples(
                topic, CLUSTER.nodes.broker(1).metadata().image().topic(topic).id());
    }

    private static GrpcSamples grpcSamples(String topic) {
        return new GrpcSamples(
                topic, CLUSTER.nodes.broker(1).metadata().image().topic(topic).id());
    }
}
