package io.millrace.core.settings;

import static io.millrace.core.settings.NodeConfigTest.configWith;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.settings.types.ConfigEntry.Source;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.records.BatchRules;
import io.millrace.records.Compression;
import io.millrace.records.TimestampType;
import java.util.Collections;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopicConfigTest {
    @Test
    void theTopicWinsOverTheNodeAndTheNodeOverTheDefault() {
        TopicConfig config = configWith("log.roll.hours=2", "min.insync.replicas=2", "log.retention.hours=-1")
                .topicConfig(Map.of("min.insync.replicas", "3"));

        assertThat(config.segmentMs()).isEqualTo(7_200_000);
        assertThat(config.minInsyncReplicas()).isEqualTo(3);
        assertThat(config.entries())
                .extracting(ConfigEntry::name, ConfigEntry::value, ConfigEntry::source)
                .contains(
                        tuple("min.insync.replicas", "3", Source.TOPIC),
                        tuple("retention.ms", "-1", Source.FILE),
                        tuple("cleanup.policy", "delete", Source.DEFAULT));
    }

    @Test
    void theFinerUnitWins() {
        assertThat(configWith("log.roll.hours=2", "log.roll.ms=5")
                        .topicConfig(Map.of())
                        .segmentMs())
                .isEqualTo(5);
    }

    @Test
    void settingsBecomeBatchRules() {
        assertThat(configWith().topicConfig(Map.of()).batchRules())
                .isEqualTo(
                        new BatchRules(1_048_588, TimestampType.CREATE_TIME, Long.MAX_VALUE, 3_600_000, false, null));
        var own = Map.of(
                "cleanup.policy",
                "delete,compact",
                "compression.type",
                "uncompressed",
                "message.timestamp.type",
                "LogAppendTime");
        assertThat(configWith("message.max.bytes=9").topicConfig(own).batchRules())
                .isEqualTo(new BatchRules(
                        9, TimestampType.LOG_APPEND_TIME, Long.MAX_VALUE, 3_600_000, true, Compression.NONE));
    }

    @Test
    void valuesAreNormalised() {
        assertThat(TopicConfig.validate(Map.of(" preallocate ", " TRUE", "cleanup.policy", "compact , delete")))
                .isEqualTo(Map.of("preallocate", "true", "cleanup.policy", "compact,delete"));
    }

    @ParameterizedTest
    @CsvSource({
        "retention.sm, 1, retention.ms",
        "retention.ms, , Null value",
        "retention.ms, week, whole number",
        "segment.bytes, 1000, 1024",
        "min.cleanable.dirty.ratio, NaN, 0 to 1",
        "remote.storage.enable, maybe, true or false"
    })
    void aBadSettingIsRefusedByName(String key, String value, String hint) {
        assertThatThrownBy(() -> TopicConfig.validate(Collections.singletonMap(key, value)))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContainingAll(key, hint);
    }
}
