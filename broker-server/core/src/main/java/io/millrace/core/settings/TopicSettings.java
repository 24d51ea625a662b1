package io.millrace.core.settings;

import static io.millrace.core.settings.types.ValueType.ANY_LONG;
import static io.millrace.core.settings.types.ValueType.BOOLEAN;
import static io.millrace.core.settings.types.ValueType.LIST;
import static io.millrace.core.settings.types.ValueType.RATIO;
import static io.millrace.core.settings.types.ValueType.intBetween;
import static io.millrace.core.settings.types.ValueType.intFrom;
import static io.millrace.core.settings.types.ValueType.longFrom;
import static io.millrace.core.settings.types.ValueType.oneOf;

import io.millrace.core.settings.types.Setting;
import io.millrace.core.settings.types.ValueType;
import java.util.ArrayList;
import java.util.List;

/** The settings of a topic, each with the node's keys that change its default. */
final class TopicSettings {
    private static final List<TopicSetting> DECLARED = new ArrayList<>();
    private static final String NEVER = Long.toString(Long.MAX_VALUE);
    private static final ValueType<List<String>> THROTTLED_REPLICAS = LIST.where(
            "a list of partition:broker, or *",
            items -> items.equals(List.of("*")) || items.stream().allMatch(item -> item.matches("\\d+:\\d+")));

    static final Setting<List<String>> CLEANUP_POLICY = declare(
            "cleanup.policy",
            oneOf("delete", "compact").list("a list of delete and compact"),
            "delete",
            "`delete` applies retention. `compact` keeps each key's last record, and refuses records without a key.",
            "log.cleanup.policy");
    static final Setting<Long> RETENTION_MS = declare(
            "retention.ms",
            longFrom(-1),
            "604800000",
            "A segment is deleted once its latest timestamp is this old; -1 means never.",
            "log.retention.ms",
            "log.retention.minutes",
            "log.retention.hours");
    static final Setting<Long> RETENTION_BYTES = declare(
            "retention.bytes",
            ANY_LONG,
            "-1",
            "A partition's oldest segment is deleted if this much remains without it; -1 means never.",
            "log.retention.bytes");
    static final Setting<Long> DELETE_RETENTION_MS = declare(
            "delete.retention.ms",
            longFrom(0),
            "86400000",
            "How long compaction keeps tombstones and transaction markers, at least.",
            "log.cleaner.delete.retention.ms");
    static final Setting<Double> MIN_CLEANABLE_DIRTY_RATIO = declare(
            "min.cleanable.dirty.ratio",
            RATIO,
            "0.5",
            "The uncompacted share of a log at which compaction starts.",
            "log.cleaner.min.cleanable.ratio");
    static final Setting<Long> MIN_COMPACTION_LAG_MS = declare(
            "min.compaction.lag.ms",
            longFrom(0),
            "0",
            "Records younger than this are not compacted.",
            "log.cleaner.min.compaction.lag.ms");
    static final Setting<Long> MAX_COMPACTION_LAG_MS = declare(
            "max.compaction.lag.ms",
            longFrom(1),
            NEVER,
            "A record this old starts a compaction, whatever the uncompacted share.",
            "log.cleaner.max.compaction.lag.ms");
    static final Setting<String> COMPRESSION_TYPE = declare(
            "compression.type",
            oneOf("producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"),
            "producer",
            "The codec that batches are stored in; `producer` keeps them as they were sent.",
            "compression.type");
    static final Setting<Long> FLUSH_MESSAGES = declare(
            "flush.messages",
            longFrom(1),
            NEVER,
            "Records after which the log is flushed. With 1, replicas flush before they acknowledge.",
            "log.flush.interval.messages");
    static final Setting<Long> FLUSH_MS = declare(
            "flush.ms",
            longFrom(0),
            NEVER,
            "The longest time that a record stays unflushed.",
            "log.flush.interval.ms",
            "log.flush.scheduler.interval.ms");
    static final Setting<Integer> INDEX_INTERVAL_BYTES = declare(
            "index.interval.bytes",
            intFrom(0),
            "4096",
            "Log bytes between two index entries.",
            "log.index.interval.bytes");
    static final Setting<Integer> MAX_MESSAGE_BYTES = declare(
            "max.message.bytes", intFrom(0), "1048588", "The largest batch, after compression.", "message.max.bytes");
    static final Setting<String> MESSAGE_TIMESTAMP_TYPE = declare(
            "message.timestamp.type",
            oneOf("CreateTime", "LogAppendTime"),
            "CreateTime",
            "Whether records carry the producer's time or the broker's.",
            "log.message.timestamp.type");
    static final Setting<Long> MESSAGE_TIMESTAMP_BEFORE_MAX_MS = declare(
            "message.timestamp.before.max.ms",
            longFrom(0),
            NEVER,
            "How far a producer's timestamp may be behind the broker's clock.",
            "log.message.timestamp.before.max.ms");
    static final Setting<Long> MESSAGE_TIMESTAMP_AFTER_MAX_MS = declare(
            "message.timestamp.after.max.ms",
            longFrom(0),
            "3600000",
            "How far a producer's timestamp may be ahead of the broker's clock.",
            "log.message.timestamp.after.max.ms");
    static final Setting<Integer> MIN_INSYNC_REPLICAS = declare(
            "min.insync.replicas",
            intFrom(1),
            "2",
            "The ISR size that a partition needs to accept `acks=all` writes and to advance its high watermark. Unless set, 1 where there are fewer than three replicas.",
            "min.insync.replicas");
    static final Setting<Integer> SEGMENT_BYTES = declare(
            "segment.bytes",
            intFrom(1024),
            "1073741824",
            "The size at which a new segment is rolled.",
            "log.segment.bytes");
    static final Setting<Long> SEGMENT_MS = declare(
            "segment.ms",
            longFrom(1),
            "604800000",
            "The age at which a new segment is rolled.",
            "log.roll.ms",
            "log.roll.hours");
    static final Setting<Long> SEGMENT_JITTER_MS = declare(
            "segment.jitter.ms",
            longFrom(0),
            "0",
            "The most that is taken off `segment.ms` for each segment, so that partitions do not all roll at once.",
            "log.roll.jitter.ms",
            "log.roll.jitter.hours");
    static final Setting<Boolean> UNCLEAN_LEADER_ELECTION_ENABLE = declare(
            "unclean.leader.election.enable",
            BOOLEAN,
            "false",
            "Whether a replica that may lack acknowledged records can lead when no other can.",
            "unclean.leader.election.enable");

