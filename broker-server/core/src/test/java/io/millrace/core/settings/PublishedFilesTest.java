package io.millrace.core.settings;

import static io.millrace.core.settings.NodeConfigTest.configWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Files in the shapes that Kafka, operators, container images and provisioning roles give them. */
class PublishedFilesTest {
    @TempDir
    Path directory;

    @Test
    void anOperatorsFileWithProvidersAndAKeyStoreForEachListener() throws IOException {
        Files.writeString(directory.resolve("rack.id"), "zone-b\n");
        Files.writeString(directory.resolve("stores"), "password=hunter2");

        NodeConfig config = load("""
                node.id=3
                process.roles=broker
                broker.rack=${opdir:DIR:rack.id}
                controller.listener.names=CONTROLPLANE-9090
                controller.quorum.voters=0@c-0.brokers.svc:9090
                log.dirs=/var/lib/kafka/data-0/kafka-log3
                metadata.log.dir=/var/lib/kafka/data-0/kafka-log3
                listener.name.controlplane-9090.ssl.keystore.password=${opfile:DIR/stores:password}
                listener.name.controlplane-9090.ssl.client.auth=required
                listener.name.replication-9091.ssl.keystore.location=/tmp/kafka/cluster.keystore.p12
                listener.name.replication-9091.ssl.keystore.type=PKCS12
                listener.name.plain-9092.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;
                listener.name.plain-9092.sasl.enabled.mechanisms=SCRAM-SHA-512
                listener.security.protocol.map=CONTROLPLANE-9090:SSL,REPLICATION-9091:SSL,PLAIN-9092:SASL_PLAINTEXT
                listeners=REPLICATION-9091://0.0.0.0:9091,PLAIN-9092://0.0.0.0:9092
                advertised.listeners=REPLICATION-9091://b-3.svc:9091,PLAIN-9092://b-3.svc:9092
                inter.broker.listener.name=REPLICATION-9091
                sasl.enabled.mechanisms=
                ssl.endpoint.identification.algorithm=HTTPS
                authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
                super.users=User:CN=c-kafka,O=operator;User:CN=cluster-operator,O=operator
                config.providers=openv,opfile,opdir
                config.providers.openv.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider
                config.providers.openv.param.allowlist.pattern=.*
                config.providers.opfile.class=org.apache.kafka.common.config.provider.FileConfigProvider
                config.providers.opfile.param.allowed.paths=DIR
                config.providers.opdir.class=org.apache.kafka.common.config.provider.DirectoryConfigProvider
                config.providers.opdir.param.allowed.paths=DIR
                inter.broker.protocol.version=3.9
                log.message.format.version=3.9
                """.replace("DIR", directory.toString()));

        assertThat(config.warnings()).isEmpty();
        assertThat(config.rack()).isEqualTo("zone-b");
        assertThat(config.propertiesOf("CONTROLPLANE-9090").find("ssl.keystore.password"))
                .isEqualTo("hunter2");
    }

    @Test
    void anImagesFileWithWhatItsStartScriptLeaves() throws IOException {
        NodeConfig config = load("""
                process.roles=controller,broker
                node.id=0
                controller.quorum.voters=0@kafka:9093
                controller.listener.names=CONTROLLER
                listeners=PLAINTEXT://:9092,CONTROLLER://:9093
                advertised.listeners=PLAINTEXT://kafka:9092
                listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
                log.dirs=/data
                sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
                sasl.mechanism.controller.protocol=
                sasl.mechanism.inter.broker.protocol=
                ssl.keystore.filename=broker.jks
                ssl.key.credentials=key_creds
                security.protocol=PLAINTEXT
                zookeeper.connect=
                jmx.port=9101
                confluent.support.metrics.enable=false
                metric.reporters=com.example.MetricsReporter
                """);

        assertThat(config.warnings())
                .satisfiesExactly(
                        first -> assertThat(first).startsWith("Unknown setting 'confluent.support.metrics.enable'"),
                        second -> assertThat(second).startsWith("Unknown setting 'jmx.port'"),
                        third -> assertThat(third).contains("metric.reporters", "zookeeper.connect"));
    }

    @Test
    void aRolesTunedFile() {
        assertThat(configWith(
                                "background.threads=20",
                                "num.replica.fetchers=4",
                                "replica.fetch.max.bytes=10485760",
                                "queued.max.requests=1000",
                                "log.cleaner.threads=2",
                                "log.index.size.max.bytes=52428800",
                                "controlled.shutdown.max.retries=3",
                                "leader.imbalance.per.broker.percentage=10",
                                "fetch.purgatory.purge.interval.requests=100",
                                "offsets.commit.required.acks=-1")
                        .warnings())
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "broker.id=4\nlisteners=PLAINTEXT://a:9092, SSL://a:9093\nauthorizer.class.name=kafka.security.authorizer.AclAuthorizer",
                "broker.id=4\nhost.name=a\nport=9092",
                "broker.id=4\nlisteners=IN://a:1\nlistener.security.protocol.map=IN:SSL"
            })
    void aZooKeeperEraFileIsRefusedWithLinesThatWork(String lines) throws IOException {
        String kept = lines + "\nlog.dirs=/data\n";

        String refusal = catchThrowable(
                        () -> load(kept + "zookeeper.connect=z:2181\nzookeeper.session.timeout.ms=6000"))
                .getMessage();

        assertThat(refusal).contains("ZooKeeper", "Remove zookeeper.connect, zookeeper.session.timeout.ms");
        String offered = refusal.substring(refusal.indexOf("process.roles"), refusal.indexOf("(for"));
        assertThat(load(kept + offered.replace(' ', '\n')).nodeId()).isEqualTo(4);
    }

    private NodeConfig load(String text) throws IOException {
        return NodeConfig.load(Files.writeString(directory.resolve("server.properties"), text), Map.of());
    }
}
