package io.millrace.core.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.core.settings.types.Endpoint;
import io.millrace.core.settings.types.InvalidSettingException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

public class NodeConfigTest {
    public static NodeConfig configWith(String... changes) {
        var settings = new HashMap<>(Map.of(
                "process.roles",
                "broker,controller",
                "node.id",
                "1",
                "log.dir",
                "/data",
                "listeners",
                "PLAINTEXT://a:9092,CONTROLLER://a:9093",
                "controller.listener.names",
                "CONTROLLER",
                "controller.quorum.voters",
                "1@a:9093"));
        for (String change : changes) {
            String[] halves = change.split("=", 2);
            settings.put(halves[0], halves[1]);
        }
        return NodeConfig.of(settings);
    }

    @Test
    void logDirsIsRequired() {
        var settings = new HashMap<>(configWith().layers().file().texts());
        settings.remove("log.dir");

        assertThatThrownBy(() -> NodeConfig.of(settings)).hasMessageStartingWith("log.dirs is required");
    }

    @Test
    void aTypicalKraftFileLoadsWithoutWarning(@TempDir Path directory) throws IOException {
        Path file = Files.writeString(directory.resolve("server.properties"), """
                process.roles=broker,controller
                node.id=1
                controller.quorum.bootstrap.servers=localhost:9093
                listeners=PLAINTEXT://:9092,CONTROLLER://:9093
                inter.broker.listener.name=PLAINTEXT
                advertised.listeners=PLAINTEXT://localhost:9092,CONTROLLER://localhost:9093
                controller.listener.names=CONTROLLER
                listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,SASL_SSL:SASL_SSL
                num.network.threads=3
                socket.send.buffer.bytes=102400
                log.dirs=/data/a, /data/b/
                num.partitions=1
                num.recovery.threads.per.data.dir=1
                offsets.topic.replication.factor=1
                share.coordinator.state.topic.min.isr=1
                transaction.state.log.min.isr=1
                log.retention.hours=168
                log.retention.check.interval.ms=300000
                """);
        NodeConfig config = NodeConfig.load(file, Map.of(" num.partitions", "4 "));

        assertThat(config.warnings()).isEmpty();
        assertThat(config.get(BrokerSettings.NUM_PARTITIONS)).isEqualTo(4);
        assertThat(config.logDirs()).containsExactly(Path.of("/data/a"), Path.of("/data/b"));
        assertThat(config.metadataLogDir()).isEqualTo(Path.of("/data/a"));
        assertThat(config.quorumBootstrapServers()).containsExactly(new Endpoint("localhost", 9093));
        assertThat(config.brokerListeners())
                .containsExactly(
                        new ListenerConfig("PLAINTEXT", new Endpoint("", 9092), new Endpoint("localhost", 9092)));
        assertThat(config.controllerListener().advertised()).isEqualTo(new Endpoint("localhost", 9093));
    }

    @Test
    void olderSpellingsAndIpv6Work() {
        NodeConfig config = configWith(
                "node.id=",
                "broker.id=1",
                "log.dir=/old",
                "listeners=plaintext://[::1]:9092,CONTROLLER://[::]:9093",
                "controller.quorum.voters=1@[fe80::1]:9093");

        assertThat(config.nodeId()).isEqualTo(1);
        assertThat(config.logDirs()).containsExactly(Path.of("/old"));
        assertThat(config.brokerListeners().get(0).advertised()).isEqualTo(new Endpoint("::1", 9092));
        assertThat(config.controllerListener().advertised()).isEqualTo(new Endpoint("fe80::1", 9093));
    }

    @Test
    void aWildcardIsNeverAdvertised() {
        Endpoint advertised = configWith("listeners=PLAINTEXT://0.0.0.0:0,CONTROLLER://a:0")
                .brokerListeners()
                .get(0)
                .advertised();
        assertThat(advertised.host()).isNotEmpty().isNotEqualTo("0.0.0.0");
        assertThat(advertised.port()).isZero();
    }

    @Test
    void theHttpListenerIsNotABrokerListener() {
        NodeConfig config = configWith(
                "process.roles=controller", "listeners=CONTROLLER://a:9093,WEB://a:80", "http.listener.name=web");
        assertThat(config.brokerListeners()).isEmpty();
        assertThat(config.httpListener().bind()).isEqualTo(new Endpoint("a", 80));
    }

