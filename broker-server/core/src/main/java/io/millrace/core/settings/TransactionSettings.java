package io.millrace.core.settings;

import static io.millrace.core.settings.types.ValueType.intBetween;
import static io.millrace.core.settings.types.ValueType.intFrom;

import io.millrace.core.settings.types.ConfigEntry;
import io.millrace.core.settings.types.Setting;
import java.util.Optional;

/** The settings of transactions. */
public final class TransactionSettings {
    static final SettingDeclarations DECLARED = new SettingDeclarations();

    public static final Setting<Integer> TOPIC_PARTITIONS = DECLARED.add(
            "transaction.state.log.num.partitions",
            intFrom(1),
            "50",
            "Partitions of `__transaction_state` when it is created.");
    public static final Setting<Optional<Integer>> TOPIC_REPLICATION_FACTOR = DECLARED.add(
            "transaction.state.log.replication.factor",
            intBetween(1, Short.MAX_VALUE).shownAs(ConfigEntry.DataType.SHORT).optional(),
            "",
            "The replication factor of `__transaction_state`. If not set, it grows to 3 as brokers join.");
    public static final Setting<Integer> TOPIC_MIN_ISR = DECLARED.add(
            "transaction.state.log.min.isr", intFrom(1), "2", "The `min.insync.replicas` of `__transaction_state`.");
    public static final Setting<Integer> TOPIC_SEGMENT_BYTES = DECLARED.add(
            "transaction.state.log.segment.bytes",
            intFrom(1024 * 1024),
            "104857600",
            "The `segment.bytes` of `__transaction_state`.");
    public static final Setting<Integer> MAX_TIMEOUT_MS = DECLARED.add(
            "transaction.max.timeout.ms",
            intFrom(1),
            "900000",
            "The longest timeout that a producer may give its transactions.");
    public static final Setting<Integer> ID_EXPIRATION_MS = DECLARED.add(
            "transactional.id.expiration.ms",
            intFrom(1),
            "604800000",
            "How long an unused transactional id is remembered.");
    public static final Setting<Integer> ID_EXPIRATION_CHECK_INTERVAL_MS = DECLARED.add(
            "transaction.remove.expired.transaction.cleanup.interval.ms",
            intFrom(1),
            "3600000",
            "Time between checks for expired transactional ids.");

    private TransactionSettings() {}
}
