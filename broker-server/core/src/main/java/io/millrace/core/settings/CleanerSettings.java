package io.millrace.core.settings;

import static io.millrace.core.settings.types.ValueType.BOOLEAN;
import static io.millrace.core.settings.types.ValueType.intFrom;
import static io.millrace.core.settings.types.ValueType.longFrom;

import io.millrace.core.settings.types.Setting;
import io.millrace.core.settings.types.ValueType;

/** How a node runs retention, compaction and the scrub. What is kept is set for each topic. */
public final class CleanerSettings {
    static final SettingDeclarations DECLARED = new SettingDeclarations();

    public static final Setting<Long> RETENTION_CHECK_INTERVAL_MS = DECLARED.add(
            "log.retention.check.interval.ms",
            longFrom(1),
            "300000",
            "Time between checks for segments that retention can delete.");
    public static final Setting<Boolean> ENABLE = DECLARED.add(
            "log.cleaner.enable", BOOLEAN, "true", "Whether topics with `cleanup.policy=compact` are compacted.");
    public static final Setting<Integer> THREADS = DECLARED.addDynamic(
            "log.cleaner.threads",
            intFrom(0),
            "1",
            "At least so many logs can be compacted at once. Two always can, and four if their keys fit. As in Kafka, 0 stops compaction.");
    public static final Setting<Long> BACKOFF_MS = DECLARED.addDynamic(
            "log.cleaner.backoff.ms", longFrom(0), "15000", "The cleaner's pause after finding nothing to compact.");
    public static final Setting<Long> DEDUPE_BUFFER_SIZE = DECLARED.addDynamic(
            "log.cleaner.dedupe.buffer.size",
            longFrom(1024),
            "134217728",
            "The most memory for the keys of all compaction passes, of which one gets half at most. A log with more keys takes several passes.");

    public static final Setting<Double> IO_MAX_BYTES_PER_SECOND = DECLARED.addDynamic(
            "log.cleaner.io.max.bytes.per.second",
            ValueType.NUMBER.where("a number above 0", rate -> rate > 0),
            "1.7976931348623157E308",
            "The most bytes that compaction reads and writes in a second, on average.");
    public static final Setting<Long> SCRUB_INTERVAL_MS = DECLARED.add(
            "log.scrub.interval.ms",
            longFrom(1),
            "604800000",
            "Time between the starts of two passes that read every log, to find damage and have it repaired.");
    public static final Setting<Long> SCRUB_MAX_BYTES_PER_SECOND = DECLARED.add(
            "log.scrub.max.bytes.per.second",
            longFrom(1024),
            "67108864",
            "The fastest that the scrub reads. It reads more slowly if that ends a pass within half its interval.");

    private CleanerSettings() {}
}
