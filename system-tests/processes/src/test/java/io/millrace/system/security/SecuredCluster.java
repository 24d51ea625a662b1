package io.millrace.system.security;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.grpc.Channel;
import io.grpc.ClientInterceptors;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.NewTopic;
import io.millrace.client.admin.Security;
import io.millrace.system.kafka.RawKafkaConnection;
import io.millrace.testkit.TestCluster;
import io.millrace.v1.AclEntry;
import io.millrace.v1.AclOperation;
import io.millrace.v1.AclPatternType;
import io.millrace.v1.AclPermission;
import io.millrace.v1.AclResourceType;
import io.millrace.v1.AclSelector;
import io.millrace.v1.ScramMechanism;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.message.SaslAuthenticateResponseData;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Nodes with SASL and ACLs. PLAIN knows the super users node and admin, and alice and bob, who start without
 * permissions.
 */
public final class SecuredCluster implements BeforeAllCallback, AfterAllCallback {
    public static final String AUTHORIZER = "org.apache.kafka.metadata.authorizer.StandardAuthorizer";
    static final Duration TIMEOUT = Duration.ofSeconds(60);

    private static final AtomicInteger NAMES = new AtomicInteger();

    final TestCluster nodes;
    Admin admin;

    private final List<ManagedChannel> channels = new ArrayList<>();
    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    SecuredCluster(int count, Map<String, String> more) {
        String users = jaas("PLAIN", "node", password("node")).replace(";", "")
                + Stream.of("node", "admin", "alice", "bob")
                        .map(user -> " user_" + user + "=\"" + password(user) + "\"")
                        .collect(Collectors.joining("", "", ";"));
        nodes = TestCluster.of(
                count,
                merge(
                        Map.of(
                                "listener.security.protocol.map", "PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
                                "inter.broker.listener.name", "PLAINTEXT",
                                "sasl.enabled.mechanisms", "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
                                "sasl.mechanism.inter.broker.protocol", "PLAIN",
                                "sasl.mechanism.controller.protocol", "PLAIN",
                                "listener.name.plaintext.plain.sasl.jaas.config", users,
                                "listener.name.controller.plain.sasl.jaas.config", users,
                                "authorizer.class.name", AUTHORIZER,
                                "super.users", "User:node;User:admin"),
                        Map.of(
                                "offsets.topic.num.partitions",
                                "1",
                                "transaction.state.log.num.partitions",
                                "1",
                                "group.consumer.min.heartbeat.interval.ms",
                                "100",
                                "group.consumer.heartbeat.interval.ms",
                                "100"),
                        more));
    }

    @SafeVarargs
    public static Map<String, String> merge(Map<String, String>... parts) {
        var all = new HashMap<String, String>();
        for (Map<String, String> part : parts) {
            all.putAll(part);
        }
        return all;
    }

    static String newName() {
        return "name-" + NAMES.incrementAndGet();
    }

    static String password(String user) {
        return user + "-secret";
    }

    static String basic(String user, String password) {
        return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    }

    public static String jaas(String mechanism, String user, String password) {
        return "org.apache.kafka.common.security." + (mechanism.equals("PLAIN") ? "plain.Plain" : "scram.Scram")
                + "LoginModule required username=\"" + user + "\" password=\"" + password + "\";";
    }

    public static Map<String, String> login(String mechanism, String user, String password) {
        return Map.of(
                "security.protocol",
                "SASL_PLAINTEXT",
                "sasl.mechanism",
                mechanism,
                "sasl.jaas.config",
                jaas(mechanism, user, password));
    }

    /** As in {@code allow("alice", "READ", "TOPIC", "t")}. */
    public static AclEntry allow(String user, String operation, String type, String name) {
        return AclEntry.newBuilder()
                .setPrincipal("User:" + user)
                .setHost("*")
                .setPermission(AclPermission.ACL_PERMISSION_ALLOW)
                .setOperation(AclOperation.valueOf("ACL_OPERATION_" + operation))
                .setResourceType(AclResourceType.valueOf("ACL_RESOURCE_TYPE_" + type))
                .setResourceName(type.equals("CLUSTER") ? "kafka-cluster" : name)
                .setPatternType(AclPatternType.ACL_PATTERN_TYPE_LITERAL)
                .build();
    }

    static AclEntry denial(AclEntry allowance) {
        return allowance.toBuilder()
                .setPermission(AclPermission.ACL_PERMISSION_DENY)
                .build();
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        nodes.start();
        admin = Admin.builder().properties(properties("admin")).build();
    }

    @Override
    public void afterAll(ExtensionContext context) {
        channels.forEach(ManagedChannel::shutdownNow);
        admin.close();
        nodes.close();
    }

    /** For Kafka's clients and ours. */
    Map<String, Object> properties(String user) {
        return properties("PLAIN", user, password(user));
    }

    Map<String, Object> properties(String mechanism, String user, String password) {
        return new HashMap<>(
                merge(login(mechanism, user, password), Map.of("bootstrap.servers", nodes.bootstrapServers())));
    }

    /** Leaves the cluster with these ACLs and no others. */
    void setAcls(AclEntry... acls) {
        admin.security().deleteAcls(List.of(AclSelector.getDefaultInstance())).join();
        admin.security().createAcls(List.of(acls)).join();
        awaitMetadataOnAllBrokers();
    }

    void setPassword(String user, String mechanism, String password) {
        ScramMechanism named = ScramMechanism.valueOf(
                mechanism.replace("SCRAM-", "SCRAM_MECHANISM_").replace('-', '_'));
        admin.security()
                .alterCredentials(List.of(Security.password(user, named, password, 4096)))
                .join();
        awaitMetadataOnAllBrokers();
    }

    String newTopic() {
        String name = newName();
        admin.topics().create(NewTopic.named(name)).join();
        awaitMetadataOnAllBrokers();
        return name;
    }

    void awaitMetadataOnAllBrokers() {
        List<Integer> ids = nodes.layout().brokerIds();
        long version = ids.stream()
                .mapToLong(id -> nodes.broker(id).metadata().image().version())
                .max()
                .orElseThrow();
        await().pollDelay(Duration.ZERO)
                .until(() -> ids.stream()
                        .allMatch(id -> nodes.broker(id).metadata().image().version() >= version));
    }

    RawKafkaConnection wire() throws IOException {
        return new RawKafkaConnection(nodes.address(1));
    }

    RawKafkaConnection wire(String user) throws IOException {
        RawKafkaConnection wire = wire();
        assertThat(authenticate(wire, user, password(user)).errorCode()).isZero();
        return wire;
    }

    static SaslAuthenticateResponseData authenticate(RawKafkaConnection wire, String user, String password)
            throws IOException {
        SaslWire.begin(wire, "PLAIN");
        return SaslWire.step(wire, ("\0" + user + "\0" + password).getBytes(UTF_8));
    }

    Channel channel(String user) {
        return channel(1, Map.of("authorization", basic(user, password(user))));
    }

    /** A stock gRPC channel whose calls have these headers. */
    Channel channel(int nodeId, Map<String, String> headers) {
        ManagedChannel channel = Grpc.newChannelBuilder(
                        nodes.address(nodeId).toString(), InsecureChannelCredentials.create())
                .build();
        channels.add(channel);
        var metadata = new Metadata();
        headers.forEach((name, value) -> metadata.put(Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER), value));
        return ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(metadata));
    }

    HttpResponse<String> get(String path, String authorization) throws Exception {
        var request = HttpRequest.newBuilder(URI.create("http://" + nodes.address(1) + path));
        if (authorization != null) {
            request.header("Authorization", authorization);
        }
        return http.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }
}
