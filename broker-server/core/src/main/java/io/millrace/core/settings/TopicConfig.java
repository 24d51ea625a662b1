package io.millrace.core.settings;

import static java.util.stream.Collectors.toUnmodifiableMap;

import io.millrace.common.ConcurrentMaps;
import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.common.Text;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.settings.types.ConfigEntry.Source;
import io.millrace.core.settings.types.ConfigEntry.Synonym;
import io.millrace.core.settings.types.InvalidSettingException;
import io.millrace.core.settings.types.Setting;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.features.FinalizedFeatures;
import io.millrace.metadata.image.Topic;
import io.millrace.records.BatchRules;
import io.millrace.records.Compression;
import io.millrace.records.CompressionLevels;
import io.millrace.records.TimestampType;
import io.millrace.replication.tiering.TieringSettings;
import io.millrace.storage.segment.CleanupPolicy;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The effective settings of one topic: its overrides, else the node's, else the defaults. Immutable. */
public final class TopicConfig {
    private static final Map<String, TopicSetting> SETTINGS =
            TopicSettings.all().stream().collect(toUnmodifiableMap(TopicSetting::key, setting -> setting));
    private static final int MIN_SEGMENT_BYTES_AT_LEVEL_1 = 1 << 20;
    private static final int MAX_VALUE_CHARS = Short.MAX_VALUE;
    private static final TopicConfig BUILT_IN =
            defaultsOf(new ConfigLayers(Map.of(), Map.of(), new SettingValues(Map.of())));

    private final ConfigLayers node;
    private final Map<String, String> brokerDefaults;
    private final Map<String, String> overrides;
    private final BatchRules batchRules;
    private final CleanupPolicy cleanupPolicy;
    private final TieringSettings tiering;
    private final int segmentBytes;
    private final long segmentMs;
    private final int indexIntervalBytes;
    private final long flushMessages;
    private final long flushMs;
    private final int minInsyncReplicas;
    private final boolean uncleanLeaderElection;
    private final Map<Integer, TopicConfig> byDefaultMinIsr = new ConcurrentHashMap<>();

    private TopicConfig(ConfigLayers node, Map<String, String> brokerDefaults, Map<String, String> overrides) {
        this.node = node;
        this.brokerDefaults = brokerDefaults;
        this.overrides = overrides;
        batchRules = new BatchRules(
                get(TopicSettings.MAX_MESSAGE_BYTES),
                get(TopicSettings.MESSAGE_TIMESTAMP_TYPE).equals("CreateTime")
                        ? TimestampType.CREATE_TIME
                        : TimestampType.LOG_APPEND_TIME,
                get(TopicSettings.MESSAGE_TIMESTAMP_BEFORE_MAX_MS),
                get(TopicSettings.MESSAGE_TIMESTAMP_AFTER_MAX_MS),
                get(TopicSettings.CLEANUP_POLICY).contains("compact"),
                requiredCompression(get(TopicSettings.COMPRESSION_TYPE)),
                new CompressionLevels(
                        get(TopicSettings.GZIP_LEVEL), get(TopicSettings.LZ4_LEVEL), get(TopicSettings.ZSTD_LEVEL)),
                get(TopicSettings.MAX_DECOMPRESSED_MESSAGE_BYTES));
        cleanupPolicy = new CleanupPolicy(
                get(TopicSettings.CLEANUP_POLICY).contains("delete"),
                get(TopicSettings.RETENTION_MS),
                get(TopicSettings.RETENTION_BYTES),
                get(TopicSettings.CLEANUP_POLICY).contains("compact"),
                get(TopicSettings.DELETE_RETENTION_MS),
                get(TopicSettings.MIN_CLEANABLE_DIRTY_RATIO),
                get(TopicSettings.MIN_COMPACTION_LAG_MS),
                get(TopicSettings.MAX_COMPACTION_LAG_MS));
        tiering = TieringConfig.of(this);
        segmentBytes = get(TopicSettings.SEGMENT_BYTES);
        segmentMs = get(TopicSettings.SEGMENT_MS);
        indexIntervalBytes = get(TopicSettings.INDEX_INTERVAL_BYTES);
        flushMessages = get(TopicSettings.FLUSH_MESSAGES);
        flushMs = get(TopicSettings.FLUSH_MS);
        minInsyncReplicas = get(TopicSettings.MIN_INSYNC_REPLICAS);
        uncleanLeaderElection = get(TopicSettings.UNCLEAN_LEADER_ELECTION_ENABLE);
    }

