package io.millrace.system.security;

import static io.millrace.system.security.SecuredCluster.jaas;
import static io.millrace.system.security.SecuredCluster.login;
import static io.millrace.system.security.SecuredCluster.merge;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.ByteString;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.stub.MetadataUtils;
import io.millrace.system.cluster.ProcessCluster;
import io.millrace.system.cluster.StockClients;
import io.millrace.system.scripts.ScriptFixture;
import io.millrace.system.scripts.Scripts;
import io.millrace.system.scripts.SupportBundle;
import io.millrace.testkit.FreePorts;
import io.millrace.v1.NewRecord;
import io.millrace.v1.ProduceRequest;
import io.millrace.v1.RecordServiceGrpc;
import io.netty.pkitesting.X509Bundle;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Plants a secret in each place where a node can meet one, with every logger at DEBUG, and looks for it in a bundle. */
@Tag("slow")
class SupportBundleSecretsTest extends ScriptFixture {
    /** Every secret but the keys holds it. */
    private static final String MARK = "xyzzy";

    private static final String PASSWORD = MARK + "-admin";
    private static final String BASIC = SecuredCluster.basic("admin", PASSWORD);
    private static final byte[] SALT = (MARK + "-salt").getBytes(UTF_8);

    @Test
    void noSecretOrRecordIsInTheArchive() throws Exception {
        String users = jaas("PLAIN", "admin", PASSWORD).replace(";", " user_admin=\"" + PASSWORD + "\";");
        String server = "127.0.0.1:" + FreePorts.next();
        String controller = "127.0.0.1:" + FreePorts.next();
        var authority = new CertificateAuthority(directory);
        X509Bundle fileKey = authority.issue("CN=node");
        X509Bundle runTimeKey = authority.issue("CN=node");
        var settings = merge(
                authority.trust(),
                Map.of(
                        "listener.security.protocol.map", "PLAINTEXT:SASL_PLAINTEXT,TLS:SSL,CONTROLLER:SASL_PLAINTEXT",
                        "inter.broker.listener.name", "PLAINTEXT",
                        "sasl.enabled.mechanisms", "PLAIN,SCRAM-SHA-256",
                        "sasl.mechanism.inter.broker.protocol", "PLAIN",
                        "sasl.mechanism.controller.protocol", "PLAIN",
                        "listener.name.plaintext.plain.sasl.jaas.config", users,
                        "listener.name.controller.plain.sasl.jaas.config", users,
                        "offsets.topic.num.partitions", "1"),
                Map.of(
                        "listeners",
                        "PLAINTEXT://" + server + ",TLS://127.0.0.1:" + FreePorts.next() + ",CONTROLLER://"
                                + controller,
                        "controller.quorum.voters",
                        "1@" + controller,
                        "listener.name.controller.ssl.keystore.password",
                        MARK + "-store",
                        "ssl.keystore.type",
                        "PEM",
                        "ssl.keystore.key",
                        oneLine(fileKey.getPrivateKeyPEM()),
                        "ssl.keystore.certificate.chain",
                        oneLine(fileKey.getCertificatePathPEM()),
                        "MIIEvQIBADANBgkqhkiG9w0" + MARK,
                        "",
                        "plugin.token",
                        MARK + "-unknown"),
                Map.of(
                        "config.providers",
                        "file",
                        "config.providers.file.class",
                        "org.apache.kafka.common.config.provider.FileConfigProvider",
                        "sasl.kerberos.service.name",
                        "${file:" + Files.writeString(directory.resolve("secrets"), "name=" + MARK + "-resolved")
                                + ":name}"));
        Path logback = Files.writeString(directory.resolve("logback.xml"), """
            <configuration>
              <appender name="out" class="ch.qos.logback.core.ConsoleAppender"><encoder><pattern>%m%n</pattern></encoder></appender>
              <root level="DEBUG"><appender-ref ref="out"/></root>
            </configuration>
            """);
        try (var cluster = new ProcessCluster(directory, 1, settings)) {
            cluster.setJvmOptions(
                    1,
                    "-Dlogback.configurationFile=" + logback + " -Djavax.net.ssl.trustStorePassword=" + MARK
                            + " -XX:OnError=" + MARK + " -Dpin=918273645");
            cluster.start();
            await().atMost(StockClients.TIMEOUT).until(() -> cluster.output(1).contains("is ready on {"));

            writeRecordOverGrpc(server);
            plantAtRunTime(server, runTimeKey);
            Path client = Scripts.writeProperties(
                    directory.resolve("client.properties"), login("SCRAM-SHA-256", "carol", MARK + "-scram"));

            var bundle = SupportBundle.collect(
                    scripts, directory.resolve("bundle.zip"), "--bootstrap-server", server, "--command-config", client);

            String credentials = BASIC.substring("Basic ".length());
            assertThat(cluster.output(1)).as("the log outside the bundle").contains(credentials);
            assertThat(bundle.files())
                    .allSatisfy((path, text) -> assertThat(text)
                            .as(path)
                            .doesNotContain(
                                    MARK,
                                    credentials,
                                    partOf(fileKey),
                                    partOf(runTimeKey),
                                    "918273645",
                                    HexFormat.of().formatHex(MARK.getBytes(UTF_8)),
                                    Base64.getEncoder().encodeToString(SALT)));
            assertThat(bundle.text("node-1/settings.txt"))
                    .contains(
                            "\nlistener.name.plaintext.plain.sasl.jaas.config=(hidden)\n",
                            "\nssl.keystore.key=(hidden)\n",
                            "\nsasl.kerberos.service.name=(hidden)\n",
                            "\nlistener.name.tls.ssl.keystore.key=(hidden)\n");
            assertThat(bundle.text("node-1/node.txt"))
                    .contains("-Djavax.net.ssl.trustStorePassword=(hidden)", "-XX:OnError=(hidden)");
            assertThat(bundle.text("node-1/metadata.txt"))
                    .contains("\nScramUser[name=carol, mechanism=SCRAM-SHA-256]\n", "orders-0");
            assertThat(bundle.text("cluster/groups.txt")).contains("billing");
        }
    }

