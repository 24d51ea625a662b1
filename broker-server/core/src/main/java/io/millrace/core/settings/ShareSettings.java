package io.millrace.core.settings;

import static io.millrace.core.settings.types.ValueType.BOOLEAN;
import static io.millrace.core.settings.types.ValueType.TEXT;
import static io.millrace.core.settings.types.ValueType.intBetween;
import static io.millrace.core.settings.types.ValueType.intFrom;

import io.millrace.core.settings.types.Setting;
import io.millrace.core.settings.types.ValueType;

/** The node's settings for share groups: the defaults and bounds of the groups' own, and the node's limits. */
public final class ShareSettings {
    static final SettingDeclarations DECLARED = new SettingDeclarations();

    static final GroupSetting<Integer> SESSION_TIMEOUT_MS = bounded(
            "session.timeout.ms",
            intFrom(1),
            45_000,
            45_000,
            60_000,
            "Time without a heartbeat after which a member of a share group is removed.");
    static final GroupSetting<Integer> HEARTBEAT_INTERVAL_MS = bounded(
            "heartbeat.interval.ms",
            intFrom(1),
            5000,
            5000,
            15_000,
            "Time between the heartbeats of a member of a share group.");
    static final GroupSetting<Integer> LOCK_DURATION_MS = bounded(
            "record.lock.duration.ms",
            intFrom(1),
            30_000,
            15_000,
            60_000,
            "How long a member may hold a record without acknowledging it.");
    static final GroupSetting<Integer> DELIVERY_COUNT_LIMIT = bounded(
            "delivery.count.limit",
            intBetween(1, Short.MAX_VALUE),
            5,
            2,
            10,
            "How often a record is delivered before it counts as rejected.");
    static final GroupSetting<Integer> MAX_RECORD_LOCKS = bounded(
            "partition.max.record.locks",
            intBetween(1, 100_000),
            2000,
            100,
            4000,
            "The most records of one partition that a share group's members hold at once.");

    public static final Setting<Integer> MAX_SIZE =
            DECLARED.add("group.share.max.size", intFrom(1), "200", "The most members of a share group.");
    public static final Setting<Integer> MAX_SESSIONS = DECLARED.add(
            "group.share.max.share.sessions",
            intFrom(1),
            "2000",
            "The most share sessions of Kafka's clients on a broker.");
    public static final Setting<String> DEAD_LETTER_PREFIX = DECLARED.addDynamic(
            "errors.deadletterqueue.topic.name.prefix",
            TEXT,
            "dlq.",
            "How the name of a dead letter topic must begin.");
    public static final Setting<Boolean> CREATE_DEAD_LETTER_TOPICS = DECLARED.addDynamic(
            "errors.deadletterqueue.auto.create.topics.enable",
            BOOLEAN,
            "false",
            "Whether a missing dead letter topic is created.");

    private ShareSettings() {}

    private static GroupSetting<Integer> bounded(
            String name, ValueType<Integer> type, int usual, int min, int max, String description) {
        String key = "share." + name;
        return GroupSetting.bounded(
                key,
                DECLARED.add("group.share." + name, type, Integer.toString(usual), description),
                DECLARED.add(
                        "group.share.min." + name,
                        type,
                        Integer.toString(min),
                        "The least `" + key + "` that a group can be given."),
                DECLARED.add(
                        "group.share.max." + name,
                        type,
                        Integer.toString(max),
                        "The greatest `" + key + "` that a group can be given."));
    }
}