    static TopicConfig defaultsOf(ConfigLayers node) {
        SettingValues values = node.merged();
        var brokerDefaults = new TreeMap<String, String>();
        for (TopicSetting setting : TopicSettings.all()) {
            setting.brokerDefault(values).ifPresent(text -> brokerDefaults.put(setting.key(), text));
        }
        return new TopicConfig(node, brokerDefaults, Map.of());
    }

    TopicConfig with(Map<String, String> topicOverrides) {
        return topicOverrides.isEmpty() ? this : new TopicConfig(node, brokerDefaults, Map.copyOf(topicOverrides));
    }

    /**
     * With the minimum ISR that the controller gave the topic, which depends on its replicas and on other nodes' files.
     */
    public TopicConfig effectiveFor(Topic topic) {
        return withMinIsr(topic.partitions().get(0).minIsr());
    }

    /** A minimum ISR that was set explicitly is shown as set, although the replication factor caps it. */
    public TopicConfig withMinIsr(int effective) {
        String key = TopicSettings.MIN_INSYNC_REPLICAS.key();
        boolean isSet = brokerDefaults.containsKey(key);
        if (effective == minInsyncReplicas || overrides.containsKey(key) || (isSet && effective < minInsyncReplicas)) {
            return this;
        }
        return ConcurrentMaps.getOrCompute(byDefaultMinIsr, effective, absent -> {
            var defaults = new TreeMap<>(brokerDefaults);
            defaults.put(key, Integer.toString(effective));
            return new TopicConfig(node, defaults, overrides);
        });
    }

    /**
     * Checks the settings that a client gives for a topic, and returns them as they are to be stored.
     *
     * @throws InvalidSettingException for an unknown key, a bad value, or values that contradict each other
     */
    public static Map<String, String> validate(Map<String, ? extends @Nullable String> given) {
        var valid = new TreeMap<String, String>();
        for (String givenKey : given.keySet()) {
            String key = Text.strip(givenKey);
            String text = given.get(givenKey);
            if (text == null) {
                throw new InvalidSettingException("Null value not supported for topic configs: " + Text.printable(key));
            }
            valid.put(key, normalise(key, text));
        }
        BUILT_IN.with(valid).checkCompactionLags();
        return Collections.unmodifiableMap(valid);
    }

    /** Refuses valid configs of a topic that a node at the cluster's feature level might not be able to parse. */
    public static Outcome<Done> checkLevel(Map<String, String> configs, FinalizedFeatures features) {
        String segmentBytes = configs.get(TopicSettings.SEGMENT_BYTES.key());
        return segmentBytes != null && TopicSettings.SEGMENT_BYTES.parse(segmentBytes) < MIN_SEGMENT_BYTES_AT_LEVEL_1
                ? FeatureGate.SMALL_SEGMENTS.check(features)
                : Done.OK;
    }

    static String normalise(String key, String text) {
        TopicSetting setting = SETTINGS.get(key);
        if (setting == null) {
            throw new InvalidSettingException("Unknown topic config name: " + Text.printable(key) + " (the nearest is "
                    + KeySuggestions.nearest(key, SETTINGS.keySet()) + ")");
        }
        if (text.length() > MAX_VALUE_CHARS) {
            throw new InvalidSettingException(key + " must be at most " + MAX_VALUE_CHARS + " characters long");
        }
        return setting.setting().type().normalise(key, Text.strip(text));
    }

