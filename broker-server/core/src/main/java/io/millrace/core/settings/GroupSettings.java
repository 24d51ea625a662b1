package io.millrace.core.settings;

import static io.millrace.core.settings.types.ValueType.intBetween;
import static io.millrace.core.settings.types.ValueType.intFrom;
import static io.millrace.core.settings.types.ValueType.longFrom;
import static io.millrace.core.settings.types.ValueType.oneOf;

import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.settings.types.Setting;
import io.millrace.core.settings.types.ValueType;
import java.util.List;
import java.util.Optional;

/** The settings of consumer groups and their committed offsets. */
public final class GroupSettings {
    static final SettingDeclarations DECLARED = new SettingDeclarations();

    /** Kafka's own two assignors may also be given by their class names. */
    private static final ValueType<String> ASSIGNOR = new ValueType<>(
            ConfigEntry.DataType.STRING,
            "an assignor",
            text -> oneOf("uniform", "range", "sticky", "roundrobin")
                    .parser()
                    .apply(text.replaceFirst(
                            "^org\\.apache\\.kafka\\.coordinator\\.group\\.assignor\\.(Uniform|Range)Assignor$",
                            "$1")));

    public static final Setting<Integer> TOPIC_PARTITIONS = DECLARED.add(
            "offsets.topic.num.partitions", intFrom(1), "50", "Partitions of `__consumer_offsets` when it is created.");
    public static final Setting<Optional<Integer>> TOPIC_REPLICATION_FACTOR = DECLARED.add(
            "offsets.topic.replication.factor",
            intBetween(1, Short.MAX_VALUE).shownAs(ConfigEntry.DataType.SHORT).optional(),
            "",
            "The replication factor of `__consumer_offsets`. If not set, it grows to 3 as brokers join.");
    public static final Setting<Integer> TOPIC_SEGMENT_BYTES = DECLARED.add(
            "offsets.topic.segment.bytes",
            intFrom(1024 * 1024),
            "104857600",
            "The `segment.bytes` of `__consumer_offsets`.");
    public static final Setting<Integer> COMMIT_TIMEOUT_MS = DECLARED.add(
            "offsets.commit.timeout.ms",
            intFrom(1),
            "5000",
            "How long a request to a coordinator waits for its write to be replicated.");
    public static final Setting<Integer> RETENTION_MINUTES = DECLARED.add(
            "offsets.retention.minutes",
            intFrom(1),
            "10080",
            "How long an offset is kept once its group is empty or has stopped subscribing to its topic.");
    public static final Setting<Long> RETENTION_CHECK_INTERVAL_MS = DECLARED.add(
            "offsets.retention.check.interval.ms",
            longFrom(1),
            "600000",
            "Time between checks for expired offsets and empty groups.");
    public static final Setting<Integer> METADATA_MAX_BYTES = DECLARED.add(
            "offset.metadata.max.bytes",
            intBetween(0, Short.MAX_VALUE),
            "4096",
            "The longest metadata string that can be committed with an offset.");
    public static final Setting<Integer> INITIAL_REBALANCE_DELAY_MS = DECLARED.add(
            "group.initial.rebalance.delay.ms",
            intFrom(0),
            "3000",
            "How long an empty classic group waits for more members after the first.");
    public static final Setting<Integer> MIN_SESSION_TIMEOUT_MS = DECLARED.add(
            "group.min.session.timeout.ms",
            intFrom(1),
            "6000",
            "The shortest session timeout that a classic member may ask for.");
    public static final Setting<Integer> MAX_SESSION_TIMEOUT_MS = DECLARED.add(
            "group.max.session.timeout.ms",
            intFrom(1),
            "1800000",
            "The longest session timeout that a classic member may ask for.");
    public static final Setting<Integer> MAX_SIZE =
            DECLARED.add("group.max.size", intFrom(1), "10000", "The most members of a classic group.");
    static final Setting<Integer> CONSUMER_SESSION_TIMEOUT_MS = DECLARED.add(
            "group.consumer.session.timeout.ms",
            intFrom(1),
            "45000",
            "Time without a heartbeat after which a member of a consumer group (KIP-848 or gRPC) is removed.");
    static final Setting<Integer> CONSUMER_HEARTBEAT_INTERVAL_MS = DECLARED.add(
            "group.consumer.heartbeat.interval.ms",
            intFrom(1),
            "5000",
            "Time between the heartbeats of a member of a consumer group.");
    static final Setting<Integer> CONSUMER_MIN_SESSION_TIMEOUT_MS = DECLARED.add(
            "group.consumer.min.session.timeout.ms",
            intFrom(1),
            "45000",
            "The least `consumer.session.timeout.ms` that a group can be given.");
    static final Setting<Integer> CONSUMER_MAX_SESSION_TIMEOUT_MS = DECLARED.add(
            "group.consumer.max.session.timeout.ms",
            intFrom(1),
            "60000",
            "The greatest `consumer.session.timeout.ms` that a group can be given.");
    static final Setting<Integer> CONSUMER_MIN_HEARTBEAT_INTERVAL_MS = DECLARED.add(
            "group.consumer.min.heartbeat.interval.ms",
            intFrom(1),
            "5000",
            "The least `consumer.heartbeat.interval.ms` that a group can be given.");
    static final Setting<Integer> CONSUMER_MAX_HEARTBEAT_INTERVAL_MS = DECLARED.add(
            "group.consumer.max.heartbeat.interval.ms",
            intFrom(1),
            "15000",
            "The greatest `consumer.heartbeat.interval.ms` that a group can be given.");
    public static final Setting<Integer> CONSUMER_MAX_SIZE =
            DECLARED.add("group.consumer.max.size", intFrom(1), "10000", "The most members of a consumer group.");
    public static final Setting<List<String>> CONSUMER_ASSIGNORS = DECLARED.add(
            "group.consumer.assignors",
            ASSIGNOR.list("a list of uniform, range, sticky and roundrobin")
                    .where("a list of uniform, range, sticky and roundrobin", names -> !names.isEmpty()),
            "uniform,range,sticky,roundrobin",
            "The server-side assignors that members of a consumer group may name. The first is the default.");

    public static final Setting<List<String>> REBALANCE_PROTOCOLS = DECLARED.add(
            "group.coordinator.rebalance.protocols",
            oneOf("classic", "consumer", "streams", "share")
                    .list("")
                    .where(
                            "a list of classic, consumer, streams and share that has classic",
                            names -> names.contains("classic")),
            "classic,consumer,streams",
            "Without `consumer`, members of the consumer protocol (KIP-848 or gRPC) are refused. Share groups do not depend on it, and there are no streams groups.");

    private GroupSettings() {}
}
