package io.millrace.core.settings;

import static io.millrace.core.settings.NodeConfigTest.configWith;
import static io.millrace.metadata.image.ConfigResource.CLUSTER;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.common.ErrorCode;
import io.millrace.common.Outcome;
import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.core.settings.types.ConfigEdit.Operation;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.settings.types.ConfigEntry.Source;
import io.millrace.core.settings.types.ConfigEntry.Synonym;
import io.millrace.metadata.image.ConfigResource;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigScopeTest {
    private static final ConfigResource TOPIC = ConfigResource.topic("t");
    private static final ConfigResource BROKER = ConfigResource.broker(1);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            TOPIC  | SET nope 1                                                  | INVALID_CONFIG  | nope
            TOPIC  | SET retention.ms soon                                       | INVALID_CONFIG  | retention.ms
            TOPIC  | SET retention.ms                                            | INVALID_REQUEST | needs a value
            TOPIC  | SET retention.ms 1; DELETE retention.ms                     | INVALID_REQUEST | more than once
            TOPIC  | APPEND retention.ms 1                                       | INVALID_CONFIG  | not a list
            TOPIC  | APPEND cleanup.policy shred                                 | INVALID_CONFIG  | cleanup.policy
            TOPIC  | SET min.compaction.lag.ms 10; SET max.compaction.lag.ms 5   | INVALID_CONFIG  | must not be above
            BROKER | SET log.dirs /x                                             | INVALID_REQUEST | dynamically
            BROKER | SET log.retention.hours 1                                   | INVALID_REQUEST | dynamically
            BROKER | SET log.initial.task.delay.ms 1                             | INVALID_REQUEST | dynamically
            BROKER | SET log.retention.ms soon                                   | INVALID_REQUEST | log.retention.ms
            BROKER | SET log.cleaner.threads many                                | INVALID_REQUEST | log.cleaner.threads
            BROKER | SET ssl.key.password x                                      | INVALID_REQUEST | one listener
            BROKER | SET min.insync.replicas 2                                   | INVALID_CONFIG  | for the cluster
            BROKER | SUBTRACT log.retention.ms 1                                 | INVALID_CONFIG  | not a list
            BROKER | SET log.preallocate true                                    | INVALID_REQUEST | no effect
            BROKER | SET log.retention.mss 2                                     | INVALID_REQUEST | log.retention.ms
            BROKER | SET config.providers env                                    | INVALID_REQUEST | only in the node's file
            BROKER | SET config.providers.env.class x                            | INVALID_REQUEST | only in the node's file
            BROKER | SET log.retention.ms ${env:PATH}                            | INVALID_REQUEST | only in the node's file
            TOPIC  | SET retention.ms ${env:PATH}                                | INVALID_CONFIG  | not '${env:PATH}'
            TOPIC  | SET preallocate true                                        | INVALID_CONFIG  | no effect
            GROUP  | SET nope 1                                                  | INVALID_CONFIG  | nope
            GROUP  | SET consumer.session.timeout.ms 5                           | INVALID_CONFIG  | 45000 to 60000
            """)
    void aBadChangeGetsKafkasErrorAndNamesItsCause(
            ConfigResource.Type type, String edits, ErrorCode error, String hint) {
        var outcome = edit(configWith(), new ConfigResource(type, "1"), Map.of(), edits);

        assertThat(outcome.error()).isEqualTo(error);
        assertThat(outcome.message()).contains(hint);
    }

    @Test
    void whatAnEarlierReleaseStoredCanBeSentAgainOrRemoved() {
        Map<String, String> stored = Map.of("log.preallocate", "true", "plugin.token", "x");
        var again = List.of(new ConfigEdit("plugin.token", Operation.SET, "x"));

        assertThat(ConfigScope.of(BROKER, configWith()).replace(stored, again).value())
                .isEqualTo(Map.of("plugin.token", "x"));
        assertThat(edit(configWith(), BROKER, stored, "SET log.preallocate true; DELETE plugin.token")
                        .value())
                .isEqualTo(Map.of("log.preallocate", "true"));
    }

    @Test
    void numbersAndListsAreDescribedAsKafkaSpellsThem() {
        for (String[] each : List.of(
                new String[] {"log.retention.hours", "+0100", "100"},
                new String[] {"log.cleaner.min.cleanable.ratio", ".50", "0.5"},
                new String[] {"log.cleanup.policy", "delete , compact", "delete,compact"})) {
            assertThat(entry(configWith(each[0] + "=" + each[1]), BROKER, Map.of(), each[0])
                            .value())
                    .isEqualTo(each[2]);
        }
    }

    @Test
    void aBooleanIsDescribedInLowerCase() {
        assertThat(entry(configWith("delete.topic.enable=True"), BROKER, Map.of(), "delete.topic.enable")
                        .value())
                .isEqualTo("true");
    }

    @Test
    void anAppendStartsFromTheEffectiveValue() {
        NodeConfig node = configWith("log.cleanup.policy=compact");

        assertThat(edit(node, TOPIC, Map.of(), "APPEND cleanup.policy compact").value())
                .containsEntry("cleanup.policy", "compact");
        assertThat(edit(node, TOPIC, Map.of("cleanup.policy", "delete"), "SUBTRACT cleanup.policy delete,compact")
                        .value())
                .containsEntry("cleanup.policy", "");
        assertThat(edit(node, CLUSTER, Map.of(), "APPEND log.cleanup.policy compact")
                        .value())
                .containsEntry("log.cleanup.policy", "delete,compact");
    }

    @Test
    void rulesThatSpanKeysCountInheritedValues() {
        NodeConfig node = configWith("log.cleaner.min.compaction.lag.ms=10", "group.consumer.min.session.timeout.ms=1");

        assertThat(edit(node, TOPIC, Map.of(), "SET max.compaction.lag.ms 5").error())
                .isEqualTo(ErrorCode.INVALID_CONFIG);
        assertThat(edit(node, ConfigResource.group("g"), Map.of(), "SET consumer.session.timeout.ms 5000")
                        .message())
                .contains("must be below");
    }

    @Test
    void aResourcesConfigsAreBounded() {
        var own = edit(configWith(), BROKER, Map.of(), "SET listener.name.a.ssl.keystore.key " + "x".repeat(20_000))
                .value();

        assertThat(edit(configWith(), BROKER, own, "SET listener.name.b.ssl.keystore.key " + "x".repeat(20_000))
                        .message())
                .contains("32767 bytes");
    }

    @Test
    void theBrokerWinsOverTheClusterAndTheClusterOverTheFile() {
        NodeConfig file = configWith("log.retention.hours=1", "max.connections=1");
        NodeConfig node = file.overriddenBy(
                Map.of("log.retention.ms", "5"), Map.of("log.retention.ms", "6", "max.connections", "2"));

        assertThat(node.get(BrokerSettings.MAX_CONNECTIONS)).isEqualTo(2);
        assertThat(node.topicConfig(Map.of()).cleanupPolicy())
                .isEqualTo(file.topicConfig(Map.of("retention.ms", "5")).cleanupPolicy());
        assertThat(entry(node, TOPIC, Map.of("retention.ms", "4"), "retention.ms")
                        .synonyms())
                .containsExactly(
                        new Synonym("retention.ms", "4", Source.TOPIC),
                        new Synonym("log.retention.ms", "5", Source.BROKER),
                        new Synonym("log.retention.ms", "6", Source.CLUSTER),
                        new Synonym("log.retention.hours", "1", Source.FILE),
                        new Synonym("log.retention.hours", "168", Source.DEFAULT));
        assertThat(node.overriddenBy(Map.of(), Map.of()).get(BrokerSettings.MAX_CONNECTIONS))
                .isOne();
    }

    @Test
    void synonymsLeaveOutWhatKafkaLeavesOut() {
        NodeConfig node = configWith("log.retention.hours=168");

        assertThat(entry(node, TOPIC, Map.of("retention.ms", "4"), "retention.ms")
                        .synonyms())
                .containsExactly(new Synonym("retention.ms", "4", Source.TOPIC));
        assertThat(entry(node, CLUSTER, Map.of("log.retention.ms", "4"), "log.retention.ms")
                        .synonyms())
                .containsExactly(new Synonym("log.retention.ms", "4", Source.CLUSTER));
    }

    @Test
    void aStoredValueThatThisReleaseCannotUseIsIgnored() {
        NodeConfig node = configWith().overriddenBy(Map.of("max.connections", "many", "num.partitions", "7"), Map.of());

        assertThat(node.get(BrokerSettings.MAX_CONNECTIONS)).isEqualTo(Integer.MAX_VALUE);
        assertThat(node.get(BrokerSettings.NUM_PARTITIONS)).isOne();
    }

    @Test
    void secretsAndUnknownKeysShowNoValue() {
        NodeConfig node = configWith("ssl.key.password=hush");
        var described = ConfigScope.of(BROKER, node).describe(Map.of("plugin.token", "hush"));

        assertThat(described.toString()).doesNotContain("hush");
        assertThat(described)
                .filteredOn(ConfigEntry::isSensitive)
                .extracting(ConfigEntry::name)
                .contains("ssl.key.password", "plugin.token");
    }

    @Test
    void kafkasInternalKeysDrawNoWarning() {
        assertThat(configWith("log.initial.task.delay.ms=0", "group.consumer.regex.refresh.interval.ms=10000")
                        .warnings())
                .isEmpty();
    }

    private static ConfigEntry entry(NodeConfig node, ConfigResource resource, Map<String, String> own, String name) {
        return ConfigScope.of(resource, node).describe(own).stream()
                .filter(entry -> entry.name().equals(name))
                .findAny()
                .orElseThrow();
    }

    private static Outcome<Map<String, String>> edit(
            NodeConfig node, ConfigResource resource, Map<String, String> own, String script) {
        List<ConfigEdit> edits = Stream.of(script.split("; "))
                .map(step -> step.split(" ", 3))
                .map(words -> new ConfigEdit(words[1], Operation.valueOf(words[0]), words.length > 2 ? words[2] : null))
                .toList();
        return ConfigScope.of(resource, node).edit(own, edits);
    }
}