    /** Not checked on construction: a topic whose settings have come to contradict each other must still be served. */
    public void checkConsistent() {
        checkCompactionLags();
        TieringConfig.checkConsistent(this);
    }

    private void checkCompactionLags() {
        long minLagMs = get(TopicSettings.MIN_COMPACTION_LAG_MS);
        long maxLagMs = get(TopicSettings.MAX_COMPACTION_LAG_MS);
        if (minLagMs > maxLagMs) {
            throw InvalidSettingException.of(
                    TopicSettings.MIN_COMPACTION_LAG_MS,
                    "(" + minLagMs + ") must not be above " + TopicSettings.MAX_COMPACTION_LAG_MS + " (" + maxLagMs
                            + ")");
        }
    }

    public BatchRules batchRules() {
        return batchRules;
    }

    public CleanupPolicy cleanupPolicy() {
        return cleanupPolicy;
    }

    public TieringSettings tiering() {
        return tiering;
    }

    public int segmentBytes() {
        return segmentBytes;
    }

    public long segmentMs() {
        return segmentMs;
    }

    public long segmentJitterMs() {
        return get(TopicSettings.SEGMENT_JITTER_MS);
    }

    public int indexIntervalBytes() {
        return indexIntervalBytes;
    }

    /** Long.MAX_VALUE means never. */
    public long flushMessages() {
        return flushMessages;
    }

    /** Long.MAX_VALUE means never. */
    public long flushMs() {
        return flushMs;
    }

    /** 0 unless it is set. Kafka's default protects readers of the files, which leases do here. */
    public long fileDeleteDelayMs() {
        String key = TopicSettings.FILE_DELETE_DELAY_MS.key();
        return overrides.containsKey(key) || brokerDefaults.containsKey(key)
                ? get(TopicSettings.FILE_DELETE_DELAY_MS)
                : 0;
    }

    public int minInsyncReplicas() {
        return minInsyncReplicas;
    }

    public boolean takesDeadLetters() {
        return get(TopicSettings.TAKES_DEAD_LETTERS);
    }

    public boolean uncleanLeaderElection() {
        return uncleanLeaderElection;
    }

    /** Every topic setting, by name. */
    public List<ConfigEntry> entries() {
        return new TreeMap<>(SETTINGS).values().stream().map(this::entry).toList();
    }

    <T> T get(Setting<T> setting) {
        return setting.parse(textOf(setting));
    }

    private String textOf(Setting<?> setting) {
        return overrides.getOrDefault(setting.key(), brokerDefaults.getOrDefault(setting.key(), setting.defaultText()));
    }

    private ConfigEntry entry(TopicSetting topicSetting) {
        Setting<?> setting = topicSetting.setting();
        String text = textOf(setting);
        List<Synonym> synonyms = node.synonyms(topicSetting.brokerKeys());
        // As in Kafka, the stock file's log.retention.hours=168 does not make retention.ms stand out on every topic.
        if (!synonyms.isEmpty()
                && TopicSetting.isCoarse(synonyms.get(0).name())
                && brokerDefaults
                        .getOrDefault(setting.key(), setting.defaultText())
                        .equals(setting.defaultText())) {
            synonyms.clear();
        }
        if (overrides.containsKey(setting.key())) {
            synonyms.add(0, new Synonym(setting.key(), text, Source.TOPIC));
        }

        Source source = synonyms.isEmpty() ? Source.DEFAULT : synonyms.get(0).source();
        var entry = new ConfigEntry(
                setting.key(), text, source, setting.type().kind(), false, setting.description(), synonyms);
        return text.equals(setting.defaultText()) ? entry : entry.withDefault(text);
    }

    private static @Nullable Compression requiredCompression(String type) {
        return switch (type) {
            case "producer" -> null;
            case "uncompressed" -> Compression.NONE;
            default -> Compression.valueOf(type.toUpperCase(Locale.ROOT));
        };
    }
}
