package io.millrace.system.kafka;

import static io.millrace.system.kafka.KafkaRequests.only;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.ConfigKey;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsRequestData.DescribeConfigsResource;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.DescribeConfigsResponseData.DescribeConfigsResourceResult;
import org.apache.kafka.common.requests.DescribeConfigsResponse.ConfigSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Holds the manual and the catalogue of settings against Kafka's own lists. */
class SettingsManualTest extends OneBrokerFixture {
    private static final Path MANUAL = Path.of("../docs/configuration.md");
    private static final byte TOPIC = 2;
    private static final byte BROKER = 4;

    @Test
    void everyTopicSettingThatKafkasClientNamesIsDescribed() throws Exception {
        var names = new ArrayList<String>();
        for (Field field : TopicConfig.class.getFields()) {
            if (field.getName().endsWith("_CONFIG") && !field.isAnnotationPresent(Deprecated.class)) {
                names.add((String) field.get(null));
            }
        }

        assertThat(names).contains("retention.ms");
        assertThat(describe(TOPIC, topic.name()))
                .extracting(DescribeConfigsResourceResult::name)
                .containsAll(names);
    }

    /** Kafka's server is on the class path only in the benchmark profile. */
    @Test
    @EnabledIfSystemProperty(named = "kafka.libs", matches = ".+")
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
        assertThat(describe(BROKER, "1"))
                .filteredOn(ours -> ours.configSource() == ConfigSource.DEFAULT_CONFIG.id())
                .filteredOn(ours -> differs(ours, broker.configKeys().get(ours.name())))
                .extracting(DescribeConfigsResourceResult::name)
                .isNotEmpty()
                .allSatisfy(name -> assertThat(differences).contains("`" + name + "`"));
    }

    private static boolean differs(DescribeConfigsResourceResult ours, ConfigKey kafkas) {
        return kafkas != null
                && !Objects.requireNonNullElse(ours.value(), "")
                        .equals(Objects.requireNonNullElse(
                                kafkas.hasDefault()
                                        ? ConfigDef.convertToString(kafkas.defaultValue, kafkas.type)
                                        : null,
                                ""));
    }

    private List<DescribeConfigsResourceResult> describe(byte type, String name) throws IOException {
        var resource = new DescribeConfigsResource().setResourceType(type).setResourceName(name);
        var request = new DescribeConfigsRequestData().setResources(List.of(resource));
        return only(wire.call(request, 4, DescribeConfigsResponseData.class).results())
                .configs();
    }
}
