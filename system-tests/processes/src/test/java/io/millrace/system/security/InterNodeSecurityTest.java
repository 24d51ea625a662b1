package io.millrace.system.security;

import static io.millrace.system.security.SecuredCluster.TIMEOUT;
import static io.millrace.system.security.SecuredCluster.jaas;
import static io.millrace.system.security.SecuredCluster.login;
import static io.millrace.system.security.SecuredCluster.merge;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.protobuf.Empty;
import io.grpc.CallOptions;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.ClientCalls;
import io.millrace.client.admin.Admin;
import io.millrace.client.admin.NewTopic;
import io.millrace.client.producer.Producer;
import io.millrace.client.producer.ProducerRecord;
import io.millrace.client.serialization.Serde;
import io.millrace.common.Address;
import io.millrace.core.settings.NodeConfig;
import io.millrace.metadata.access.ScramUser;
import io.millrace.node.Node;
import io.millrace.node.startup.FormatRequest;
import io.millrace.node.storage.NodeStorage;
import io.millrace.runtime.net.Connector;
import io.millrace.runtime.net.Transport;
import io.millrace.security.ClientSecurity;
import io.millrace.security.SaslMechanism;
import io.millrace.security.Scram;
import io.millrace.security.ScramCredential;
import io.millrace.security.SecurityProtocol;
import io.millrace.testkit.ClusterSpec;
import io.millrace.testkit.LocalCluster;
import io.millrace.testkit.TestCluster;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The links between nodes, with no authorizer: a client's credentials are still not a node's. */
class InterNodeSecurityTest {
    private static final String SCRAM = "SCRAM-SHA-256";
    private static final Map<String, String> SASL_SSL = Map.of("security.protocol", "SASL_SSL");

    @TempDir
    Path directory;

    @Test
    void scramOverTlsCarriesTheQuorumAndReplicationFromTheFirstStartAndKeepsUsersOut() throws Exception {
        var authority = new CertificateAuthority(directory);
        Map<String, String> settings = merge(
                authority.trust(),
                authority.keys(authority.issue("CN=node"), "PEM"),
                Map.of(
                        "listener.security.protocol.map",
                        "PLAINTEXT:SASL_SSL,CONTROLLER:SASL_SSL",
                        "inter.broker.listener.name",
                        "PLAINTEXT",
                        "sasl.enabled.mechanisms",
                        SCRAM,
                        "sasl.mechanism.inter.broker.protocol",
                        SCRAM,
                        "sasl.mechanism.controller.protocol",
                        SCRAM,
                        "listener.name.plaintext.scram-sha-256.sasl.jaas.config",
                        jaas(SCRAM, "node", "node-secret"),
                        "listener.name.controller.scram-sha-256.sasl.jaas.config",
                        jaas(SCRAM, "node", "node-secret"),
                        "metadata.log.max.entries.between.snapshots",
                        "2"));
        Map<String, String> alice = merge(authority.trust(), login(SCRAM, "alice", "alice-secret"), SASL_SSL);
        try (var cluster = new ClusterWithUsers(
                List.of("controller", "broker,controller", "broker,controller", "broker"), settings)) {
            cluster.start();
            writeToAllReplicas(cluster, alice, "first");
            for (Address port : List.of(
                    cluster.layout().controllerAddress(1), cluster.layout().controllerAddress(2))) {
                assertThat(callUnknownMethod(port, merge(alice, login(SCRAM, "node", "node-secret"), SASL_SSL)))
                        .isEqualTo(Status.Code.UNIMPLEMENTED);
                assertThat(callUnknownMethod(port, alice)).isEqualTo(Status.Code.UNAVAILABLE);
                assertThat(callUnknownMethod(port, merge(alice, login(SCRAM, "node", "wrong"), SASL_SSL)))
                        .isEqualTo(Status.Code.UNAVAILABLE);
                assertThat(callUnknownMethod(port, merge(alice, Map.of("security.protocol", "SSL"))))
                        .isEqualTo(Status.Code.UNAVAILABLE);
                assertThat(callUnknownMethod(port, Map.of("security.protocol", "PLAINTEXT")))
                        .isEqualTo(Status.Code.UNAVAILABLE);
            }

            cluster.stop(2);
            cluster.wipe(2);
            cluster.start();
            writeToAllReplicas(cluster, alice, "second");
        }
    }