    @Test
    void rolesCanBeSeparate() {
        assertThat(configWith("process.roles=controller", "listeners=CONTROLLER://a:9093")
                        .brokerListeners())
                .isEmpty();
        assertThat(configWith("process.roles=broker", "node.id=2", "listeners=PLAINTEXT://a:9092")
                        .controllerListener())
                .isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            log.retention.huors=1        | log.retention.hours
            Num.Partitions=1             | num.partitions
            segment.bytes=2000000        | log.segment.bytes
            metric.reporters=my.Reporter | plug-ins are not loaded)
            ssl.keystore.pasword=hunter2 | ssl.keystore.password
            """)
    void anIgnoredKeyDrawsOneWarning(String change, String ending) {
        assertThat(configWith(change).warnings())
                .singleElement()
                .asString()
                .contains(change.split("=", 2)[0])
                .endsWith(ending);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            num.partitions               | num.partitions=three
            num.partitions               | num.partitions=0
            num.partitions               | num.partitions=4294967297
            delete.topic.enable          | delete.topic.enable=yes
            log.roll.hours               | log.roll.ms=5;log.roll.hours=soon
            log.segment.bytes            | log.segment.bytes=1GB
            log.cleanup.policy           | log.cleanup.policy=shred
            process.roles                | process.roles=
            process.roles                | process.roles=worker
            node.id                      | node.id=
            broker.id                    | broker.id=2
            controller.quorum.voters     | node.id=2
            controller.quorum.voters     | process.roles=broker
            controller.quorum.voters     | controller.quorum.voters=
            controller.quorum.voters     | controller.quorum.voters=a:9093
            controller.quorum.voters     | controller.quorum.voters=1@a:1,1@b:1
            controller.quorum.voters     | controller.quorum.voters=1@a:1,2@a:1
            controller.listener.names    | controller.listener.names=
            listeners                    | listeners=a:9092
            listeners                    | listeners=PLAINTEXT://a:70000,CONTROLLER://a:1
            listeners                    | listeners=PLAINTEXT://a:1,CONTROLLER://a:1
            listeners                    | listeners=PLAINTEXT://a:1
            listeners                    | listeners=CONTROLLER://a:1
            listeners                    | process.roles=controller
            http.listener.name           | http.listener.name=ABSENT
            http.listener.name           | http.listener.name=CONTROLLER
            http.allowed.hosts           | http.allowed.hosts=a.example:9092
            listeners                    | process.roles=broker;node.id=2
            advertised.listeners         | advertised.listeners=PLAINTEXT://0.0.0.0:9092
            advertised.listeners         | advertised.listeners=PLAINTEXT://[::]:9092
            advertised.listeners         | advertised.listeners=OTHER://a:9092
            inter.broker.listener.name   | inter.broker.listener.name=CONTROLLER
            log.dirs                     | log.dirs=/a,/b/../a/
            log.dirs                     | log.dirs=
            log.dirs                     | log.dirs="/a"
            broker.heartbeat.interval.ms | broker.heartbeat.interval.ms=2000;broker.session.timeout.ms=2000
            listener.security.protocol.map | listeners=SSL://a:1,CONTROLLER://a:2
            listener.security.protocol.map | listeners=INSIDE://a:1,CONTROLLER://a:2
            listener.security.protocol.map | listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:TLS
            security.inter.broker.protocol | security.inter.broker.protocol=SASL_SSL
            authorizer.class.name          | authorizer.class.name=com.example.Own
            principal.builder.class        | principal.builder.class=com.example.Own
            """)
    void aBadSettingIsRefusedInOneLineThatStartsWithItsKey(String key, String changes) {
        assertThatThrownBy(() -> configWith(changes.split(";", -1)))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageStartingWith(key + " ")
                .hasMessageNotContainingAny("\n", "hunter2");
    }

    @Test
    void aValueCannotBreakTheLineOfItsMessage() {
        assertThatThrownBy(() -> configWith("num.partitions=1\n2"))
                .hasMessageNotContaining("\n")
                .hasMessageContaining("u000a");
    }
}
