package io.millrace.core.settings;

import static io.millrace.core.settings.NodeConfigTest.configWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.millrace.core.settings.types.ConfigEdit;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.metadata.image.ConfigResource;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds every setting of Kafka to the rule: it is honoured, or cannot matter, or else it is named at the start. */
class KafkaCatalogueTest {
    private static final NodeConfig NODE = configWith();

    /** Every security key bears on one of these listeners. */
    private static final List<String> SECURED = List.of(
            "listener.security.protocol.map=PLAINTEXT:SASL_SSL,CONTROLLER:SASL_SSL",
            "sasl.enabled.mechanisms=GSSAPI,OAUTHBEARER");

    private record KafkaSetting(String resource, String key, String type, String defaultText) {
        String otherValue() {
            return switch (type) {
                case "BOOLEAN" -> String.valueOf(!Boolean.parseBoolean(defaultText));
                case "INT", "SHORT", "LONG", "DOUBLE" -> "77";
                default -> "com.example.Other";
            };
        }

        boolean isHonoured() {
            return switch (resource) {
                case "broker" ->
                    (NodeKeys.find(key) != null && !KeysWithoutEffect.has(key)) || key.equals("config.providers");
                case "topic" ->
                    TopicSettings.all().stream().anyMatch(each -> each.key().equals(key) && each.hasEffect());
                default -> GroupScope.has(key);
            };
        }

        boolean cannotMatter() {
            return KeysWithoutEffect.has(key)
                    && !KeysWithoutEffect.reasonFor(key).canMatter();
        }

        ConfigScope scope() {
            return ConfigScope.of(
                    new ConfigResource(ConfigResource.Type.valueOf(resource.toUpperCase(Locale.ROOT)), "1"), NODE);
        }
    }

    @Test
    void aNodesSettingIsHonouredOrCannotMatterOrIsNamedAtTheStart() throws IOException {
        assertThat(catalogue())
                .filteredOn(setting -> setting.resource().equals("broker") && !setting.isHonoured())
                .hasSizeGreaterThan(100)
                .allSatisfy(setting -> {
                    String said = saidAtStart(List.of(setting.key() + "=" + setting.otherValue()));
                    if (setting.cannotMatter()) {
                        assertThat(said).isEmpty();
                    } else {
                        assertThat(said)
                                .contains(setting.key())
                                .doesNotContain("Unknown", "misspelt", "not implemented");
                    }
                });
    }

    @Test
    void allThatWouldMatterAreNamedAtOnce() throws IOException {
        for (boolean stops : List.of(true, false)) {
            List<KafkaSetting> settings = catalogue().stream()
                    .filter(each -> each.resource().equals("broker") && !each.isHonoured() && !each.cannotMatter())
                    .filter(each -> SecurityKeys.isSecurityKey(each.key()) == stops)
                    .toList();

            assertThat(saidAtStart(settings.stream()
                            .map(each -> each.key() + "=" + each.otherValue())
                            .toList()))
                    .hasLineCount(1)
                    .startsWith(stops ? "Refused" : "These settings are ignored")
                    .contains(settings.stream().map(KafkaSetting::key).toList());
        }
    }

    @Test
    void kafkasDefaultsWrittenOutDrawNoWarning() throws IOException {
        String[] lines = catalogue().stream()
                .filter(setting -> setting.resource().equals("broker")
                        && !setting.defaultText().isEmpty())
                .filter(setting -> !setting.key().matches("listeners|listener.security.protocol.map"))
                .map(setting -> setting.key() + "=" + setting.defaultText())
                .toArray(String[]::new);

        assertThat(configWith(lines).warnings()).isEmpty();
    }

    @Test
    void aChangeThatWouldDoNothingIsRefused() throws IOException {
        assertThat(catalogue()).filteredOn(setting -> !setting.isHonoured()).allSatisfy(setting -> {
            var edit = new ConfigEdit(setting.key(), ConfigEdit.Operation.SET, setting.otherValue());
            var outcome = setting.scope().edit(Map.of(), List.of(edit));
            assertThat(outcome.isOk()).isFalse();
            assertThat(outcome.message()).contains(setting.key());
        });
    }

    @Test
    void removingWhatWasNeverSetSucceeds() throws IOException {
        assertThat(catalogue()).allSatisfy(setting -> {
            var edit = new ConfigEdit(setting.key(), ConfigEdit.Operation.DELETE, null);
            assertThat(setting.scope().edit(Map.of(), List.of(edit)).value()).isEmpty();
        });
    }

    @Test
    void aTopicIsCreatedOnlyWithSettingsThatAreHonouredOrCannotMatter() throws IOException {
        assertThat(catalogue())
                .filteredOn(setting -> setting.resource().equals("topic") && !setting.isHonoured())
                .allSatisfy(setting -> assertThat(
                                catchThrowable(() -> TopicConfig.validate(Map.of(setting.key(), setting.otherValue())))
                                        == null)
                        .isEqualTo(setting.cannotMatter()));
    }

    @Test
    void theFlushSchedulersIntervalIsTheLastDefaultOfFlushMs() {
        assertThat(configWith("log.flush.scheduler.interval.ms=2000")
                        .topicConfig(Map.of())
                        .flushMs())
                .isEqualTo(2000);
        assertThat(configWith("log.flush.scheduler.interval.ms=2000", "log.flush.interval.ms=5")
                        .topicConfig(Map.of())
                        .flushMs())
                .isEqualTo(5);
    }

    @Test
    void kafkasAssignorsAreKnownByTheirClassNames() {
        assertThat(configWith(
                                "group.consumer.assignors=org.apache.kafka.coordinator.group.assignor.RangeAssignor,uniform")
                        .get(GroupSettings.CONSUMER_ASSIGNORS))
                .containsExactly("range", "uniform");
    }

    private static String saidAtStart(List<String> lines) {
        try {
            return String.join(
                    "\n",
                    configWith(Stream.concat(SECURED.stream(), lines.stream()).toArray(String[]::new))
                            .warnings());
        } catch (InvalidSettingException e) {
            return "Refused: " + e.getMessage();
        }
    }

    private static List<KafkaSetting> catalogue() throws IOException {
        try (InputStream in = KafkaCatalogueTest.class.getResourceAsStream("kafka-settings.txt")) {
            return new String(in.readAllBytes(), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> !line.startsWith("#"))
                    .map(line -> line.split(" ", 4))
                    .map(row -> new KafkaSetting(row[0], row[1], row[2], row.length > 3 ? row[3] : ""))
                    .toList();
        }
    }
}