    @Test
    void withSuperUsersOnlyTheirCertificatesReachTheQuorum() throws Exception {
        var authority = new CertificateAuthority(directory);
        Map<String, String> node = merge(authority.trust(), authority.keys(authority.issue("CN=node"), "PEM"));
        Map<String, String> ssl = Map.of("security.protocol", "SSL");
        try (var cluster = TestCluster.of(
                        1,
                        merge(
                                node,
                                Map.of(
                                        "listener.security.protocol.map",
                                        "PLAINTEXT:PLAINTEXT,CONTROLLER:SSL",
                                        "ssl.client.auth",
                                        "requested",
                                        "super.users",
                                        "User:CN=node")))
                .start()) {
            Address port = cluster.layout().controllerAddress(1);

            assertThat(callUnknownMethod(port, merge(node, ssl))).isEqualTo(Status.Code.UNIMPLEMENTED);
            assertThat(callUnknownMethod(port, merge(node, ssl, authority.keys(authority.issue("CN=alice"), "PEM"))))
                    .isEqualTo(Status.Code.UNAVAILABLE);
            assertThat(callUnknownMethod(port, merge(authority.trust(), ssl))).isEqualTo(Status.Code.UNAVAILABLE);
        }
    }

    private static void writeToAllReplicas(LocalCluster cluster, Map<String, String> user, String topic)
            throws Exception {
        Map<String, String> properties = merge(user, Map.of("bootstrap.servers", cluster.bootstrapServers()));
        try (var admin = Admin.builder().properties(properties).build();
                var producer = Producer.builder(Serde.strings(), Serde.strings())
                        .properties(properties)
                        .build()) {
            admin.topics()
                    .create(NewTopic.named(topic).replicationFactor(3).config("min.insync.replicas", "3"))
                    .join();
            assertThat(producer.send(ProducerRecord.of(topic, "x")).get().offset())
                    .isZero();
        }
    }

    /** Calls a method that does not exist. Only an authenticated caller gets UNIMPLEMENTED. */
    private static Status.Code callUnknownMethod(Address port, Map<String, String> properties) {
        var method = MethodDescriptor.newBuilder(
                        ProtoUtils.marshaller(Empty.getDefaultInstance()),
                        ProtoUtils.marshaller(Empty.getDefaultInstance()))
                .setType(MethodDescriptor.MethodType.UNARY)
                .setFullMethodName("No/Such")
                .build();
        var loops = new MultiThreadIoEventLoopGroup(1, Transport.ioHandlers());
        try (var connector = new Connector(
                loops, ClientSecurity.of(SecurityProtocol.valueOf(properties.get("security.protocol")), properties))) {
            var options = CallOptions.DEFAULT.withDeadlineAfter(TIMEOUT);
            return Status.fromThrowable(catchThrowable(() -> ClientCalls.blockingUnaryCall(
                            connector.connect(port), method, options, Empty.getDefaultInstance())))
                    .getCode();
        } finally {
            loops.shutdownGracefully(0, 1, SECONDS);
        }
    }

    /** Its nodes are formatted with the users node and alice. */
    private static final class ClusterWithUsers extends LocalCluster {
        ClusterWithUsers(List<String> roles, Map<String, String> settings) {
            super(new ClusterSpec(roles, TestCluster.withTestDefaults(settings), null, 0));
        }

        @Override
        public Node launch(int nodeId) {
            Map<ScramUser, ScramCredential> users = Stream.of("node", "alice")
                    .collect(Collectors.toMap(
                            user -> new ScramUser(user, SaslMechanism.SCRAM_SHA_256),
                            user -> new Scram(SaslMechanism.SCRAM_SHA_256)
                                    .credential(user + "-secret", Scram.randomBytes(), 4096)));
            NodeStorage.format(
                    NodeConfig.of(layout().settings(nodeId)),
                    new FormatRequest(layout().clusterId(), false, Map.of(), null, false, true, users));
            return super.launch(nodeId);
        }
    }
}