    static final Setting<Long> FILE_DELETE_DELAY_MS = declare(
            "file.delete.delay.ms",
            longFrom(0),
            "60000",
            "How long the files of a deleted segment or replica stay on a disk that has room. Unless set, they are deleted at once.",
            "log.segment.delete.delay.ms");
    static final Setting<Integer> GZIP_LEVEL = declare(
            "compression.gzip.level",
            intBetween(-1, 9).where("-1, or from 1 to 9", level -> level != 0),
            "-1",
            "The level at which the broker compresses under `compression.type=gzip`.",
            "compression.gzip.level");
    static final Setting<Integer> LZ4_LEVEL = declare(
            "compression.lz4.level",
            intBetween(1, 17),
            "9",
            "The same for `lz4`. As in Kafka, 9 stands for the fast compressor.",
            "compression.lz4.level");
    static final Setting<Integer> ZSTD_LEVEL = declare(
            "compression.zstd.level", intBetween(-131072, 22), "3", "The same for `zstd`.", "compression.zstd.level");
    static final Setting<Integer> MAX_DECOMPRESSED_MESSAGE_BYTES = declare(
            "max.decompressed.message.bytes",
            intFrom(1),
            "2147483639",
            "The largest record that a producer's compressed batch may hold. None may exceed 64 MiB.",
            "max.decompressed.message.bytes");
    static final Setting<Boolean> REMOTE_STORAGE_ENABLE = declare(
            "remote.storage.enable",
            BOOLEAN,
            "false",
            "Whether rolled segments go to the object store, and may then leave the brokers' disks.");
    static final Setting<Long> LOCAL_RETENTION_MS = declare(
            "local.retention.ms",
            longFrom(-2),
            "-2",
            "Like `retention.ms`, for the local copies of uploaded segments; -2 takes its value.",
            "log.local.retention.ms");
    static final Setting<Long> LOCAL_RETENTION_BYTES = declare(
            "local.retention.bytes",
            longFrom(-2),
            "-2",
            "Like `retention.bytes`, for the local copies of uploaded segments; -2 takes its value.",
            "log.local.retention.bytes");
    static final Setting<Long> REMOTE_COPY_LAG_MS = declare(
            "remote.copy.lag.ms",
            longFrom(-1),
            "0",
            "A rolled segment is uploaded once its latest timestamp is this old; -1 takes the value of `local.retention.ms`.",
            "log.remote.copy.lag.ms");
    static final Setting<Long> REMOTE_COPY_LAG_BYTES = declare(
            "remote.copy.lag.bytes",
            longFrom(-1),
            "-1",
            "Or once so many bytes follow it; -1 takes the value of `local.retention.bytes`.",
            "log.remote.copy.lag.bytes");
    static final Setting<Boolean> REMOTE_COPY_DISABLE = declare(
            "remote.log.copy.disable",
            BOOLEAN,
            "false",
            "Stops a tiered topic's uploads. What is in the store stays readable until retention deletes it.");
    static final Setting<Boolean> REMOTE_DELETE_ON_DISABLE = declare(
            "remote.log.delete.on.disable",
            BOOLEAN,
            "false",
            "Allows `remote.storage.enable` to be switched off, which deletes the records that are only in the store.");

    static final Setting<Boolean> TAKES_DEAD_LETTERS = declare(
            "errors.deadletterqueue.group.enable",
            BOOLEAN,
            "false",
            "Whether share groups may write their dead letters to this topic.");

    static {
        declare(
                "leader.replication.throttled.replicas",
                THROTTLED_REPLICAS,
                "",
                "The replicas that, as leaders, send to followers outside the ISR at no more than `leader.replication.throttled.rate`.");
        declare(
                "follower.replication.throttled.replicas",
                THROTTLED_REPLICAS,
                "",
                "The replicas that, while outside the ISR, receive at no more than `follower.replication.throttled.rate`.");

        acceptWithoutEffect("preallocate", BOOLEAN, "false", "log.preallocate");
        acceptWithoutEffect("segment.index.bytes", intFrom(4), "10485760", "log.index.size.max.bytes");
    }

    private TopicSettings() {}

    static List<TopicSetting> all() {
        return List.copyOf(DECLARED);
    }

    private static <T> Setting<T> declare(
            String key, ValueType<T> type, String defaultText, String description, String... brokerKeys) {
        var setting = new Setting<>(key, type, defaultText, description);
        DECLARED.add(new TopicSetting(setting, List.of(brokerKeys), true));
        return setting;
    }

    private static void acceptWithoutEffect(String key, ValueType<?> type, String defaultText, String... brokerKeys) {
        DECLARED.add(
                new TopicSetting(new Setting<>(key, type, defaultText, Setting.NO_EFFECT), List.of(brokerKeys), false));
    }
}
