package io.millrace.cli.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import io.millrace.core.settings.NodeConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ContainerSettingsTest {
    @TempDir
    private Path secrets;

    @ParameterizedTest
    @CsvSource({
        "KAFKA_NUM_PARTITIONS, num.partitions",
        "KAFKA_LISTENER_NAME_SASL__SSL_SCRAM___SHA___256_SASL_JAAS_CONFIG, listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config",
        "KAFKA_LISTENER_NAME_SSL-INTERNAL_SSL_CLIENT_AUTH, listener.name.ssl-internal.ssl.client.auth",
        "KAFKA_KAFKA_METRICS_REPORTERS, kafka.metrics.reporters",
        "KAFKA_SASL_KERBEROS_SERVICE_NAME, sasl.kerberos.service.name"
    })
    void underscoresStandForPunctuation(String name, String key) {
        assertThat(settings(Map.of(name, "x"))).containsOnly(entry(key, "x"), entry("log.dirs", "/var/lib/kafka/data"));
    }

    @ParameterizedTest
    @CsvSource({
        "CLUSTER_ID, c",
        "KAFKA_OPTS, -Dx",
        "KAFKA_HEAP_OPTS, -Xmx1g",
        "KAFKA_JMX_PORT, 9101",
        "KAFKA_LOG4J_ROOT_LOGLEVEL, WARN",
        "KAFKA_SSL_KEY_CREDENTIALS, file",
        "KAFKA_PORT, tcp://10.0.0.1:9092",
        "KAFKA_PORT_9092_TCP, tcp://10.0.0.1:9092",
        "KAFKA_PORT_9092_TCP_ADDR, 10.0.0.1",
        "KAFKA_SERVICE_HOST, 10.0.0.1",
        "KAFKA_SERVICE_PORT, 9092",
        "KAFKA_SERVICE_PORT_TCP_CLIENTS, 9092",
        "KAFKA_SSL_PORT, tcp://10.0.0.1:9093",
        "KAFKA_SSL_SERVICE_HOST, 10.0.0.1"
    })
    void aVariableThatIsNoSettingLeavesTheSingleNodeAsItIs(String name, String value) {
        assertThat(settings(Map.of(name, value))).isEqualTo(settings(Map.of()));
    }

    @Test
    void withoutSettingsItIsASingleNodeOnTheVolume() {
        NodeConfig config = NodeConfig.of(settings(Map.of()));

        assertThat(config.warnings()).isEmpty();
        assertThat(config.logDirs()).containsExactly(Path.of("/var/lib/kafka/data"));
        assertThat(config.brokerListeners()).singleElement().satisfies(listener -> {
            assertThat(listener.bind().isWildcard()).isTrue();
            assertThat(listener.advertised()).hasToString("localhost:9092");
        });
        assertThat(HealthFile.url(config)).contains("http://localhost:9092/health/ready");
    }

    @Test
    void variablesOverrideTheFile() {
        var variables = new ContainerSettings(Map.of("KAFKA_NODE_ID", "2", "KAFKA_BROKER_RACK", ""), secrets);

        assertThat(variables.over(Map.of("node.id", "1", "broker.rack", "a", "log.dir", "/d")))
                .containsOnly(entry("node.id", "2"), entry("broker.rack", ""), entry("log.dir", "/d"));
    }

    @Test
    void valuesHaveTheEscapesOfAPropertiesFile() {
        Map.of(
                        "a b=\"c\" #d: ${file:/e:f} $1", "a b=\"c\" #d: ${file:/e:f} $1",
                        "=数据 é", "=数据 é",
                        "one\\ntwo \\u00e9 C:\\\\d", "one\ntwo é C:\\d",
                        "required \\\r\n   user=\"a\";", "required user=\"a\";",
                        "one\nnode.id=9\n#two", "one\nnode.id=9\n#two",
                        "one\\\\\ntwo", "one\\\ntwo")
                .forEach((given, meant) -> assertThat(settings(Map.of("KAFKA_X", given, "KAFKA_LOG_DIRS", "/d")))
                        .containsOnly(entry("x", meant), entry("log.dirs", "/d")));
        assertThatThrownBy(() -> settings(Map.of("KAFKA_X", "secret\\user")))
                .hasMessageContaining("KAFKA_X")
                .hasMessageNotContaining("secret");
    }

    @Test
    void aBrokersListenersDefaultToTheAdvertisedPorts() {
        String name = "KAFKA_ADVERTISED_LISTENERS";
        String advertised = "A://one:1,B://[::1]:2";

        assertThat(settings(Map.of(name, advertised))).containsEntry("listeners", "A://0.0.0.0:1,B://0.0.0.0:2");
        assertThat(settings(Map.of(name, advertised, "KAFKA_LISTENERS", "A://:3")))
                .containsEntry("listeners", "A://:3");
        assertThat(settings(Map.of(name, advertised, "KAFKA_PROCESS_ROLES", "controller")))
                .doesNotContainKey("listeners");
    }

    @Test
    void sslVariablesNameFilesInTheSecretsDirectory() throws IOException {
        var environment = new HashMap<>(Map.of("KAFKA_ADVERTISED_LISTENERS", "SASL_SSL://one:1"));
        for (String file : List.of(
                "KEYSTORE_FILENAME",
                "KEYSTORE_CREDENTIALS",
                "KEY_CREDENTIALS",
                "TRUSTSTORE_FILENAME",
                "TRUSTSTORE_CREDENTIALS")) {
            Files.writeString(secrets.resolve(file), "é\\ " + file + "\n");
            environment.put("KAFKA_SSL_" + file, file);
        }
        assertThat(settings(environment))
                .containsEntry("ssl.keystore.location", secrets + "/KEYSTORE_FILENAME")
                .containsEntry("ssl.keystore.password", "é\\ KEYSTORE_CREDENTIALS")
                .containsEntry("ssl.key.password", "é\\ KEY_CREDENTIALS")
                .doesNotContainKeys("ssl.keystore.filename", "ssl.truststore.location");

        environment.put("KAFKA_SSL_CLIENT_AUTH", "requested");
        assertThat(settings(environment))
                .containsEntry("ssl.truststore.location", secrets + "/TRUSTSTORE_FILENAME")
                .containsEntry("ssl.truststore.password", "é\\ TRUSTSTORE_CREDENTIALS");

        environment.put("KAFKA_SSL_KEY_CREDENTIALS", "hunter2");
        assertThatThrownBy(() -> settings(environment))
                .hasMessageContainingAll("KAFKA_SSL_KEY_CREDENTIALS", secrets.toString())
                .hasMessageNotContaining("hunter2");

        environment.put("KAFKA_ADVERTISED_LISTENERS", "PLAINTEXT://one:1");
        assertThat(settings(environment)).doesNotContainKey("ssl.keystore.location");
    }

    @ParameterizedTest
    @CsvSource({
        "SSL, SASL_PLAINTEXT, none, http://[::1]:2/health/ready",
        "SSL, SSL, requested, https://localhost:1/health/ready",
        "SSL, SSL, required,"
    })
    void theHealthCheckUsesAListenerThatNeedsNoCertificate(
            String first, String second, String clientAuth, @Nullable String url) {
        var settings = new HashMap<>(settings(Map.of()));
        settings.remove("advertised.listeners");
        settings.putAll(Map.of(
                "listeners", "A://:1,B://[::1]:2,CONTROLLER://:9093",
                "listener.security.protocol.map", "A:" + first + ",B:" + second + ",CONTROLLER:PLAINTEXT",
                "inter.broker.listener.name", "A",
                "sasl.enabled.mechanisms", "PLAIN",
                "ssl.client.auth", clientAuth));

        assertThat(HealthFile.url(NodeConfig.of(settings))).isEqualTo(Optional.ofNullable(url));
    }

    @Test
    void logLevelsAreChecked() {
        assertThat(ContainerLogLevels.of(
                        Map.of("KAFKA_LOG4J_ROOT_LOGLEVEL", "fatal", "KAFKA_LOG4J_LOGGERS", "a.b=DEBUG, c = warn,")))
                .containsOnly(entry("io.millrace", "ERROR"), entry("a.b", "DEBUG"), entry("c", "WARN"));
        for (String loggers : List.of("a.b", "a.b=LOUD")) {
            assertThatThrownBy(() -> ContainerLogLevels.of(Map.of("KAFKA_LOG4J_LOGGERS", loggers)))
                    .hasMessageContaining("KAFKA_LOG4J_LOGGERS");
        }
    }

    private Map<String, String> settings(Map<String, String> environment) {
        return new ContainerSettings(environment, secrets).over(Map.of());
    }
}
