package io.millrace.system.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.testkit.TestCluster;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Checks the manual against the settings of Kafka's server, which only {@code -Pbenchmark} puts on the class path. */
@EnabledIfSystemProperty(named = "kafka.libs", matches = ".+")
class KafkaServerSettingsTest {
    private static final Path MANUAL = Path.of("../../docs/configuration.md");
    private static final Path CATALOGUE =
            Path.of("../../broker-server/core/src/test/resources/io/millrace/core/settings/kafka-settings.txt");

    @Test
    void everySettingOfKafkasServerIsInTheManualAndSoIsEachOtherDefault() throws Exception {
        var broker = (ConfigDef) Class.forName("org.apache.kafka.server.config.AbstractKafkaConfig")
                .getField("CONFIG_DEF")
                .get(null);
        var ofTopics = (Collection<?>) Class.forName("org.apache.kafka.storage.internals.log.LogConfig")
                .getMethod("configNames")
                .invoke(null);
        String manual = Files.readString(MANUAL);
        String differences = manual.substring(manual.indexOf("## Differences"), manual.indexOf("## Node settings"));

        assertThat(Stream.concat(broker.names().stream(), ofTopics.stream().map(String::valueOf)))
                .filteredOn(name -> !manual.contains("`" + name.replaceFirst("^(ssl|sasl)\\..*", "$1.*") + "`"))
                .isEmpty();
        assertThat(describeBroker())
                .filteredOn(ConfigEntry::isDefault)
                .filteredOn(ours -> differs(ours, broker.configKeys().get(ours.name())))
                .extracting(ConfigEntry::name)
                .isNotEmpty()
                .allSatisfy(name -> assertThat(differences).contains("`" + name + "`"));
    }

    @Test
    void theCatalogueThatTheRuleIsTestedOnIsKafkas() throws Exception {
        assertThat(Files.readAllLines(CATALOGUE))
                .filteredOn(line -> !line.startsWith("#"))
                .containsExactlyInAnyOrderElementsOf(Stream.of(
                                rows("broker", "org.apache.kafka.server.config.AbstractKafkaConfig", "CONFIG_DEF"),
                                rows("topic", "org.apache.kafka.storage.internals.log.LogConfig", "CONFIG"),
                                rows("group", "org.apache.kafka.coordinator.group.GroupConfig", "CONFIG_DEF"))
                        .flatMap(List::stream)
                        .toList());
    }

    private static List<String> rows(String resource, String className, String fieldName) throws Exception {
        Field field = Class.forName(className).getDeclaredField(fieldName);
        field.setAccessible(true);
        return ((ConfigDef) field.get(null))
                .configKeys().values().stream()
                        .map(key -> String.join(" ", resource, key.name, key.type.name(), defaultOf(key))
                                .strip())
                        .toList();
    }

    private static String defaultOf(ConfigKey key) {
        return key.hasDefault()
                ? Objects.requireNonNullElse(ConfigDef.convertToString(key.defaultValue, key.type), "")
                : "";
    }

    private static boolean differs(ConfigEntry ours, ConfigKey kafkas) {
        return kafkas != null && !Objects.requireNonNullElse(ours.value(), "").equals(defaultOf(kafkas));
    }

    private static Collection<ConfigEntry> describeBroker() throws Exception {
        var broker = new ConfigResource(ConfigResource.Type.BROKER, "1");
        try (var cluster = TestCluster.of(1).start();
                var admin = Admin.create(Map.<String, Object>of("bootstrap.servers", cluster.bootstrapServers()))) {
            return admin.describeConfigs(List.of(broker))
                    .all()
                    .get()
                    .get(broker)
                    .entries();
        }
    }
}
