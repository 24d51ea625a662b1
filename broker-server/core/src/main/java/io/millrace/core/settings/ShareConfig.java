package io.millrace.core.settings;

import static io.millrace.core.settings.types.ValueType.BOOLEAN;
import static io.millrace.core.settings.types.ValueType.TEXT;
import static io.millrace.core.settings.types.ValueType.oneOf;

import io.millrace.common.Done;
import io.millrace.common.Outcome;
import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.settings.types.ValueType;
import io.millrace.metadata.features.FeatureGate;
import io.millrace.metadata.features.FinalizedFeatures;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;

/**
 * The effective settings of one share group: its overrides, else the node's.
 *
 * @param deadLetterTopic empty if there is none
 */
public record ShareConfig(
        int sessionTimeoutMs,
        int heartbeatIntervalMs,
        int lockDurationMs,
        int deliveryCountLimit,
        int maxRecordLocks,
        String autoOffsetReset,
        boolean isReadCommitted,
        boolean mayRenew,
        String deadLetterTopic,
        boolean copiesRecord,
        long retryBackoffMs,
        long retryBackoffMaxMs,
        long deliveryDelayMs,
        boolean isKeyOrdered) {

    private static final String BY_DURATION = "by_duration:";

    /** Keeps sums of times far from overflowing. */
    private static final ValueType<Long> UP_TO_A_YEAR_MS = ValueType.ANY_LONG.where(
            "a whole number from 0 to 31536000000",
            value -> value >= 0 && value <= Duration.ofDays(365).toMillis());

    private static final GroupSetting<String> AUTO_OFFSET_RESET = GroupSetting.of(
            "share.auto.offset.reset",
            new ValueType<>(
                    ConfigEntry.DataType.STRING, "latest, earliest or by_duration:PnDTnHnMnS", ShareConfig::parseReset),
            "latest",
            "Where a share group starts in a partition that it has not read before.");
    private static final GroupSetting<String> ISOLATION_LEVEL = GroupSetting.of(
            "share.isolation.level",
            oneOf("read_uncommitted", "read_committed"),
            "read_uncommitted",
            "Whether records of open and aborted transactions are delivered.");
    private static final GroupSetting<Boolean> RENEW = GroupSetting.of(
            "share.renew.acknowledge.enable", BOOLEAN, "true", "Whether members may renew their locks.");
    private static final GroupSetting<String> DEAD_LETTER_TOPIC = GroupSetting.of(
            "errors.deadletterqueue.topic.name",
            TEXT.where("a topic's name that does not begin with __", name -> !name.startsWith("__")),
            "",
            "The topic that takes rejected records, and those that reach the delivery limit.");
    private static final GroupSetting<Boolean> COPY_RECORD = GroupSetting.of(
            "errors.deadletterqueue.copy.record.enable",
            BOOLEAN,
            "true",
            "Whether a dead letter has its record's key, value and headers.");
    static final GroupSetting<Long> RETRY_BACKOFF_MS = GroupSetting.of(
            "share.retry.backoff.ms",
            UP_TO_A_YEAR_MS,
            "0",
            "How long a record waits after its first failed delivery. It doubles with each further one.");
    static final GroupSetting<Long> RETRY_BACKOFF_MAX_MS = GroupSetting.of(
            "share.retry.backoff.max.ms",
            UP_TO_A_YEAR_MS,
            "900000",
            "The longest that a record waits after a failed delivery.");
    private static final GroupSetting<Long> DELIVERY_DELAY_MS = GroupSetting.of(
            "share.delivery.delay.ms",
            UP_TO_A_YEAR_MS,
            "0",
            "How long after its timestamp a record is first delivered.");
    private static final GroupSetting<Boolean> KEY_ORDERING = GroupSetting.of(
            "share.key.ordering",
            BOOLEAN,
            "false",
            "Whether a record waits until the earlier ones with its key, in its partition, are finished.");

    static final List<GroupSetting<?>> SETTINGS = List.of(
            ShareSettings.SESSION_TIMEOUT_MS,
            ShareSettings.HEARTBEAT_INTERVAL_MS,
            ShareSettings.LOCK_DURATION_MS,
            ShareSettings.DELIVERY_COUNT_LIMIT,
            ShareSettings.MAX_RECORD_LOCKS,
            AUTO_OFFSET_RESET,
            ISOLATION_LEVEL,
            RENEW,
            DEAD_LETTER_TOPIC,
            COPY_RECORD,
            RETRY_BACKOFF_MS,
            RETRY_BACKOFF_MAX_MS,
            DELIVERY_DELAY_MS,
            KEY_ORDERING);

    static ShareConfig of(NodeConfig node, Map<String, String> overrides) {
        return new ShareConfig(
                ShareSettings.SESSION_TIMEOUT_MS.valueFor(node, overrides),
                ShareSettings.HEARTBEAT_INTERVAL_MS.valueFor(node, overrides),
                ShareSettings.LOCK_DURATION_MS.valueFor(node, overrides),
                ShareSettings.DELIVERY_COUNT_LIMIT.valueFor(node, overrides),
                ShareSettings.MAX_RECORD_LOCKS.valueFor(node, overrides),
                AUTO_OFFSET_RESET.valueFor(node, overrides),
                ISOLATION_LEVEL.valueFor(node, overrides).equals("read_committed"),
                RENEW.valueFor(node, overrides),
                DEAD_LETTER_TOPIC.valueFor(node, overrides),
                COPY_RECORD.valueFor(node, overrides),
                RETRY_BACKOFF_MS.valueFor(node, overrides),
                RETRY_BACKOFF_MAX_MS.valueFor(node, overrides),
                DELIVERY_DELAY_MS.valueFor(node, overrides),
                KEY_ORDERING.valueFor(node, overrides));
    }

    /** Empty if the group's overrides name none. */
    public static String deadLetterTopicIn(Map<String, String> overrides) {
        return overrides.getOrDefault(DEAD_LETTER_TOPIC.key(), "").strip();
    }

    /** Refuses a group's valid configs if a node at the cluster's feature level might not know them. */
    public static Outcome<Done> checkLevel(Map<String, String> configs, FinalizedFeatures features) {
        return SETTINGS.stream().anyMatch(setting -> configs.containsKey(setting.key()))
                ? FeatureGate.SHARE_GROUPS.check(features)
                : Done.OK;
    }

    /** Where the group starts, as a timestamp of ListOffsets: -1 for the log's end, and -2 for its start. */
    public long startTimestamp(long nowMs) {
        return switch (autoOffsetReset) {
            case "latest" -> -1;
            case "earliest" -> -2;
            default -> Math.max(0, nowMs - durationMs(autoOffsetReset));
        };
    }

    /** How long a record waits after so many deliveries have failed. */
    public long backoffMs(int deliveries) {
        return (long) Math.min((double) retryBackoffMaxMs, Math.scalb((double) retryBackoffMs, deliveries - 1));
    }

    private static String parseReset(String text) {
        if (!text.startsWith(BY_DURATION)) {
            return oneOf("latest", "earliest").parser().apply(text);
        }
        if (durationMs(text) < 0) {
            throw new IllegalArgumentException();
        }
        return text;
    }

    private static long durationMs(String byDuration) {
        try {
            return Duration.parse(byDuration.substring(BY_DURATION.length())).toMillis();
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(e);
        }
    }
}