    private static void writeRecordOverGrpc(String server) {
        ManagedChannel channel = Grpc.newChannelBuilder(server, InsecureChannelCredentials.create())
                .build();
        try {
            var headers = new Metadata();
            headers.put(Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), BASIC);
            ByteString secret = ByteString.copyFromUtf8(MARK);
            RecordServiceGrpc.newBlockingStub(channel)
                    .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers))
                    .produce(ProduceRequest.newBuilder()
                            .setTopic("orders")
                            .addRecords(NewRecord.newBuilder().setKey(secret).setValue(secret))
                            .build());
        } finally {
            channel.shutdownNow();
        }
    }

    private static void plantAtRunTime(String server, X509Bundle key) throws Exception {
        try (Admin admin = connect(server, "admin", PASSWORD);
                Admin stranger = connect(server, MARK, MARK + "-wrong")) {
            var scram = new ScramCredentialInfo(ScramMechanism.SCRAM_SHA_256, 4096);
            admin.alterUserScramCredentials(List.of(
                            new UserScramCredentialUpsertion("carol", scram, (MARK + "-scram").getBytes(UTF_8), SALT)))
                    .all()
                    .get();
            admin.incrementalAlterConfigs(Map.of(
                            new ConfigResource(ConfigResource.Type.BROKER, "1"),
                            List.of(
                                    set("listener.name.tls.ssl.keystore.key", key.getPrivateKeyPEM()),
                                    set(
                                            "listener.name.tls.ssl.keystore.certificate.chain",
                                            key.getCertificatePathPEM()))))
                    .all()
                    .get();
            admin.alterConsumerGroupOffsets(
                            "billing", Map.of(new TopicPartition("orders", 0), new OffsetAndMetadata(1, MARK)))
                    .all()
                    .get();
            assertThatThrownBy(stranger.describeCluster().nodes()::get).hasMessageContaining("Authentication");
        }
    }

    private static Admin connect(String server, String user, String password) {
        return Admin.create(new HashMap<String, Object>(
                merge(login("PLAIN", user, password), Map.of("bootstrap.servers", server))));
    }

    private static String oneLine(String pem) {
        return String.join(" ", pem.lines().toList());
    }

    /** A line of the key's body that no other key has. */
    private static String partOf(X509Bundle key) {
        return key.getPrivateKeyPEM().lines().toList().get(1);
    }

    private static AlterConfigOp set(String key, String value) {
        return new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
    }
}
